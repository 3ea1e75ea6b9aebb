set(documents ${CMAKE_CURRENT_LIST_DIR})
file(GLOB formats CONFIGURE_DEPENDS ${documents}/*.c ${documents}/formats/*.c)
if(FLIPMARK_PYTHON)
  # python/binding/documents_host.c is the host.
  target_sources(flipmark_text_objects PRIVATE ${formats})
  return()
endif()

enable_language(CXX)
find_package(PkgConfig REQUIRED)
pkg_check_modules(simdjson REQUIRED IMPORTED_TARGET GLOBAL simdjson)
set(needs PkgConfig::simdjson Threads::Threads m ${CMAKE_DL_LIBS})
# Where libiconv is installed, its header hides the C library's.
find_library(iconv_library iconv)
if(iconv_library)
  list(APPEND needs ${iconv_library})
endif()

file(GLOB host CONFIGURE_DEPENDS ${documents}/native/*.c*)
add_library(flipmark_documents OBJECT ${formats} ${host})
target_include_directories(flipmark_documents PUBLIC . ../include)
target_link_libraries(flipmark_documents PUBLIC ${needs})
target_sources(flipmark_text_objects INTERFACE $<TARGET_OBJECTS:flipmark_documents>)
target_link_libraries(flipmark_text_objects PUBLIC ${needs})

file(RELATIVE_PATH from_programs ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBEXECDIR})
file(RELATIVE_PATH from_libraries ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_LIBEXECDIR})
set_property(SOURCE ${documents}/native/start_child.c PROPERTY COMPILE_DEFINITIONS
  READER_FOLDER="${CMAKE_INSTALL_FULL_LIBEXECDIR}" READER_FROM_PROGRAMS="${from_programs}"
  READER_FROM_LIBRARIES="${from_libraries}")

# ---- flipmark-reader ----

set(FLIPMARK_WITHOUT "" CACHE STRING "Parsers to leave out, of zlib;zstd;libzip;expat;libxml2;poco")
set(reader ${documents}/native/reader)
add_library(flipmark_parsers STATIC ${reader}/parsers.c)
target_include_directories(flipmark_parsers PUBLIC ../include)

# Not by pkg-config, which also wants the files of all that a library was linked with.
function(add_parser source header)
  get_filename_component(name ${source} NAME_WE)
  find_path(${name}_include ${header} PATH_SUFFIXES ${name})
  set(found ${${name}_include})
  foreach(library ${ARGN})
    find_library(${library}_library ${library})
    list(APPEND found ${${library}_library})
  endforeach()
  if(found MATCHES NOTFOUND OR name IN_LIST FLIPMARK_WITHOUT)
    message(WARNING "Building without ${name}: the formats that need it will be errors")
    return()
  endif()
  list(POP_FRONT found include)
  target_sources(flipmark_parsers PRIVATE ${reader}/${source})
  target_compile_definitions(flipmark_parsers PRIVATE WITH_${name})
  target_include_directories(flipmark_parsers SYSTEM PRIVATE ${include})
  target_link_libraries(flipmark_parsers PUBLIC ${found})
endfunction()

find_library(z-ng_library z-ng)
find_path(z-ng_include zlib-ng.h)
if(z-ng_library AND z-ng_include)
  target_compile_definitions(flipmark_parsers PRIVATE WITH_ZLIB_NG)
  add_parser(zlib.c zlib-ng.h z-ng)
else()
  add_parser(zlib.c zlib.h z)
endif()
add_parser(zstd.c zstd.h zstd)
add_parser(libzip.c zip.h zip)
add_parser(expat.c expat.h expat)
add_parser(libxml2.c libxml/HTMLparser.h xml2)
add_parser(poco.cpp Poco/Net/MultipartReader.h PocoNet PocoFoundation)
# conda-forge's POCO wants a newer C++ library than the system's compiler links. It finds that beside
# itself when it runs.
target_link_options(flipmark_parsers INTERFACE $<$<PLATFORM_ID:Linux>:LINKER:--allow-shlib-undefined>)

add_executable(flipmark_reader ${reader}/main.c common.c)
set_target_properties(flipmark_reader PROPERTIES OUTPUT_NAME flipmark-reader)
target_link_libraries(flipmark_reader PRIVATE flipmark_documents flipmark_parsers flipmark_static)
add_dependencies(flipmark_text_objects flipmark_reader)
install(TARGETS flipmark_reader DESTINATION ${CMAKE_INSTALL_LIBEXECDIR})
