find_package(Threads REQUIRED)
pkg_check_modules(command_libraries REQUIRED IMPORTED_TARGET GLOBAL
  jansson libpcre2-8>=10.40 libsodium libutf8proc simdjson)
# Not by pkg-config, which also wants the files of all that libcurl was linked with.
find_path(curl_include curl/curl.h REQUIRED)
find_library(curl_library curl REQUIRED)

# All but main, so that the fuzzers can call a subcommand too.
file(GLOB sources CONFIGURE_DEPENDS check/*.c* import/*.c* input/*.c* tokenizer/*.c*)
add_library(flipmark_cli STATIC allocate.c arguments.c describe.c help.c interrupt.c output.c
  whole_file.c ${sources} serve/serve_command.c serve/signed_result.c serve/small_file.c serve/verify.c
  write/generate_command.c write/wrap.c)
target_include_directories(flipmark_cli PUBLIC . PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(flipmark_cli SYSTEM PRIVATE ${curl_include})
target_link_libraries(flipmark_cli PUBLIC
  flipmark_bpe flipmark_static PkgConfig::command_libraries ${curl_library} Threads::Threads m)
# Where libiconv is installed, its header hides the C library's.
find_library(iconv_library iconv)
if(iconv_library)
  target_link_libraries(flipmark_cli PUBLIC ${iconv_library})
endif()

add_executable(flipmark_command main.c)
set_target_properties(flipmark_command PROPERTIES OUTPUT_NAME flipmark)
target_link_libraries(flipmark_command PRIVATE flipmark_cli)
install(TARGETS flipmark_command)

# ---- generate, wrap and detect --model ----

if(llama_FOUND)
  target_sources(flipmark_cli PRIVATE model/chat.c model/model.c model/proxy.c write/answer.c
    write/generate.c write/job.c write/marking.c write/printer.c)
  target_link_libraries(flipmark_cli PUBLIC flipmark_llama_static)
else()
  target_sources(flipmark_cli PRIVATE model/proxy_without_llama.c)
  target_compile_definitions(flipmark_cli PRIVATE WITHOUT_LLAMA)
endif()
if(TARGET flipmark_wrap)
  file(RELATIVE_PATH folder ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  target_compile_definitions(flipmark_cli PRIVATE
    WRAP_LIBRARY="libflipmark_wrap.so" WRAP_LIBRARY_FOLDER="${folder}")
  add_dependencies(flipmark_command flipmark_wrap)
endif()

# ---- serve ----

find_path(microhttpd_include microhttpd.h)
find_library(microhttpd_library microhttpd)
if(microhttpd_include AND microhttpd_library)
  set(arrays "")
  foreach(name page.html page.css page.js openapi.json)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS serve/assets/${name})
    file(READ serve/assets/${name} digits HEX)
    string(REGEX REPLACE "(..)" "0x\\1," bytes "${digits}")
    string(MAKE_C_IDENTIFIER ${name} array)
    string(APPEND arrays "static const unsigned char ${array}[] = {${bytes}0};\n")
  endforeach()
  file(CONFIGURE OUTPUT assets.inc CONTENT "${arrays}")
  file(GLOB sources CONFIGURE_DEPENDS serve/*.c serve/*.cpp)
  target_sources(flipmark_cli PRIVATE ${sources})
  target_include_directories(flipmark_cli SYSTEM PRIVATE ${microhttpd_include})
  target_link_libraries(flipmark_cli PUBLIC ${microhttpd_library})
else()
  message(WARNING "libmicrohttpd was not found, so 'flipmark serve' is left out")
  target_compile_definitions(flipmark_cli PRIVATE WITHOUT_MICROHTTPD)
endif()

# ---- The man page and completions ----

function(install_description form folder name)
  add_custom_command(TARGET flipmark_command POST_BUILD
    COMMAND flipmark_command --describe ${form} > ${CMAKE_CURRENT_BINARY_DIR}/described.${form})
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/described.${form} DESTINATION ${folder} RENAME ${name})
endfunction()

if(NOT CMAKE_CROSSCOMPILING)
  install_description(man ${CMAKE_INSTALL_MANDIR}/man1 flipmark.1)
  install_description(bash ${CMAKE_INSTALL_DATADIR}/bash-completion/completions flipmark)
  install_description(zsh ${CMAKE_INSTALL_DATADIR}/zsh/site-functions _flipmark)
  install_description(fish ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d flipmark.fish)
endif()
