/* XML as the formats want it: names without prefixes, and elements that can be passed over. */
#pragma once

#include "prose.h"

typedef const char *const *attributes;

typedef struct {
  /* Returning false passes over all within the element, and its end. */
  bool (*open)(void *context, const char *name, attributes given);
  void (*close)(void *context, const char *name); /* These two may be NULL. */
  void (*text)(void *context, const char *text, size_t length);
} xml_handlers;

/* Returns NULL or a fault. */
const char *xml_read(const input *in, byte_stream *xml, const xml_handlers *handlers,
                     void *context);
/* "" if there is none. A name that starts with ':' wants an attribute that has a prefix. */
const char *attribute(attributes given, const char *name);
unsigned attribute_number(attributes given, const char *name, unsigned otherwise);

static inline bool is(const char *name, const char *wanted) {
  return *name == *wanted && !strcmp(name, wanted);
}
