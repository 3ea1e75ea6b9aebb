#include "parsers.h"

#include <libxml/HTMLparser.h>

enum { MOST_ATTRIBUTES = 64 };

static const tag_events *events_of(void *parser) { return ((htmlParserCtxtPtr)parser)->_private; }

static void on_open(void *parser, const xmlChar *name, const xmlChar **given) {
  const char *attributes[2 * MOST_ATTRIBUTES + 1];
  size_t count = 0;
  for (; given && given[count] && count < 2 * MOST_ATTRIBUTES; count += 2) {
    attributes[count] = (const char *)given[count];
    attributes[count + 1] = given[count + 1] ? (const char *)given[count + 1] : "";
  }
  attributes[count] = NULL;
  events_of(parser)->open(events_of(parser)->context, (const char *)name, attributes);
}

static void on_close(void *parser, const xmlChar *name) {
  events_of(parser)->close(events_of(parser)->context, (const char *)name);
}

static void on_text(void *parser, const xmlChar *text, int length) {
  events_of(parser)->text(events_of(parser)->context, (const char *)text, (size_t)length);
}

const char *read_with_libxml2(const char *page, size_t length, const tag_events *events) {
  htmlParserCtxtPtr parser = htmlNewParserCtxt();
  if (!parser) return NO_MEMORY;
  *parser->sax = (htmlSAXHandler){.startElement = on_open,
                                  .endElement = on_close,
                                  .characters = on_text,
                                  .ignorableWhitespace = on_text};
  parser->_private = (void *)events;
  /* Without HUGE, it stops at a long text or at depth 256, and says nothing. */
  xmlFreeDoc(htmlCtxtReadMemory(parser, page, (int)length, NULL, "UTF-8",
                                HTML_PARSE_NONET | HTML_PARSE_NOERROR | HTML_PARSE_NOWARNING |
                                    HTML_PARSE_IGNORE_ENC | XML_PARSE_HUGE));
  const xmlError *error = xmlCtxtGetLastError(parser);
  bool ran_out = error && error->code == XML_ERR_NO_MEMORY;
  htmlFreeParserCtxt(parser);
  return ran_out ? NO_MEMORY : NULL;
}
