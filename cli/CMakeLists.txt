find_package(Threads REQUIRED)
pkg_check_modules(command_libraries REQUIRED IMPORTED_TARGET GLOBAL
  jansson libpcre2-8>=10.40 libsodium libutf8proc simdjson)

# All but main, so that the fuzzers can call a subcommand too.
file(GLOB sources CONFIGURE_DEPENDS *.c corpus/*.c commands/*.c*
  commands/audit/*.c commands/calibrate/*.c commands/detect/*.c commands/import/*.c*)
list(FILTER sources EXCLUDE REGEX /main.c$)
add_library(flipmark_cli STATIC ${sources})
target_include_directories(flipmark_cli PUBLIC . PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/commands/serve)
target_link_libraries(flipmark_cli PUBLIC
  flipmark_text_objects flipmark_bpe flipmark_static PkgConfig::command_libraries Threads::Threads m)

add_executable(flipmark_command main.c)
set_target_properties(flipmark_command PROPERTIES OUTPUT_NAME flipmark)
target_link_libraries(flipmark_command PRIVATE flipmark_cli)
install(TARGETS flipmark_command)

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
