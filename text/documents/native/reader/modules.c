/* Stands in for the parsers whose libraries take longer to load than a document takes to read. Each
 * is a module, which the first document that needs it brings in. */
#include "native/installed.h"
#include "parsers.h"

static char error[MODULE_ERROR_SIZE];

#define CALL_IN_MODULE(name, function, ...)                                                        \
  static __typeof__(&(function)) loaded;                                                           \
  if (!loaded) *(void **)&loaded = installed_load(name, #function, error);                         \
  return loaded ? loaded(__VA_ARGS__) : error

const char *open_with_libzip(whole_file file, zip_archive **archive) {
  CALL_IN_MODULE("libzip", open_with_libzip, file, archive);
}

const char *read_with_libxml2(const char *page, size_t length, const tag_events *events) {
  CALL_IN_MODULE("libxml2", read_with_libxml2, page, length, events);
}

const char *read_with_poco(const char *message, size_t length, mail_visitor *visit, void *context) {
  CALL_IN_MODULE("poco", read_with_poco, message, length, visit, context);
}
