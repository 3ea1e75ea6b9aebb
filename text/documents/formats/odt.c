/* OpenDocument's texts and presentations, zipped or flat. */
#include "common.h"
#include "opendocument.h"

enum { MOST_STYLES = 2048, LEVELS = 10, MOST_SPACES = 1000 };

bool opendocument_add_space(prose *out, const char *name, attributes given) {
  const char *space = is(name, "s")            ? " "
                      : is(name, "tab")        ? "\t"
                      : is(name, "line-break") ? "\n"
                                               : NULL;
  for (size_t i = space ? least(attribute_number(given, "c", 1), MOST_SPACES) : 0; i; i--)
    prose_add(out, space, 1);
  return space;
}

static bool find_encryption(void *found, const char *name, attributes given) {
  (void)given;
  *(bool *)found |= is(name, "encryption-data");
  return true;
}

const char *opendocument_read(package *zip, const char *part, const xml_handlers *handlers,
                              void *context) {
  const char *fault = package_read_xml(zip, part, handlers, context);
  bool is_encrypted = false;
  if (fault == DAMAGED_FILE)
    package_read_xml(zip, "META-INF/manifest.xml", &(xml_handlers){.open = find_encryption},
                     &is_encrypted);
  return is_encrypted ? HAS_PASSWORD : fault;
}

typedef struct {
  char name[48];
  unsigned look;     /* STYLE_BOLD and the like. */
  unsigned numbered; /* Of a list's style: one bit a level. */
  bool is_hidden;
} named_style;

typedef struct {
  unsigned look, numbered, list_level;
  bool in_paragraph, is_aside;
} level;

typedef struct {
  prose out;
  named_style *styles, defined;
  size_t style_count, style_capacity;
  level levels[MOST_DEPTH + 1], *top;
  unsigned counts[LEVELS];
  gap item_gap; /* Before the next paragraph, if it starts a list's item. */
  bool follows_bullet;
} text_reader;

static named_style find_style(const text_reader *self, const char *name) {
  if (is(name, "Strong_20_Emphasis")) return (named_style){.look = STYLE_BOLD};
  if (is(name, "Emphasis")) return (named_style){.look = STYLE_ITALIC};
  if (is(name, "Source_20_Text")) return (named_style){.look = STYLE_CODE};
  for (size_t i = self->style_count; *name && i--;)
    if (is(self->styles[i].name, name)) return self->styles[i];
  return (named_style){0};
}

static void open_definition(text_reader *self, const char *name, attributes given) {
  named_style *style = &self->defined;
  if (is(name, "style") || is(name, "list-style")) {
    *style = find_style(self, attribute(given, "parent-style-name"));
    memset(style->name, 0, sizeof style->name);
    memcpy(style->name, attribute(given, "name"),
           strnlen(attribute(given, "name"), sizeof style->name - 1));
  } else if (is(name, "text-properties") && !style->numbered) {
    if (is(attribute(given, "font-weight"), "bold")) style->look |= STYLE_BOLD;
    if (is(attribute(given, "font-style"), "italic")) style->look |= STYLE_ITALIC;
    style->is_hidden |= is(attribute(given, "display"), "none");
  } else if (is(name, "list-level-style-number")) {
    style->numbered |= 1U << attribute_number(given, "level", 1) % LEVELS;
  }
}

static void keep_definition(text_reader *self) {
  const named_style *style = &self->defined;
  bool matters = style->look || style->numbered || style->is_hidden;
  named_style earlier = find_style(self, style->name); /* Each part has its own T1. */
  if ((matters || *earlier.name) && self->style_count < MOST_STYLES &&
      text_grow(&self->styles, &self->style_capacity, self->style_count + 1, sizeof *style))
    self->styles[self->style_count++] = *style;
}

