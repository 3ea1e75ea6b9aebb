/* Word's documents (ECMA-376, WordprocessingML). */
#include "../package.h"
#include "common.h"

enum { LEVELS = 9, MOST_LISTS = 4096 };

typedef struct {
  unsigned id, abstract_id; /* A definition has an `abstract_id` alone. */
  unsigned bullets;         /* One bit a level. */
  unsigned counts[LEVELS];
} word_list;

typedef struct {
  unsigned heading, list_id, level;
  bool is_bulleted, is_numbered, is_compact, is_code, runs_on;
} paragraph;

typedef struct {
  package *zip;
  link_list links;
  prose out;
  word_list *lists;
  size_t list_count, list_capacity;
  bool has_read_lists;
  unsigned level_in_hand, plain_count;

  paragraph now, outer; /* A text box lies within a paragraph. */
  bool in_properties, in_text, is_hidden, follows_tight_item, needs_gap;
  const char *fault;
} word_reader;

/* ---- Lists ---- */

static word_list *find_list(word_reader *self, unsigned id, unsigned abstract_id) {
  for (word_list *each = self->lists; each && each < self->lists + self->list_count; each++)
    if (each->id == id && (id || each->abstract_id == abstract_id)) return each;
  return NULL;
}

static bool open_numbering(void *context, const char *name, attributes given) {
  word_reader *self = context;
  word_list *last = self->list_count ? &self->lists[self->list_count - 1] : NULL;
  unsigned value = attribute_number(given, "val", 0), level = self->level_in_hand;
  if (is(name, "abstractNum") || is(name, "num")) {
    if (self->list_count == MOST_LISTS ||
        !text_grow(&self->lists, &self->list_capacity, self->list_count + 1, sizeof *last))
      return false;
    self->lists[self->list_count++] =
        (word_list){.id = attribute_number(given, "numId", 0),
                    .abstract_id = attribute_number(given, "abstractNumId", 0)};
  } else if (is(name, "lvl") || is(name, "lvlOverride")) {
    self->level_in_hand = attribute_number(given, "ilvl", 0) % LEVELS;
  } else if (last && is(name, "numFmt") && is(attribute(given, "val"), "bullet")) {
    last->bullets |= 1U << level;
  } else if (last && value && (is(name, "start") || is(name, "startOverride"))) {
    last->counts[level] = value - 1;
  } else if (last && is(name, "abstractNumId")) {
    const word_list *definition = find_list(self, 0, value);
    unsigned id = last->id;
    if (definition) *last = *definition;
    last->id = id;
  }
  return true;
}

/* The number of the paragraph in hand, or 0 for a bullet. */
static unsigned next_number(word_reader *self) {
  const paragraph *now = &self->now;
  if (!now->list_id) return now->is_numbered ? ++self->plain_count : 0;
  for (size_t i = 0; !self->has_read_lists && i < self->links.count; i++)
    if (is(self->links.links[i].type, "numbering"))
      package_read_xml(self->zip, self->links.links[i].part,
                       &(xml_handlers){.open = open_numbering}, self);
  self->has_read_lists = true;
  word_list *list = find_list(self, now->list_id, 0);
  if (!list) return 0;
  for (unsigned deeper = now->level + 1; deeper < LEVELS; deeper++) list->counts[deeper] = 0;
  return list->bullets >> now->level & 1 ? 0 : ++list->counts[now->level];
}

/* ---- Paragraphs ---- */

/* By its id alone: styles.xml is often ten times the size of the text. */
static void read_style(paragraph *now, const char *id) {
  size_t letters = strcspn(id, "123456789");
  unsigned digit = id[letters] ? (unsigned)(id[letters] - '0') : 0;
  if (is_listed(id, letters, "Heading berschrift Titre Ttulo Titolo Kop Nagwek Rubrik Overskrift"))
    now->heading = digit ? digit : 1;
  if (is(id, "Title")) now->heading = 1;
  now->is_bulleted = is_listed(id, letters, "ListBullet");
  now->is_numbered = is_listed(id, letters, "ListNumber");
  if ((now->is_bulleted || now->is_numbered) && digit) now->level = digit - 1;
  now->is_compact = is(id, "Compact");
  now->is_code = is_among(id, "SourceCode PreformattedText HTMLPreformatted");
}

static void open_paragraph_property(word_reader *self, const char *name, attributes given) {
  paragraph *now = &self->now;
  if (is(name, "pStyle"))
    read_style(now, attribute(given, "val"));
  else if (is(name, "numId"))
    now->list_id = attribute_number(given, "val", 0);
  else if (is(name, "ilvl"))
    now->level = attribute_number(given, "val", 0) % LEVELS;
  else if (is(name, "outlineLvl"))
    now->heading = (attribute_number(given, "val", 9) + 1) % 10;
  else if (is(name, "del") || is(name, "moveFrom"))
    now->runs_on = true;
}

