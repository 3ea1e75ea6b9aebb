file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(flipmark_objects OBJECT ${sources})
target_include_directories(flipmark_objects PUBLIC . ../include)
target_compile_options(flipmark_objects PRIVATE -fno-math-errno -ffp-contract=fast)

add_library(flipmark SHARED $<TARGET_OBJECTS:flipmark_objects>)
add_library(flipmark_static STATIC $<TARGET_OBJECTS:flipmark_objects>)
set_target_properties(flipmark PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
set_target_properties(flipmark_static PROPERTIES OUTPUT_NAME flipmark)
foreach(library flipmark flipmark_static)
  target_include_directories(${library} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${library} PRIVATE m)
endforeach()
