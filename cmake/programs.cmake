# To leave room for the installed run path, CMake ends the build's with an empty entry. The loader
# would then take libraries from the current folder, which may hold anybody's files.
function(install_program target folder)
  if(NOT FLIPMARK_BUNDLE)
    set_target_properties(${target} PROPERTIES
      BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
  endif()
  install(TARGETS ${target} DESTINATION ${folder})
endfunction()

# add_module(NAME SOURCE...) makes flipmark-NAME.so, for text/native/installed.h.
function(add_module name)
  add_library(flipmark_module_${name} MODULE ${ARGN})
  set_target_properties(flipmark_module_${name} PROPERTIES PREFIX "" OUTPUT_NAME flipmark-${name})
  install_program(flipmark_module_${name} ${CMAKE_INSTALL_LIBEXECDIR})
endfunction()