/* It waits for the first text, so that an empty or deleted paragraph takes no number. */
static void start_paragraph(word_reader *self) {
  const paragraph *now = &self->now;
  bool is_item = !now->heading && (now->list_id || now->is_bulleted || now->is_numbered);
  unsigned number = is_item ? next_number(self) : 0;
  /* Models write bullets and code on adjacent lines, and leave a line between numbered items. */
  bool is_tight = now->is_code || (is_item && (!number || now->is_compact));
  prose_gap(&self->out, is_tight && self->follows_tight_item ? GAP_LINE : GAP_PARAGRAPH);
  self->follows_tight_item = is_tight;
  if (now->heading) self->plain_count = 0;
  prose_heading(&self->out, now->heading);
  if (is_item) prose_list_item(&self->out, now->level + 1, number);
  self->needs_gap = false;
}

static void add_text(word_reader *self, const char *text, size_t length) {
  if (self->is_hidden) return;
  if (self->needs_gap) start_paragraph(self);
  prose_add(&self->out, text, length);
}

static void open_run_property(word_reader *self, const char *name, attributes given) {
  const char *value = attribute(given, "val");
  if (is_among(value, "0 false off")) return;
  if (is(name, "rStyle")) name = value;
  if (is(name, "b") || is(name, "Strong"))
    self->out.style |= STYLE_BOLD;
  else if (is(name, "i") || is(name, "Emphasis"))
    self->out.style |= STYLE_ITALIC;
  else if (is(name, "VerbatimChar") && !self->now.is_code)
    self->out.style |= STYLE_CODE;
  else if (is(name, "vanish"))
    self->is_hidden = true;
}

/* Web pages that export to Word put the whole text in such a part, as HTML. */
static void read_chunk(word_reader *self, const char *id) {
  const part_link *link = links_find(&self->links, id);
  byte_stream part = package_part(self->zip, link ? link->part : "");
  if (!link || part.problem)
    self->fault = part.problem;
  else
    read_member(self->zip->in, link->part, 0, part.source);
}

static bool open_element(void *context, const char *name, attributes given) {
  word_reader *self = context;
  if (is(name, "t")) {
    self->in_text = true;
  } else if (is(name, "r")) {
    self->out.style = 0;
    self->is_hidden = false;
  } else if (is(name, "p")) {
    self->now = (paragraph){0};
  } else if (is(name, "pPr")) {
    self->in_properties = true;
  } else if (is_among(name,
                      "del moveFrom Fallback rt pPrChange rPrChange sdtPr sectPr tblPr tcPr")) {
    if (self->in_properties) open_paragraph_property(self, name, given);
    return false;
  } else if (self->in_properties) {
    open_paragraph_property(self, name, given);
  } else if (is(name, "br") || is(name, "cr")) {
    add_text(self, "\n", 1);
  } else if (is(name, "tab") || is(name, "ptab")) {
    add_text(self, "\t", 1);
  } else if (is(name, "noBreakHyphen")) {
    add_text(self, "-", 1);
  } else if (is(name, "txbxContent")) {
    self->outer = self->now;
    self->outer.runs_on = self->needs_gap;
    prose_enter_aside(&self->out);
  } else if (is(name, "altChunk")) {
    read_chunk(self, attribute(given, ":id"));
  } else {
    open_run_property(self, name, given);
  }
  return true;
}

static void close_element(void *context, const char *name) {
  word_reader *self = context;
  self->in_text = false;
  if (is(name, "pPr")) {
    self->in_properties = false;
  } else if (is(name, "p")) {
    self->needs_gap |= !self->now.runs_on;
  } else if (is(name, "txbxContent")) {
    prose_leave_aside(&self->out);
    self->now = self->outer;
    self->needs_gap = self->outer.runs_on;
    self->now.runs_on = false;
  }
}

static void on_text(void *context, const char *text, size_t length) {
  word_reader *self = context;
  if (self->in_text) add_text(self, text, length);
}

static const char *read_docx(package *zip) {
  static const xml_handlers handlers = {open_element, close_element, on_text};
  static const char *const asides[] = {"footnotes", "endnotes", "comments", "header", "footer"};
  word_reader self = {.zip = zip, .needs_gap = true};
  uint64_t delivered = zip->in->job->delivered;
  const char *fault = links_read(&self.links, zip, zip->main_part.bytes);
  if (!fault) fault = package_read_xml(zip, zip->main_part.bytes, &handlers, &self);
  prose_enter_aside(&self.out);
  for (size_t kind = 0; kind < ELEMENTS(asides); kind++)
    for (size_t i = 0; i < self.links.count && !fault; i++)
      if (is(self.links.links[i].type, asides[kind]) && package_has(zip, self.links.links[i].part))
        fault = package_read_xml(zip, self.links.links[i].part, &handlers, &self);
  links_free(&self.links);
  free(self.lists);
  bool had_chunks = zip->in->job->delivered > delivered;
  fault = prose_finish(&self.out, zip->in, fault ? fault : self.fault);
  return fault == NO_TEXT && had_chunks ? NULL : fault;
}

static bool claims_docx(package *zip) {
  return starts_with(buffer_string(&zip->main_part), "word/");
}

const format docx_format = {.claims = claims_docx, .read_package = read_docx};
