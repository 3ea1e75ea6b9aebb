# conda-forge's llama.cpp uses no AVX. This builds ggml's CPU back end for this machine, and a registry
# of back ends that chooses it at run time. The rest of llama.cpp, with Vulkan, stays conda-forge's.
cmake_minimum_required(VERSION 3.21)
project(tuned_ggml C CXX)

set(GGML_SOURCE "" CACHE PATH "The folder ggml of llama.cpp's source")
set(FEATURES AVX2 FMA F16C BMI2 AVX_VNNI AVX512F AVX512CD AVX512VL AVX512DQ AVX512BW AVX512_VBMI
  AVX512_VNNI AVX512_BF16 CACHE STRING "The instructions to use if this CPU has them, by glibc's names")

include(CheckCSourceRuns)
set(flags -mtune=native)
set(tests "")
foreach(feature ${FEATURES})
  string(REPLACE _ "" flag -m${feature})
  string(TOLOWER ${flag} flag)
  set(CMAKE_REQUIRED_FLAGS ${flag})
  check_c_source_runs("#include <sys/platform/x86.h>
    int main(void) { return !CPU_FEATURE_ACTIVE(${feature}); }" has_${feature})
  if(has_${feature})
    list(APPEND flags ${flag})
    list(APPEND tests "CPU_FEATURE_ACTIVE(${feature})")
  endif()
endforeach()
if(NOT has_AVX2)
  message(FATAL_ERROR "it needs AVX2 and glibc 2.34")
endif()
list(JOIN tests " && " suits)
configure_file(choose.c.in choose.c @ONLY)

set(CMAKE_BUILD_TYPE Release)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
set(CMAKE_INSTALL_RPATH $ORIGIN)
set(source ${GGML_SOURCE}/src)
set(stock ${CMAKE_INSTALL_PREFIX}/lib)
include_directories(${GGML_SOURCE}/include ${source} ${source}/ggml-cpu)
add_compile_definitions(_GNU_SOURCE GGML_SHARED GGML_BACKEND_SHARED)
add_compile_options(-w)
link_libraries(${stock}/libggml-base.so)

set(cpu ${source}/ggml-cpu)
file(GLOB kernels ${cpu}/*.c ${cpu}/*.cpp ${cpu}/llamafile/*.cpp)
add_library(ggml-cpu-tuned MODULE ${kernels} ${cpu}/arch/x86/quants.c ${cpu}/arch/x86/repack.cpp)
target_compile_options(ggml-cpu-tuned PRIVATE ${flags})
target_compile_definitions(ggml-cpu-tuned PRIVATE GGML_USE_LLAMAFILE GGML_USE_CPU_REPACK)
# A program may link conda-forge's back end too, which has the same names.
target_link_options(ggml-cpu-tuned PRIVATE LINKER:-Bsymbolic)
find_package(OpenMP QUIET)
if(OpenMP_FOUND)
  target_compile_definitions(ggml-cpu-tuned PRIVATE GGML_USE_OPENMP)
  target_link_libraries(ggml-cpu-tuned PRIVATE OpenMP::OpenMP_C OpenMP::OpenMP_CXX)
endif()

add_library(ggml-tuned SHARED choose.c ${source}/ggml-backend-reg.cpp ${source}/ggml-backend-dl.cpp)
set_target_properties(ggml-tuned PROPERTIES NO_SONAME ON)
target_link_options(ggml-tuned PRIVATE LINKER:-soname,libggml.so.0)
target_compile_options(ggml-tuned PRIVATE -O1)
target_compile_definitions(ggml-tuned PRIVATE GGML_USE_VULKAN GGML_USE_CPU GGML_USE_BLAS
  ggml_backend_cpu_reg=chosen_cpu ggml_backend_blas_reg=chosen_blas)
target_link_libraries(ggml-tuned PRIVATE ${stock}/libggml-vulkan.so ${CMAKE_DL_LIBS})

install(TARGETS ggml-cpu-tuned ggml-tuned DESTINATION lib)
