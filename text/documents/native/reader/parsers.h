/* host.h's parsers, one library each. The build leaves out those whose library it does not find. */
#pragma once

#include "../../host.h"

#ifdef __cplusplus
extern "C" {
#endif

byte_source *open_with_zlib(byte_stream *packed);
byte_source *open_with_zstd(byte_stream *packed);
const char *read_with_expat(byte_stream *xml, const tag_events *events);

/* Each is the entry of a module, which takes nothing from the reader but faults.h. */
#pragma GCC visibility push(default)
const char *open_with_libzip(whole_file file, zip_archive **archive);
const char *read_with_libxml2(const char *page, size_t length, const tag_events *events);
const char *read_with_poco(const char *message, size_t length, mail_visitor *visit, void *context);
#pragma GCC visibility pop

extern const host_parsers NATIVE_PARSERS;

#ifdef __cplusplus
}
#endif
