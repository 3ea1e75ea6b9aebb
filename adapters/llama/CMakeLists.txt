set(llama_headers $<TARGET_PROPERTY:llama,INTERFACE_INCLUDE_DIRECTORIES>)

add_library(flipmark_llama_mark OBJECT mark.c steps.c vocabulary.c)
add_library(flipmark_llama_sampler OBJECT sampler.c)
foreach(part flipmark_llama_mark flipmark_llama_sampler)
  target_include_directories(${part} PRIVATE ../../include)
  target_include_directories(${part} SYSTEM PRIVATE ${llama_headers})
endforeach()
set(objects $<TARGET_OBJECTS:flipmark_llama_mark> $<TARGET_OBJECTS:flipmark_llama_sampler>)

add_library(flipmark_llama SHARED ${objects})
set_target_properties(flipmark_llama PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} PUBLIC_HEADER flipmark_llama.h
  INSTALL_RPATH $<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>)
target_include_directories(flipmark_llama INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
target_link_libraries(flipmark_llama PUBLIC flipmark PRIVATE llama)
install(TARGETS flipmark_llama EXPORT flipmark)
configure_file(../../cmake/flipmark_llama.pc.in flipmark_llama.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/flipmark_llama.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# For the command, which carries its own copy of the core.
add_library(flipmark_llama_static STATIC ${objects} options.c)
target_include_directories(flipmark_llama_static INTERFACE .)
target_link_libraries(flipmark_llama_static PUBLIC flipmark_static llama)

if(CMAKE_SYSTEM_NAME STREQUAL Linux AND FLIPMARK_COMMAND)
  add_library(flipmark_wrap_control STATIC control/control.c control/metrics_server.c)
  target_link_libraries(flipmark_wrap_control PUBLIC flipmark_audit flipmark_static)

  # It must use the libllama of the program that it is preloaded into, so it links none. Lazy
  # binding lets it load into that program's children too.
  file(GLOB sources CONFIGURE_DEPENDS preload/*.c)
  add_library(flipmark_wrap MODULE ${sources} options.c $<TARGET_OBJECTS:flipmark_llama_mark>)
  target_include_directories(flipmark_wrap SYSTEM PRIVATE ${llama_headers})
  target_compile_options(flipmark_wrap PRIVATE -fexceptions)
  target_link_libraries(flipmark_wrap PRIVATE flipmark_wrap_control ${CMAKE_DL_LIBS})
  target_link_options(flipmark_wrap PRIVATE LINKER:-z,lazy LINKER:--exclude-libs,ALL)
  install_program(flipmark_wrap ${CMAKE_INSTALL_LIBDIR})
endif()

if(FLIPMARK_TESTS)
  add_subdirectory(${PROJECT_SOURCE_DIR}/tests/llama tests)
endif()
