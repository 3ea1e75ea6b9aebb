#include "../hash_set.h"
#include "pdf.h"

#include <math.h>

enum { STEPS = 4, BINS = 100 * STEPS /* Quarters of a point. */, NEIGHBOURS = 8, FEW_BYTES = 20 };

typedef struct {
  const char *text;
  pdf_line *lines;
  size_t count;
  float size, advance; /* Of the body's text, and from one line of a paragraph to the next. */
  bool spaces_paragraphs, hyphenates;
  hash_set words;
} layout;

static const char *text_of(const layout *self, const pdf_line *line) {
  return self->text + line->box.start;
}

static bool is_letter(char byte) {
  return (byte & 0x80) || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z');
}
static size_t bin_of(float points) {
  return points > 0 && points < 99 ? (size_t)lrintf(points * STEPS) : 0;
}

static uint64_t hash_letters(uint64_t hash, const char *text, size_t length) {
  for (size_t i = 0; i < length; i++)
    if (is_letter(text[i])) hash = (hash + (uint8_t)(text[i] | 0x20)) * 0x100000001B3U;
  return hash;
}

static bool share_column(const pdf_line *a, const pdf_line *b) {
  return a->page == b->page && a->box.left < b->box.right && b->box.left < a->box.right;
}

static bool ends_sentence(const layout *self, const pdf_line *line) {
  uint32_t last = pdf_last_code(text_of(self, line), line->box.length);
  return (last < 0x80 && strchr(".:!?\")", (int)last)) || last == 0x201D || last == 0x3002;
}

static bool starts_small(const char *text) {
  uint32_t code;
  next_code(text, &code);
  return (code >= 'a' && code <= 'z') || (code >= 0xDF && code < 0x180) ||
         (code >= 0x3AC && code < 0x3CF) || (code >= 0x430 && code < 0x460);
}

/* The width of the hyphen that ends the line after a letter, or 0. */
static size_t final_hyphen(const layout *self, const pdf_line *line) {
  const char *text = text_of(self, line);
  uint32_t last = pdf_last_code(text, line->box.length);
  size_t width = last == '-' ? 1 : last == 0xAD ? 2 : last == 0x2010 ? 3 : 0;
  return width && line->box.length > width && text[line->box.length - width - 1] != ' ' ? width : 0;
}

/* ---- What is usual in this document ---- */

static void measure_size(layout *self) {
  size_t bytes[BINS] = {0}, best = 0;
  for (const pdf_line *line = self->lines; line < self->lines + self->count; line++)
    if ((bytes[bin_of(line->size)] += line->box.length) > bytes[best]) best = bin_of(line->size);
  self->size = (float)best / STEPS;
}

static bool has_gap(const layout *self, const pdf_line *line, const pdf_line *next) {
  float usual = self->advance * fmaxf(1, line->size / self->size);
  return share_column(line, next) && next->box.bottom - line->box.bottom > 1.15F * usual + 0.5F;
}

static void measure_spacing(layout *self) {
  size_t weights[BINS] = {0}, best = 0, gaps = 0, hyphens = 0;
  const pdf_line *last = self->lines + self->count - 1;
  for (const pdf_line *line = self->lines; line < last; line++) {
    size_t bin = bin_of(line[1].box.bottom - line->box.bottom);
    if (!bin || !share_column(line, line + 1)) continue;
    weights[bin] += (ends_sentence(self, line) ? 1 : 10) * (size_t)line->box.length;
    if (weights[bin] > weights[best]) best = bin;
  }
  self->advance = (float)best / STEPS;
  for (const pdf_line *line = self->lines; line < last; line++) {
    gaps += has_gap(self, line, line + 1);
    hyphens += final_hyphen(self, line) > 0;
  }
  self->spaces_paragraphs = gaps * 20 > self->count;
  self->hyphenates = hyphens > 1 && hyphens * 25 > self->count;
}

/* Those that stand whole within a line. */
static void collect_words(layout *self, size_t bytes) {
  self->words = hash_set_for(bytes / 4);
  for (const pdf_line *line = self->lines; line < self->lines + self->count; line++)
    for (const char *at = strchr(text_of(self, line), ' '), *end; at && (end = strchr(at + 1, ' '));
         at = end)
      hash_set_add(&self->words, hash_letters(memchr(at, '-', (size_t)(end - at)) != NULL, at,
                                              (size_t)(end - at)));
}

