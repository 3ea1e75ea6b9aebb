# The same logic goes into the library and the Python module. Each folder's sources.cmake adds its
# own, with the host that suits: libraries, or with FLIPMARK_PYTHON the interpreter's runtime.
find_package(Threads REQUIRED)
add_subdirectory(bpe)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(flipmark_text_objects OBJECT ${sources})
target_include_directories(flipmark_text_objects PUBLIC . ../include)
target_link_libraries(flipmark_text_objects PUBLIC Threads::Threads m)

include(documents/sources.cmake OPTIONAL)
include(tokenizer/sources.cmake)
if(FLIPMARK_PYTHON)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS native/*.c*)
target_sources(flipmark_text_objects PRIVATE ${sources})
pkg_check_modules(sodium REQUIRED IMPORTED_TARGET GLOBAL libsodium)
target_link_libraries(flipmark_text_objects PUBLIC PkgConfig::sodium)
