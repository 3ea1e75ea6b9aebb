add_library(stopwatch STATIC stopwatch.c)
target_link_libraries(stopwatch PUBLIC toy_model)

add_executable(bench_draw draw.c bare_maximum.c)
target_link_libraries(bench_draw PRIVATE stopwatch)
if(llama_FOUND)
  target_sources(bench_draw PRIVATE llama_chains.c)
  target_link_libraries(bench_draw PRIVATE llama)
  target_compile_definitions(bench_draw PRIVATE WITH_LLAMA)
endif()

add_executable(bench_scoring scoring.c)
target_link_libraries(bench_scoring PRIVATE stopwatch)

add_executable(bench_spans spans.c)
target_link_libraries(bench_spans PRIVATE toy_model)

find_package(PkgConfig REQUIRED)
pkg_check_modules(jansson REQUIRED IMPORTED_TARGET jansson)
add_executable(bench_units units.c)
target_link_libraries(bench_units PRIVATE stopwatch PkgConfig::jansson)

add_executable(bench_power power.c)
target_link_libraries(bench_power PRIVATE stopwatch)

if(FLIPMARK_COMMAND)
  add_executable(bench_validity validity.c)
  target_link_libraries(bench_validity PRIVATE toy_model flipmark_cli)
endif()

if(FLIPMARK_COMMAND AND llama_FOUND)
  add_executable(bench_overview overview/library.c bare_maximum.c llama_chains.c)
  target_link_libraries(bench_overview PRIVATE stopwatch flipmark_cli)
endif()
