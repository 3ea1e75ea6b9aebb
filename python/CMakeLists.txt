find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.SABIModule)
file(GLOB sources CONFIGURE_DEPENDS binding/*.c)
Python_add_library(_core MODULE USE_SABI 3.11 WITH_SOABI ${sources})
target_link_libraries(_core PRIVATE flipmark_objects flipmark_text_objects flipmark_bpe flipmark_audit m)
target_include_directories(_core PRIVATE ../include)
# Hidden, so that another libflipmark in the process cannot stand in for this copy.
target_compile_definitions(flipmark_objects PUBLIC FLIPMARK_API=)
target_compile_definitions(flipmark_text_objects PUBLIC FLIPMARK_API=)
install(TARGETS _core LIBRARY DESTINATION flipmark)
# The kernels ship as text, which NVRTC compiles at first use.
file(GLOB kernels CONFIGURE_DEPENDS ../core/cuda/*)
install(FILES ${kernels} ../core/noise/blake3.h DESTINATION flipmark/_cuda/source)

# The command and its libraries, which scripts/make_wheel.py has laid out.
if(FLIPMARK_BUNDLED_TREE)
  install(DIRECTORY ${FLIPMARK_BUNDLED_TREE}/bin/ DESTINATION ${SKBUILD_SCRIPTS_DIR}
    USE_SOURCE_PERMISSIONS)
  install(DIRECTORY ${FLIPMARK_BUNDLED_TREE}/ DESTINATION ${SKBUILD_DATA_DIR}
    USE_SOURCE_PERMISSIONS PATTERN bin EXCLUDE)
endif()