/* ---- Headers, footers and footnotes ---- */

static bool is_page_number(const char *text) {
  if (!strpbrk(text, "0123456789")) return false;
  for (size_t length; *(text += strspn(text, "0123456789-/|. ")); text += length)
    if (!is_listed(text, length = strcspn(text, " "), "page of p. \xE2\x80\x93")) return false;
  return true;
}

static uint64_t hash_at_page(const layout *self, const pdf_line *line, uint32_t page) {
  uint64_t place = (uint64_t)page << 16 | bin_of(line->box.bottom / 16);
  return hash_letters(place * 0x9E3779B97F4A7C15U + 1, text_of(self, line), line->box.length);
}

/* A running line comes again at the same height, but for its numbers, within two pages. */
static void find_running_lines(layout *self) {
  hash_set seen = hash_set_for(self->count * 256);
  pdf_line *end = self->lines + self->count;
  for (pdf_line *line = self->lines; line < end; line++)
    if (line->is_at_edge) hash_set_add(&seen, hash_at_page(self, line, line->page));
  for (pdf_line *line = self->lines; line < end; line++) {
    if (!line->is_at_edge) continue;
    line->is_aside = is_page_number(text_of(self, line));
    for (uint32_t away = 1; away <= 2; away++)
      line->is_aside |= hash_set_has(&seen, hash_at_page(self, line, line->page + away)) ||
                        hash_set_has(&seen, hash_at_page(self, line, line->page - away));
  }
  free(seen.bits);
}

/* Small print that has the body's text above it and none under it, or that heads the page. */
static void find_small_print(const layout *self, pdf_line *first, const pdf_line *end) {
  enum { LONGEST_PAGE = 400 /* Lines. */ };
  for (pdf_line *line = first; line < end && end - first < LONGEST_PAGE; line++) {
    if (line->is_aside || line->size > 0.93F * self->size) continue;
    bool above = false, under = false;
    for (const pdf_line *other = first; other < end; other++)
      if (!other->is_aside && other->size > 0.93F * self->size && share_column(line, other))
        *(other->box.top < line->box.top ? &above : &under) = true;
    line->is_aside = above ? !under : line->is_at_edge;
  }
}

/* ---- Joining ---- */

static size_t bullet_width(const char *text) {
  uint32_t code;
  size_t width = next_code(text, &code);
  bool is_bullet = code == 0x2022 || code == 0x25CF || code == 0x25E6 || code == 0x25AA ||
                   code == 0xF0B7 || code == 0xF0A7;
  return is_bullet ? width + (text[width] == ' ') : 0;
}

static bool starts_item(const char *text) {
  size_t digits = strspn(text, "0123456789");
  return bullet_width(text) || starts_with(text, "- ") ||
         (digits && digits < 3 && starts_with(text + digits, ". "));
}

/* Whether the line stopped well before its column's edge, though the next word would have fitted.
 */
static bool stops_short(const layout *self, const pdf_line *line, const pdf_line *next) {
  size_t place = (size_t)(line - self->lines);
  float left = line->box.left, right = line->box.right, height = line->size;
  /* A list has only short lines, but far lines may span two columns. */
  size_t reach = ends_sentence(self, line) ? 4 * NEIGHBOURS : NEIGHBOURS;
  for (size_t i = place - least(place, reach); i < least(place + reach, self->count); i++) {
    const pdf_line *other = &self->lines[i];
    if (other->is_aside != line->is_aside || !share_column(line, other) ||
        fabsf(other->size - height) > 0.1F * height)
      continue;
    left = fminf(left, other->box.left);
    right = fmaxf(right, other->box.right);
  }
  float room = (right - left) - (line->box.right - line->box.left),
        slack = ends_sentence(self, line) ? 0.08F : 0.25F;
  uint32_t first;
  next_code(text_of(self, next), &first);
  float word = pdf_is_unspaced(first) ? height : next->first_word_width;
  if (line->box.left < left + 4 * height) room = right - line->box.right;
  return room > word + slack * (right - left);
}

