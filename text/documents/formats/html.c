/* Web pages. Only a `style` attribute can hide an element here: style sheets are not applied. */
#include "html.h"
#include "../xml.h"

#include <stdio.h>

enum { DECLARATION_BYTES = 4096 };

static const char BLOCKS[] =
    "p div h1 h2 h3 h4 h5 h6 ul ol dl dt dd pre blockquote table caption hr "
    "section article header footer main nav figure figcaption address form "
    "details summary fieldset center body option textarea";
static const char VOIDS[] = "br hr img meta link input area base col embed source track wbr";
static const char UNSEEN[] = "script style title template noscript del rt rp iframe xml";

typedef struct {
  char name[16];
  unsigned style, list_level, count;
  bool is_hidden, keeps_spaces, is_aside, is_numbered;
} element;

typedef struct {
  prose *out;
  element open[MOST_DEPTH], *top;
  bool is_at_pre_start;
} page_reader;

/* Whether the attribute sets the property to a value that starts so. */
static bool sets(const char *style, const char *property, const char *value) {
  const char *at = style;
  while ((at = find_word(at, strlen(at), property))) {
    bool is_whole = at == style || at[-1] == ';' || at[-1] == ' ';
    at += strlen(property);
    if (is_whole && starts_with(at + strspn(at, ": "), value)) return true;
  }
  return false;
}

static bool is_unseen(const char *name, attributes given) {
  const char *style = attribute(given, "style");
  for (attributes each = given; *each; each += 2)
    if (is(*each, "hidden")) return true;
  return is_among(name, UNSEEN) || sets(style, "display", "none") ||
         sets(style, "visibility", "hidden") || is(attribute(given, "role"), "doc-noteref") ||
         is(attribute(given, ":type"), "noteref") ||
         (is(name, "sup") && strstr(attribute(given, "class"), "reference"));
}

static void add_gap(page_reader *self, const char *name) {
  /* A list within an item goes on from the item's line. */
  bool is_inner_list = self->top->list_level > 1 && is_among(name, "ul ol");
  if (is_inner_list || is(name, "li") || is(name, "tr"))
    prose_gap(self->out, GAP_LINE);
  else if (is(name, "td") || is(name, "th"))
    prose_gap(self->out, GAP_SPACE);
  else if (is_among(name, BLOCKS))
    prose_gap(self->out, GAP_PARAGRAPH);
}

static void pop(page_reader *self) {
  if (!self->top->is_hidden) add_gap(self, self->top->name);
  if (self->top->is_aside) prose_leave_aside(self->out);
  self->out->style = (--self->top)->style;
}

static void apply_element(page_reader *self, const char *name, attributes given) {
  element *top = self->top, *parent = top - 1;
  const char *style = attribute(given, "style");
  if (is(name, "ul") || is(name, "ol")) {
    top->list_level++;
    top->is_numbered = is(name, "ol");
    top->count = attribute_number(given, "start", 1);
  }
  if ((top->is_aside = is(name, "aside"))) prose_enter_aside(self->out);
  add_gap(self, name);
  if (is(name, "br")) prose_add(self->out, "\n", 1);
  if (is(name, "li"))
    prose_list_item(self->out, top->list_level, top->is_numbered ? parent->count++ : 0);
  if (*name == 'h' && name[1] >= '1' && name[1] <= '6')
    prose_heading(self->out, (unsigned)(name[1] - '0'));
  if (is(name, "b") || is(name, "strong") || sets(style, "font-weight", "bold") ||
      sets(style, "font-weight", "700"))
    top->style |= STYLE_BOLD;
  if (sets(style, "font-weight", "normal")) top->style &= ~(unsigned)STYLE_BOLD;
  if (is(name, "i") || is(name, "em")) top->style |= STYLE_ITALIC;
  if (is(name, "code") && !top->keeps_spaces) top->style |= STYLE_CODE;
  self->is_at_pre_start = is(name, "pre");
  top->keeps_spaces |= is(name, "pre") || is(name, "textarea") ||
                       sets(style, "white-space", "pre") ||
                       strstr(attribute(given, "class"), "whitespace-pre");
  self->out->style = top->style;
}

static void open_element(void *context, const char *name, attributes given) {
  page_reader *self = context;
  /* Not every parser reports the ends that these imply. Past the limit, nesting is flattened. */
  while (is(self->top->name, "p") && (is_among(name, BLOCKS) || is_among(name, "li td th tr")))
    pop(self);
  if ((is(self->top->name, name) && is_among(name, "li dt dd td th tr option rt rp")) ||
      self->top == self->open + MOST_DEPTH - 1)
    pop(self);
  element *top = ++self->top;
  *top = top[-1];
  snprintf(top->name, sizeof top->name, "%s", name);
  top->is_aside = false;
  top->is_hidden = top->is_hidden || is_unseen(name, given);
  if (!top->is_hidden) apply_element(self, name, given);
  if (is_among(name, VOIDS)) pop(self);
}

