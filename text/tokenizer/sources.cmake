file(GLOB sources CONFIGURE_DEPENDS tokenizer/*.c)
target_sources(flipmark_text_objects PRIVATE ${sources})

# What bpe/host.h and tokenizer/host.h declare. Python answers in python/binding/tokenizer_*.c.
if(NOT FLIPMARK_PYTHON)
  file(GLOB sources CONFIGURE_DEPENDS tokenizer/host/*.c*)
  target_sources(flipmark_text_objects PRIVATE ${sources})
  pkg_check_modules(tokenizer_libraries REQUIRED IMPORTED_TARGET GLOBAL
    libpcre2-8>=10.40 libutf8proc simdjson)
  target_link_libraries(flipmark_text_objects PUBLIC PkgConfig::tokenizer_libraries ${CMAKE_DL_LIBS})

  # libcurl is loaded at the first download, so it is found but not linked.
  find_path(curl_include curl/curl.h REQUIRED)
  find_library(curl_library curl REQUIRED)
  get_filename_component(curl_folder ${curl_library} DIRECTORY)
  target_include_directories(flipmark_text_objects SYSTEM PRIVATE ${curl_include})
  set_property(SOURCE tokenizer/host/http.c PROPERTY COMPILE_DEFINITIONS CURL_FOLDER="${curl_folder}")
endif()
