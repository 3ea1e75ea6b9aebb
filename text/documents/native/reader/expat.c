#include "parsers.h"

#include <expat.h>

typedef struct {
  const tag_events *events;
  XML_Parser parser;
} reader;

static void on_open(void *data, const char *name, const char **attributes) {
  const tag_events *events = ((reader *)data)->events;
  events->open(events->context, name, attributes);
}

static void on_close(void *data, const char *name) {
  const tag_events *events = ((reader *)data)->events;
  events->close(events->context, name);
}

static void on_text(void *data, const char *text, int length) {
  const tag_events *events = ((reader *)data)->events;
  events->text(events->context, text, (size_t)length);
}

/* Entities could name files, or multiply. */
static void on_doctype(void *data, const char *name, const char *system_id, const char *public_id,
                       int declares) {
  (void)name, (void)system_id, (void)public_id;
  if (declares) XML_StopParser(((reader *)data)->parser, XML_FALSE);
}

const char *read_with_expat(byte_stream *xml, const tag_events *events) {
  reader self = {events, XML_ParserCreate(NULL)};
  if (!self.parser) return NO_MEMORY;
  XML_SetUserData(self.parser, &self);
  XML_SetElementHandler(self.parser, on_open, on_close);
  XML_SetCharacterDataHandler(self.parser, on_text);
  XML_SetStartDoctypeDeclHandler(self.parser, on_doctype);
  bool going = true;
  for (bool is_last = false; going && !is_last;) {
    is_last = !stream_want(xml, 1);
    size_t count = xml->available < STREAM_BLOCK ? xml->available : STREAM_BLOCK;
    going = XML_Parse(self.parser, xml->next, (int)count, is_last) == XML_STATUS_OK;
    stream_skip(xml, count);
  }
  enum XML_Error error = XML_GetErrorCode(self.parser);
  XML_ParserFree(self.parser);
  if (going) return NULL;
  return error == XML_ERROR_ABORTED     ? HAS_ENTITIES
         : error == XML_ERROR_NO_MEMORY ? NO_MEMORY
                                        : DAMAGED_FILE;
}
