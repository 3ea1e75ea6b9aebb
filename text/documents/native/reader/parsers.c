#include "parsers.h"

#include <string.h>

#define BUILD_WITH(debian, conda)                                                                  \
  "install " debian " (Debian) or " conda " (conda-forge), and build flipmark again"

static const char *advice(const char *missing) {
  static const char *const packages[][2] = {{"gzip", BUILD_WITH("zlib1g-dev", "zlib")},
                                            {"zstd", BUILD_WITH("libzstd-dev", "zstd")},
                                            {"zip", BUILD_WITH("libzip-dev", "libzip")},
                                            {"XML", BUILD_WITH("libexpat1-dev", "expat")},
                                            {"HTML", BUILD_WITH("libxml2-dev", "libxml2-devel")},
                                            {"mail", BUILD_WITH("libpoco-dev", "poco")}};
  for (size_t i = 0; i < sizeof packages / sizeof *packages; i++)
    if (!strcmp(missing, packages[i][0])) return packages[i][1];
  return "with pyarrow installed, use Python's flipmark.detect_file or 'python -m flipmark.ray'";
}

const host_parsers NATIVE_PARSERS = {
#ifdef WITH_zlib
    .open_gzip = open_with_zlib,
#endif
#ifdef WITH_zstd
    .open_zstd = open_with_zstd,
#endif
#ifdef WITH_libzip
    .open_zip = open_with_libzip,
#endif
#ifdef WITH_expat
    .read_xml = read_with_expat,
#endif
#ifdef WITH_libxml2
    .read_html = read_with_libxml2,
#endif
#ifdef WITH_poco
    .read_mail = read_with_poco,
#endif
    .advice = advice};
