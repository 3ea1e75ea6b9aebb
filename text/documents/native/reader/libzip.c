#include "parsers.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>
#include <zip.h>

typedef struct {
  zip_archive base;
  zip_t *zip;
} archive;

typedef struct {
  byte_source base;
  zip_file_t *file;
} member;

static const char *fault_of(int code) {
  switch (code) {
  case ZIP_ER_MEMORY: return NO_MEMORY;
  case ZIP_ER_NOPASSWD:
  case ZIP_ER_ENCRNOTSUPP: return HAS_PASSWORD;
  case ZIP_ER_COMPNOTSUPP: return UNKNOWN_METHOD;
  default: return DAMAGED_FILE;
  }
}

static size_t read_member(byte_source *base, char *into, size_t room) {
  zip_file_t *file = ((member *)base)->file;
  zip_int64_t count = zip_fread(file, into, room);
  if (count < 0) base->problem = fault_of(zip_error_code_zip(zip_file_get_error(file)));
  return count < 0 ? 0 : (size_t)count;
}

static void close_member(byte_source *base) {
  if (((member *)base)->file) zip_fclose(((member *)base)->file);
  free(base);
}

static byte_source *open_member(zip_archive *base, size_t index) {
  zip_t *zip = ((archive *)base)->zip;
  member *self = malloc(sizeof *self);
  if (!self) return NULL;
  *self = (member){{read_member, close_member, NULL}, zip_fopen_index(zip, index, 0)};
  if (!self->file) self->base.problem = fault_of(zip_error_code_zip(zip_get_error(zip)));
  return &self->base;
}

static const char *describe(zip_archive *base, size_t index, uint64_t *size) {
  zip_stat_t about;
  bool is_known = zip_stat_index(((archive *)base)->zip, index, ZIP_FL_ENC_GUESS, &about) == 0;
  *size = is_known ? about.size : 0;
  return is_known && about.name ? about.name : "";
}

static void close_archive(zip_archive *base) {
  zip_discard(((archive *)base)->zip);
  free(base);
}

static zip_t *open_zip(whole_file file, int *code) {
  if (file.descriptor >= 0) {
    int own = fcntl(file.descriptor, F_DUPFD_CLOEXEC, 0);
    zip_t *zip = own < 0 ? NULL : zip_fdopen(own, 0, code);
    if (!zip && own >= 0) close(own);
    return zip;
  }
  zip_error_t error;
  zip_error_init(&error);
  zip_source_t *source = zip_source_buffer_create(file.bytes, file.length, 0, &error);
  zip_t *zip = source ? zip_open_from_source(source, ZIP_RDONLY, &error) : NULL;
  if (!zip) zip_source_free(source);
  *code = zip_error_code_zip(&error);
  zip_error_fini(&error);
  return zip;
}

const char *open_with_libzip(whole_file file, zip_archive **opened) {
  archive *self = malloc(sizeof *self);
  int code = ZIP_ER_MEMORY;
  zip_t *zip = self ? open_zip(file, &code) : NULL;
  if (!zip) {
    free(self);
    return fault_of(code);
  }
  *self =
      (archive){{(size_t)zip_get_num_entries(zip, 0), describe, open_member, close_archive}, zip};
  *opened = &self->base;
  return NULL;
}
