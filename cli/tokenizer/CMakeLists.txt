pkg_check_modules(tokenizer_libraries REQUIRED IMPORTED_TARGET GLOBAL
  libpcre2-8>=10.40 libutf8proc simdjson)
# Not by pkg-config, which also wants the files of all that libcurl was linked with.
find_path(curl_include curl/curl.h REQUIRED)
find_library(curl_library curl REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.c *.cpp)
add_library(flipmark_tokenizer STATIC ${sources})
target_include_directories(flipmark_tokenizer INTERFACE ..)
target_link_libraries(flipmark_tokenizer
  PUBLIC flipmark_bpe PRIVATE PkgConfig::tokenizer_libraries ${curl_library})
target_include_directories(flipmark_tokenizer SYSTEM PRIVATE ${curl_include})

if(FLIPMARK_TESTS)
  add_executable(tokenizer_driver ${PROJECT_SOURCE_DIR}/tests/tokenizer/driver.c)
  target_link_libraries(tokenizer_driver PRIVATE flipmark_tokenizer)
endif()
