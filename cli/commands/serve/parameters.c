#include "parameters.h"
#include "documents/content.h"

#include <string.h>
#include <strings.h>

enum { MOST_CHARACTERS = 256 };

typedef struct {
  struct MHD_Connection *connection;
  int unread;
} query;

static const char *look_up(const query *self, const char *name) {
  return MHD_lookup_connection_value(self->connection, MHD_GET_ARGUMENT_KIND, name);
}

static bool read_switch(query *self, const char *name) {
  const char *value = self->unread ? look_up(self, name) : NULL;
  bool is_on = value && strcasecmp(value, "true") == 0;
  self->unread -= is_on || (value && strcasecmp(value, "false") == 0);
  return is_on;
}

static const char *read_name(query *self, const char *name, const char *otherwise) {
  const char *value = look_up(self, name);
  if (!value || !is_utf8(value, strlen(value))) return otherwise;
  size_t characters = 0;
  for (const char *at = value; *at; at++) characters += (*at & 0xC0) != 0x80;
  if (characters > MOST_CHARACTERS) return otherwise;
  self->unread--;
  return *value ? value : otherwise;
}

reply parameters_read(struct MHD_Connection *connection, bool of_file, question *asked) {
  query given = {connection,
                 MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, NULL, NULL)};
  asked->wants_signature = read_switch(&given, "signed");
  if (!of_file)
    return given.unread
               ? refusal(STATUS_MALFORMED, "the only parameter is signed=true or signed=false")
               : (reply){0};
  asked->name = read_name(&given, "name", "file");
  asked->field = read_name(&given, "field", NULL);
  asked->wants_text = read_switch(&given, "text") && asked->is_operator;
  if (given.unread)
    return refusal(STATUS_MALFORMED,
                   "the parameters are name and field, of up to %d characters in UTF-8, and signed "
                   "and text, which are true or false",
                   MOST_CHARACTERS);
  if (asked->field && asked->wants_signature)
    return refusal(STATUS_UNTESTABLE, "a signed result covers the whole file; leave out field");
  return (reply){0};
}
