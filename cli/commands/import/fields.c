#include "fields.h"
#include "allocate.h"
#include "documents/stream.h"
#include "output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_FILE = 1 << 20 };

const config_field *find_field(const engine_config *config, const char *name) {
  for (size_t i = config->count; i--;)
    if (strcmp(config->fields[i].name, name) == 0)
      return config->fields[i].kind == FIELD_NULL ? NULL : &config->fields[i];
  return NULL;
}

bool check_names(const engine_config *config, const char *engine, const char *names) {
  for (size_t i = 0; i < config->count; i++) {
    if (config->fields[i].kind == FIELD_NULL) continue;
    const char *name = config->fields[i].name;
    bool is_plain = !name[strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_-")];
    char *word = formatted(" %s ", name);
    bool is_known = is_plain && strstr(names, word);
    free(word);
    if (!is_known)
      return REFUSE("'%.40s' is not a setting of %s; check its spelling, and --engine",
                    is_plain ? name : "...", engine);
  }
  return true;
}

bool field_count(const engine_config *config, const char *name, uint32_t least, uint32_t most,
                 uint32_t *out) {
  const config_field *field = find_field(config, name);
  if (!field) return true;
  if (field->kind != FIELD_WHOLE || field->real < least || field->real > most)
    return REFUSE("'%s' must be a whole number from %u to %u", name, least, most);
  *out = (uint32_t)field->real;
  return true;
}

bool field_share(const engine_config *config, const char *name, double *out) {
  const config_field *field = find_field(config, name);
  if (!field) return true;
  if ((field->kind != FIELD_WHOLE && field->kind != FIELD_REAL) || field->real < 0 ||
      field->real > 1)
    return REFUSE("'%s' must be a number from 0 to 1", name);
  *out = field->real;
  return true;
}

bool field_text(const engine_config *config, const char *name, const char **out) {
  const config_field *field = find_field(config, name);
  if (!field) return true;
  if (field->kind != FIELD_TEXT) return REFUSE("'%s' must be a string, in quotes", name);
  *out = field->text;
  return true;
}

bool parse_key(const char *text, int base, uint64_t *out) {
  char *end;
  errno = 0;
  *out = strtoull(text, &end, base);
  return end > text && !errno && !strpbrk(text, "+-") && !end[strspn(end, " \t\r\n")];
}

bool read_small_file(const char *path, const char *what, char **text, size_t *length) {
  int descriptor = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY);
  plain_source source = plain_source_of(NULL, 0, descriptor);
  if (descriptor < 0) source.base.problem = strerror(errno);
  byte_stream stream = stream_of(&source.base);
  stream_want(&stream, MOST_FILE + 1);
  stream_skip(&stream, byte_order_mark(stream.next, stream.available));
  if (descriptor >= 0) close(descriptor);
  const char *problem = stream.problem;
  *length = stream.available;
  if (!problem && *length > MOST_FILE) problem = "it is over 1 MiB, so it is some other file";
  if (!problem && memchr(stream.next, 0, *length))
    problem = "it is not UTF-8 text; save it again as UTF-8";
  if (problem) fail("cannot read %s %s: %s", what, path, problem);
  *text = problem ? NULL : stream_take(&stream);
  stream_close(&stream);
  return !problem;
}
