#include "pdf.h"

#include <math.h>

static float height_of(const pdf_box *box) { return box->bottom - box->top; }

bool pdf_is_unspaced(uint32_t code) {
  return (code >= 0xE00 && code < 0xF00) || (code >= 0x2E80 && code < 0xA000) ||
         (code >= 0xFF00 && code < 0xFFA0);
}

static bool is_right_to_left(uint32_t code) {
  bool is_digit = (code >= 0x660 && code < 0x66A) || (code >= 0x6F0 && code < 0x6FA);
  return (code >= 0x590 && code < 0x900 && !is_digit) || (code >= 0xFB1D && code < 0xFE00) ||
         (code >= 0xFE70 && code < 0xFF00);
}

static size_t last_start(const char *text, size_t length) {
  size_t start = length - 1;
  while (start && (text[start] & 0xC0) == 0x80) start--;
  return start;
}

uint32_t pdf_last_code(const char *text, size_t length) {
  uint32_t code = 0;
  if (length) next_code(text + last_start(text, length), &code);
  return code;
}

static bool has_right_to_left(const char *text, size_t length) {
  uint32_t code = 0;
  for (size_t at = 0; at < length && !is_right_to_left(code);) at += next_code(text + at, &code);
  return is_right_to_left(code);
}

/* Pages draw such words from the left. */
static void add_reversed(byte_buffer *out, const char *text, size_t length) {
  for (size_t start; length; length = start) {
    start = last_start(text, length);
    buffer_add(out, text + start, length - start);
  }
}

static void add_without_ligatures(byte_buffer *out, const char *text, size_t length) {
  static const char *const letters[] = {"ff", "fi", "fl", "ffi", "ffl", "st", "st"};
  uint32_t code;
  for (size_t at = 0, width; at < length; at += width) {
    width = next_code(text + at, &code);
    if (code - 0xFB00 < ELEMENTS(letters))
      buffer_add_string(out, letters[code - 0xFB00]);
    else
      buffer_add(out, text + at, width);
  }
}

static int from_the_right(const void *a, const void *b) {
  float first = ((const pdf_box *)a)->left, second = ((const pdf_box *)b)->left;
  return (first < second) - (first > second);
}

static bool is_note_mark(const pdf_box *word, const char *text, const pdf_box *longest) {
  return word->length <= 3 && *text >= '0' && *text <= '9' &&
         height_of(word) < 0.85F * height_of(longest) &&
         word->bottom < longest->bottom - 0.2F * height_of(longest);
}

static bool needs_space(const pdf_pages *self, const pdf_box *before, const pdf_box *word) {
  uint32_t first;
  next_code(self->word_text.bytes + word->start, &first);
  if (pdf_is_unspaced(first) &&
      pdf_is_unspaced(pdf_last_code(self->text.bytes, self->text.length)) && first >= 0x2E80)
    return false;
  /* A change of font ends a word too. */
  return fmaxf(word->left - before->right, before->left - word->right) > 0.07F * height_of(word);
}

void pdf_end_line(pdf_pages *self) {
  pdf_box *words = (pdf_box *)self->words.bytes;
  size_t count = self->words.length / sizeof *words, backwards = 0;
  if (!count || self->word_text.failed) return;
  pdf_box longest = *words, whole = *words;
  for (const pdf_box *word = words; word < words + count; word++) {
    if (word->length > longest.length) longest = *word;
    backwards += has_right_to_left(self->word_text.bytes + word->start, word->length);
    whole.left = fminf(whole.left, word->left);
    whole.right = fmaxf(whole.right, word->right);
  }
  if (2 * backwards > count) qsort(words, count, sizeof *words, from_the_right);
  size_t start = self->text.length;
  for (const pdf_box *word = words; word < words + count; word++) {
    const char *text = self->word_text.bytes + word->start;
    if (is_note_mark(word, text, &longest)) continue;
    if (self->text.length > start && needs_space(self, word - 1, word))
      buffer_add(&self->text, " ", 1);
    if (backwards && has_right_to_left(text, word->length))
      add_reversed(&self->text, text, word->length);
    else
      add_without_ligatures(&self->text, text, word->length);
  }
  pdf_line line = {.box = {whole.left, longest.top, whole.right, longest.bottom, (uint32_t)start,
                           (uint32_t)(self->text.length - start)},
                   .size = height_of(&longest),
                   .first_word_width = words->right - words->left,
                   .page = self->pages,
                   .is_at_edge = longest.bottom < 0.15F * self->page_height ||
                                 longest.top > 0.82F * self->page_height};
  buffer_add(&self->text, "", 1);
  if (line.box.length) buffer_add(&self->lines, &line, sizeof line);
  buffer_cut(&self->words, 0);
  buffer_cut(&self->word_text, 0);
}

void pdf_add_word(pdf_pages *self, pdf_box box, const char *text, size_t length) {
  if (self->words.length) {
    const pdf_box *last = (pdf_box *)(self->words.bytes + self->words.length) - 1;
    float shared = fminf(last->bottom, box.bottom) - fmaxf(last->top, box.top);
    if (!(shared > 0.5F * fminf(height_of(last), height_of(&box)))) pdf_end_line(self);
  }
  box.start = (uint32_t)self->word_text.length;
  box.length = (uint32_t)length;
  buffer_add(&self->word_text, text, length);
  buffer_add(&self->words, &box, sizeof box);
}

void pdf_start_page(pdf_pages *self, float height) {
  pdf_end_line(self);
  self->pages++;
  self->page_height = height;
}

void pdf_pages_free(pdf_pages *self) {
  buffer_free(&self->text);
  buffer_free(&self->lines);
  buffer_free(&self->word_text);
  buffer_free(&self->words);
}