static void close_element(void *context, const char *name) {
  page_reader *self = context;
  const element *match = self->top;
  while (match > self->open && strncmp(match->name, name, sizeof match->name - 1) != 0) match--;
  while (match > self->open && self->top >= match) pop(self);
}

static void on_text(void *context, const char *text, size_t length) {
  page_reader *self = context;
  if (self->top->is_hidden || !length) return;
  size_t start = self->is_at_pre_start && *text == '\n';
  self->is_at_pre_start = false;
  if (self->top->keeps_spaces)
    prose_add(self->out, text + start, length - start);
  else
    prose_add_collapsed(self->out, text, length);
}

/* Copies the value of the first `charset=` or `encoding=`. False if there is none. */
static bool find_declaration(const char *page, size_t length, char label[32]) {
  length = least(length, DECLARATION_BYTES);
  const char *at = find_word(page, length, "charset");
  if (!at && starts_with(page, "<?xml")) at = find_word(page, least(length, 100), "encoding");
  if (!at) return false;
  at += strcspn(at, "= ");
  at += strspn(at, "= \"'");
  snprintf(label, 32, "%.*s", (int)least(strcspn(at, "\"'>;/ \r\n"), 31), at);
  return *label;
}

const char *html_add_page(prose *out, const input *in, const char *page, size_t length,
                          const char *encoding) {
  char label[32];
  /* A page that was saved again as UTF-8 keeps its old declaration. ESC is ISO-2022's. */
  if (!encoding && (!is_utf8(page, length) || memchr(page, '\x1B', length))) {
    if (find_declaration(page, length, label) && !is_among(label, "utf-8 utf8"))
      encoding = label;
    else if (!is_utf8(page, length))
      return NOT_UTF8;
  }
  byte_buffer decoded = {0};
  const char *fault = encoding ? decode_bytes(page, length, encoding, &decoded) : NULL;
  if (encoding) {
    page = buffer_string(&decoded);
    length = decoded.length;
  }
  if (!fault && memchr(page, '\0', length)) fault = HOLDS_NUL;
  page_reader self = {.out = out, .top = self.open};
  if (!fault && length)
    fault = in->job->parsers->read_html(page, length,
                                        &(tag_events){open_element, close_element, on_text, &self});
  while (self.top > self.open) pop(&self);
  prose_gap(out, GAP_PARAGRAPH);
  buffer_free(&decoded);
  return fault;
}

/* The name of the first tag, past comments and declarations. */
static const char *first_tag(const char *at) {
  for (; at; at = at ? strchr(at, '>') + 1 : NULL) {
    at += strspn(at, BLANKS);
    if (*at != '<') return NULL;
    if (at[1] != '!' && at[1] != '?') return at + 1;
    at = strstr(at, starts_with(at, "<!--") ? "-->" : ">");
  }
  return NULL;
}

static bid bid_html(input *in) {
  const char *head = in->stream->next, *tag = first_tag(head);
  size_t length = tag ? strcspn(tag, ">/" BLANKS) : 0;
  if (is_listed(tag, length, "html head body")) return BID_CONTENT;
  if (has_extension(in->name, "html htm xhtml") && strpbrk(head, "<&")) return BID_NAME;
  /* Markdown may start with a tag. */
  bool is_fragment =
      is_listed(tag, length, BLOCKS) || is_listed(tag, length, "meta title span style");
  return is_fragment && !has_extension(in->name, "txt md") ? BID_GUESS : NO_BID;
}

static bool read_html(input *in) {
  if (!in->job->parsers->read_html) return deliver_missing(in, "HTML");
  prose out = {0};
  const char *fault = input_hold(in);
  if (!fault && in->is_decoded && !is_utf8(in->stream->next, in->stream->available))
    fault = NOT_UTF8;
  if (!fault) fault = html_add_page(&out, in, in->stream->next, in->stream->available, NULL);
  fault = prose_finish(&out, in, fault);
  if (fault == NO_TEXT)
    fault = "the page shows no text; if a script writes it, copy it from a browser, or test the "
            "page's own bytes with --format text";
  return deliver_fault(in, fault);
}

const format html_format = {.name = "html", .bid = bid_html, .read = read_html, .reads_text = true};
