find_package(PkgConfig REQUIRED)
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
pkg_check_modules(jansson REQUIRED IMPORTED_TARGET jansson)

# Seeded keys and toy models, which the benchmarks use too. It sees the core's own headers.
add_library(toy_model STATIC toy_model.c toy_vocabulary.c)
target_include_directories(toy_model PUBLIC . ${PROJECT_SOURCE_DIR}/core)
target_link_libraries(toy_model PUBLIC flipmark_static m)

add_library(core_support STATIC support.c full_scan.c)
target_link_libraries(core_support PUBLIC toy_model PkgConfig::cmocka PkgConfig::jansson)
target_compile_definitions(core_support PUBLIC TESTS_FOLDER="${PROJECT_SOURCE_DIR}/tests")
if(FLIPMARK_SANITIZE OR CMAKE_CROSSCOMPILING)
  target_compile_definitions(core_support PUBLIC SLOW_BUILD)
endif()

file(GLOB tests CONFIGURE_DEPENDS test_*.c)
foreach(source ${tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE core_support)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

find_package(Threads REQUIRED)
target_link_libraries(test_threads PRIVATE Threads::Threads)

add_executable(core_calculator calculator.c)
target_link_libraries(core_calculator PRIVATE toy_model)

add_executable(word_printer word_printer.c)
target_link_libraries(word_printer PRIVATE toy_model)

add_executable(mark_and_detect ${PROJECT_SOURCE_DIR}/examples/mark_and_detect.c)
target_link_libraries(mark_and_detect PRIVATE flipmark)

if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  target_link_options(test_memory PRIVATE
    LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=strdup,--wrap=strndup)
else()
  set_target_properties(test_memory PROPERTIES EXCLUDE_FROM_ALL ON)
  set_tests_properties(test_memory PROPERTIES DISABLED ON)
endif()

# A program that was built on the first release's header, against today's shared library.
add_executable(first_header first_header.c)
target_include_directories(first_header SYSTEM BEFORE PRIVATE ../fixtures/header-0.1.0)
target_link_libraries(first_header PRIVATE $<TARGET_LINKER_FILE:flipmark> PkgConfig::cmocka)
add_dependencies(first_header flipmark)
set_property(TARGET first_header APPEND PROPERTY BUILD_RPATH ${PROJECT_BINARY_DIR})
add_test(NAME first_header COMMAND first_header)