static void open_list_part(text_reader *self, const char *name, attributes given) {
  level *top = self->top;
  if (is(name, "list")) {
    const char *style = attribute(given, "style-name");
    if (*style) top->numbered = find_style(self, style).numbered;
    top->list_level = (unsigned)least(top->list_level + 1, LEVELS - 1);
    if (!*attribute(given, "continue-list") && !is(attribute(given, "continue-numbering"), "true"))
      self->counts[top->list_level] = 0;
    return;
  }
  bool is_bullet = !(top->numbered >> top->list_level & 1);
  unsigned *count = &self->counts[top->list_level];
  *count = attribute_number(given, "start-value", *count + 1);
  self->item_gap = is_bullet && self->follows_bullet ? GAP_LINE : GAP_PARAGRAPH;
  self->follows_bullet = is_bullet;
  prose_list_item(&self->out, top->list_level, is_bullet ? 0 : *count);
}

static void start_paragraph(text_reader *self, const char *name, attributes given) {
  prose_gap(&self->out, self->item_gap ? self->item_gap : GAP_PARAGRAPH);
  self->follows_bullet &= self->item_gap != NO_GAP;
  self->item_gap = NO_GAP;
  if (is(name, "h")) prose_heading(&self->out, attribute_number(given, "outline-level", 1));
  self->top->in_paragraph = true;
}

static bool open_element(void *context, const char *name, attributes given) {
  text_reader *self = context;
  bool is_paragraph = is(name, "p") || is(name, "h"), is_span = is(name, "span");
  named_style style = {0};
  if (is_paragraph || is_span) style = find_style(self, attribute(given, "style-name"));
  if (style.is_hidden ||
      (self->top->in_paragraph && opendocument_add_space(&self->out, name, given)) ||
      is_among(name, "tracked-changes note-citation ruby-text binary-data desc title number"))
    return false;
  level *top = ++self->top;
  *top = top[-1];
  top->is_aside = is_among(name, "note annotation master-styles notes") ||
                  (top->in_paragraph && is(name, "frame")) ||
                  (top->in_paragraph && is(name, "custom-shape"));
  if (top->is_aside) {
    *top = (level){.is_aside = true};
    prose_enter_aside(&self->out);
  } else if (is_paragraph) {
    start_paragraph(self, name, given);
  } else if (is(name, "list") || is(name, "list-item")) {
    open_list_part(self, name, given);
  } else if (is(name, "page")) {
    prose_new_page(&self->out);
  } else if (!is_span) {
    open_definition(self, name, given);
  }
  self->out.style = top->look |= style.look;
  return true;
}

static void close_element(void *context, const char *name) {
  text_reader *self = context;
  if (self->top->is_aside) prose_leave_aside(&self->out);
  if (is(name, "style") || is(name, "list-style")) keep_definition(self);
  self->out.style = (--self->top)->look;
}

static void on_text(void *context, const char *text, size_t length) {
  text_reader *self = context;
  if (self->top->in_paragraph) prose_add_collapsed(&self->out, text, length);
}

static const xml_handlers HANDLERS = {open_element, close_element, on_text};

static const char *read_odt(package *zip) {
  text_reader self = {.top = self.levels};
  const char *fault = NULL;
  if (package_has(zip, "styles.xml"))
    fault = opendocument_read(zip, "styles.xml", &HANDLERS, &self);
  if (!fault) fault = opendocument_read(zip, "content.xml", &HANDLERS, &self);
  free(self.styles);
  return prose_finish(&self.out, zip->in, fault);
}

static bool claims_odt(package *zip) {
  return starts_with(zip->media_type, OPENDOCUMENT "text") ||
         starts_with(zip->media_type, OPENDOCUMENT "presentation");
}

static bid bid_flat(input *in) {
  const byte_stream *stream = in->stream;
  return *stream->next == '<' &&
                 find_word(stream->next, least(stream->available, 256), "<office:document")
             ? BID_MAGIC
             : NO_BID;
}

static bool read_flat(input *in) {
  if (!in->job->parsers->read_xml) return deliver_missing(in, "XML");
  text_reader self = {.top = self.levels};
  const char *fault = xml_read(in, in->stream, &HANDLERS, &self);
  free(self.styles);
  return deliver_fault(in, prose_finish(&self.out, in, fault));
}

const format odt_format = {.claims = claims_odt, .read_package = read_odt};
const format flat_odt_format = {.bid = bid_flat, .read = read_flat};
