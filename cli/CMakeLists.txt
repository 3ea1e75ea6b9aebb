find_package(Threads REQUIRED)
pkg_check_modules(command_libraries REQUIRED IMPORTED_TARGET GLOBAL
  jansson libpcre2-8>=10.40 libsodium libutf8proc simdjson)

file(GLOB sources CONFIGURE_DEPENDS *.c corpus/*.c commands/*.c*
  commands/audit/*.c commands/calibrate/*.c commands/detect/*.c commands/import/*.c*)
list(FILTER sources EXCLUDE REGEX "/(main|full|wrap)\\.c$")
add_library(flipmark_cli_common OBJECT ${sources})
target_include_directories(flipmark_cli_common PUBLIC .)
target_link_libraries(flipmark_cli_common PUBLIC
  flipmark_text_objects flipmark_bpe flipmark_static PkgConfig::command_libraries Threads::Threads m)
set(common flipmark_cli_common flipmark_text_objects flipmark_bpe)

# The program is built as if llama.cpp and libmicrohttpd were missing, and so starts sooner. It hands
# what needs them to the module.
add_executable(flipmark_command main.c commands/generate/generate_command.c
  commands/serve/serve_command.c commands/wrap.c model/model_reader_without_llama.c)
set_target_properties(flipmark_command PROPERTIES OUTPUT_NAME flipmark)
target_compile_definitions(flipmark_command PRIVATE WITHOUT_LLAMA WITHOUT_MICROHTTPD)
target_link_libraries(flipmark_command PRIVATE ${common})
install_program(flipmark_command ${CMAKE_INSTALL_BINDIR})

# A library, so that the fuzzers can call a subcommand too.
add_library(flipmark_cli STATIC commands/wrap.c)
target_include_directories(flipmark_cli PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/commands/serve)
target_link_libraries(flipmark_cli PUBLIC ${common})

add_module(full full.c)
target_link_libraries(flipmark_module_full PRIVATE flipmark_cli)
target_link_options(flipmark_module_full PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:-Bsymbolic>)
add_dependencies(flipmark_command flipmark_module_full)

include(commands/generate/sources.cmake)
include(commands/serve/sources.cmake)
include(model/sources.cmake)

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