static gap gap_between(const layout *self, const pdf_line *line, const pdf_line *next) {
  const char *text = text_of(self, next);
  bool is_ended = ends_sentence(self, line), goes_on = !is_ended && starts_small(text);
  if (!goes_on &&
      (has_gap(self, line, next) || fabsf(line->size - next->size) > 0.12F * self->size))
    return GAP_PARAGRAPH;
  bool is_indented = is_ended && share_column(line, next) && !self->spaces_paragraphs &&
                     next->box.left > line->box.left + 0.7F * line->size &&
                     !starts_item(text_of(self, line));
  if (bullet_width(text) || (is_ended && starts_item(text)) || is_indented ||
      (!goes_on && stops_short(self, line, next)))
    return self->spaces_paragraphs && share_column(line, next) ? GAP_LINE : GAP_PARAGRAPH;
  uint32_t first, last = pdf_last_code(text_of(self, line), line->box.length);
  next_code(text, &first);
  bool ends_in_dash =
      last == 0x2014 && line->box.length > 3 && text_of(self, line)[line->box.length - 4] != ' ';
  return final_hyphen(self, line) || ends_in_dash || pdf_is_unspaced(first) || pdf_is_unspaced(last)
             ? NO_GAP
             : GAP_SPACE;
}

/* Whether the hyphen was put in to break a word. The word's spelling elsewhere tells best. */
static bool breaks_word(const layout *self, const pdf_line *line, const pdf_line *next) {
  const char *text = text_of(self, line), *space = strrchr(text, ' '), *rest = text_of(self, next);
  const char *start = space ? space : text;
  size_t width = final_hyphen(self, line),
         length = (size_t)(text + line->box.length - width - start);
  if (width == 2) return true; /* A soft hyphen. */
  if (!width || !starts_small(rest)) return false;
  for (uint64_t hyphenated = 0; hyphenated < 2; hyphenated++)
    if (hash_set_has(&self->words, hash_letters(hash_letters(hyphenated, start, length), rest,
                                                strcspn(rest, " "))))
      return !hyphenated;
  return self->hyphenates || width == 3;
}

static void write_lines(const layout *self, prose *out, bool asides, uint32_t *pages) {
  const pdf_line *end = self->lines + self->count, *line = self->lines, *next;
  while (line < end && line->is_aside != asides) line++;
  for (gap before = GAP_PARAGRAPH; line < end; line = next) {
    for (next = line + 1; next < end && next->is_aside != asides;) next++;
    const char *text = text_of(self, line);
    size_t start = bullet_width(text), length = line->box.length;
    for (; !asides && *pages < line->page; ++*pages) prose_new_page(out);
    prose_gap(out, before);
    float scale = line->size / self->size;
    if (start)
      prose_list_item(out, 1, 0);
    else if (before == GAP_PARAGRAPH && scale > 1.12F)
      prose_heading(out, scale > 1.7F ? 1 : scale > 1.3F ? 2 : 3);
    before = next < end ? gap_between(self, line, next) : GAP_PARAGRAPH;
    if (before == NO_GAP && breaks_word(self, line, next)) length -= final_hyphen(self, line);
    if (length > start) prose_add(out, text + start, length - start);
  }
}

size_t pdf_write_prose(pdf_pages *pages, prose *out) {
  layout self = {.text = pages->text.bytes,
                 .lines = (pdf_line *)pages->lines.bytes,
                 .count = pages->lines.length / sizeof(pdf_line)};
  if (!self.count) return pages->pages;
  measure_size(&self);
  self.size = fmaxf(self.size, 0.25F);
  measure_spacing(&self);
  collect_words(&self, pages->text.length);
  find_running_lines(&self);
  size_t bare_pages = pages->pages;
  for (pdf_line *first = self.lines, *end = first; first < self.lines + self.count; first = end) {
    size_t bytes = 0;
    for (; end < self.lines + self.count && end->page == first->page; end++)
      bytes += end->is_aside ? 0 : end->box.length;
    bare_pages -= bytes >= FEW_BYTES;
    find_small_print(&self, first, end);
  }
  uint32_t written = 0;
  write_lines(&self, out, false, &written);
  for (; written < pages->pages; written++) prose_new_page(out);
  prose_enter_aside(out);
  write_lines(&self, out, true, &written);
  free(self.words.bits);
  return bare_pages;
}
