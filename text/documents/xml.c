#include "xml.h"

typedef struct {
  const xml_handlers *handlers;
  void *context;
  byte_stream *stream;
  size_t depth, passing; /* The depth of the element that is passed over, or 0. */
} xml_walk;

static const char *without_prefix(const char *name) {
  const char *colon = strchr(name, ':');
  return colon ? colon + 1 : name;
}

static void check_limits(xml_walk *self) {
  if (self->depth > MOST_DEPTH) stream_stop(self->stream, TOO_DEEP);
  if (self->stream->bytes_read > MOST_XML) stream_stop(self->stream, TOO_MUCH_XML);
}

static void on_open(void *context, const char *name, attributes given) {
  xml_walk *self = context;
  self->depth++;
  check_limits(self);
  if (self->passing) return;
  if (self->depth > MOST_DEPTH || !self->handlers->open(self->context, without_prefix(name), given))
    self->passing = self->depth;
}

static void on_close(void *context, const char *name) {
  xml_walk *self = context;
  if (!self->passing && self->handlers->close)
    self->handlers->close(self->context, without_prefix(name));
  if (self->passing == self->depth--) self->passing = 0;
}

static void on_text(void *context, const char *text, size_t length) {
  xml_walk *self = context;
  check_limits(self);
  if (!self->passing && self->handlers->text) self->handlers->text(self->context, text, length);
}

const char *xml_read(const input *in, byte_stream *xml, const xml_handlers *handlers,
                     void *context) {
  xml_walk walk = {.handlers = handlers, .context = context, .stream = xml};
  const char *fault =
      in->job->parsers->read_xml(xml, &(tag_events){on_open, on_close, on_text, &walk});
  return xml->problem ? xml->problem : fault;
}

const char *attribute(attributes given, const char *name) {
  for (; *given; given += 2) {
    const char *local = *name == ':' ? strchr(*given, ':') : without_prefix(*given);
    if (local && is(local, name)) return given[1];
  }
  return "";
}

unsigned attribute_number(attributes given, const char *name, unsigned otherwise) {
  const char *value = attribute(given, name);
  if (*value < '0' || *value > '9') return otherwise;
  return (unsigned)least(strtoul(value, NULL, 10), 1U << 30);
}
