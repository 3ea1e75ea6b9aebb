find_package(PkgConfig REQUIRED)
pkg_check_modules(llama_cmocka REQUIRED IMPORTED_TARGET cmocka)

add_executable(test_llama_chain test_chain.c)
target_link_libraries(test_llama_chain PRIVATE flipmark_llama llama PkgConfig::llama_cmocka m)
target_compile_definitions(test_llama_chain
  PRIVATE KEYS_FOLDER="${PROJECT_SOURCE_DIR}/tests/fixtures/marks")
add_test(NAME llama_chain
  COMMAND test_llama_chain ${PROJECT_SOURCE_DIR}/.cache/SmolLM2-135M-Instruct.gguf)

add_executable(llama_example ${PROJECT_SOURCE_DIR}/examples/llama.c)
target_link_libraries(llama_example PRIVATE flipmark_llama llama)

foreach(program draft_checker own_picker)
  add_executable(${program} ${program}.c)
  target_link_libraries(${program} PRIVATE llama)
endforeach()
