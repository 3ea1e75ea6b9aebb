# The same logic goes into the library and the Python module. Each folder's sources.cmake adds its
# own, with the host that suits: libraries, or with FLIPMARK_PYTHON the interpreter's runtime.
find_package(Threads REQUIRED)
add_subdirectory(bpe)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(flipmark_text_objects OBJECT ${sources})
target_include_directories(flipmark_text_objects PUBLIC . ../include)
target_link_libraries(flipmark_text_objects PUBLIC Threads::Threads m)

include(documents/sources.cmake)
include(tokenizer/sources.cmake)
if(FLIPMARK_PYTHON)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS native/*.c*)
list(FILTER sources EXCLUDE REGEX /installed.c$) # It is among the documents' objects.
target_sources(flipmark_text_objects PRIVATE ${sources})
pkg_check_modules(sodium REQUIRED IMPORTED_TARGET GLOBAL libsodium)
target_link_libraries(flipmark_text_objects PUBLIC PkgConfig::sodium)

# What `wrap` preloads signs too, and needs no more of this library than that.
if(TARGET flipmark_wrap)
  target_sources(flipmark_wrap PRIVATE common.c signer.c native/signer_host.c)
  target_include_directories(flipmark_wrap PRIVATE .)
  pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET GLOBAL libutf8proc)
  target_link_libraries(flipmark_wrap PRIVATE PkgConfig::sodium PkgConfig::utf8proc)
endif()

# ---- The installed library. The command links the objects, and so starts sooner ----

add_library(flipmark_text SHARED)
target_link_libraries(flipmark_text PUBLIC flipmark PRIVATE flipmark_text_objects flipmark_bpe)
set_target_properties(flipmark_text PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
set_property(TARGET flipmark_text APPEND PROPERTY
  INSTALL_RPATH $<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>)
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  # GCC exports templates, and functions that it compiles twice, whatever their visibility.
  target_link_options(flipmark_text PRIVATE
    LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/flipmark_text.map)
endif()
install(TARGETS flipmark_text EXPORT flipmark)
install(FILES ../include/flipmark_text.h TYPE INCLUDE)
configure_file(../cmake/flipmark_text.pc.in flipmark_text.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/flipmark_text.pc
  DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(FLIPMARK_TESTS)
  add_executable(example_check_file ../examples/check_file.c)
  target_link_libraries(example_check_file PRIVATE flipmark_text)
endif()
