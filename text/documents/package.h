/* A zip that may be one document, and the parts that it is made of. */
#pragma once

#include "xml.h"

typedef struct {
  const char *name;
  size_t index;
} package_entry;

struct package {
  input *in;
  zip_archive *zip;
  package_entry *entries; /* In order of name. */
  char media_type[64];    /* What an OpenDocument file or an EPUB calls itself, or "". */
  byte_buffer main_part;  /* Of an Office Open XML file, or empty. */
};

/* Returns NULL or a fault. Close it either way. */
const char *package_open(package *self, input *in);
void package_close(package *self);
bool package_has(const package *self, const char *name);
/* A part that is not there gives a stream with a problem. */
byte_stream package_part(package *self, const char *name);
const char *package_read_xml(package *self, const char *name, const xml_handlers *handlers,
                             void *context);

/* A part's references to others: in Office's relationships, or in an EPUB's manifest. */
typedef struct {
  char *id, *type, *part;
} part_link;

typedef struct {
  const char *from;
  part_link *links;
  size_t count, capacity, last_found;
  bool failed;
} link_list;

/* `target` is a URL, relative to `from`. */
void links_add(link_list *self, const char *id, const char *type, const char *target);
/* Reads the relationships of a part, which may have none. Each type is cut to its last word. */
const char *links_read(link_list *self, package *zip, const char *from);
/* NULL if there is none. */
const part_link *links_find(link_list *self, const char *id);
void links_free(link_list *self);
