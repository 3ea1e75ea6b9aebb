/* A PDF has no paragraphs, only words at places. pdf.c gets the words, pdf_lines.c makes lines of
 * them, and pdf_prose.c joins the lines. Lengths are in points, and y grows downwards. */
#pragma once

#include "../prose.h"

typedef struct {
  float left, top, right, bottom;
  uint32_t start, length; /* Of its text. A NUL follows a line's. */
} pdf_box;

typedef struct {
  pdf_box box;
  float size; /* The height of its longest word. */
  float first_word_width;
  uint32_t page;
  bool is_at_edge; /* Of the page, where headers and footers are. */
  bool is_aside;
} pdf_line;

/* Zeros are an empty one. */
typedef struct {
  byte_buffer text, lines;
  uint32_t pages;
  float page_height;
  byte_buffer word_text, words; /* Of the line in hand. */
} pdf_pages;

void pdf_start_page(pdf_pages *self, float height);
/* In the order in which they are drawn. The text is valid UTF-8. */
void pdf_add_word(pdf_pages *self, pdf_box box, const char *text, size_t length);
void pdf_end_line(pdf_pages *self);
void pdf_pages_free(pdf_pages *self);
/* Whether lines of this script are joined with no space. */
bool pdf_is_unspaced(uint32_t code);
uint32_t pdf_last_code(const char *text, size_t length);

/* Returns how many pages have next to no text of their own. */
size_t pdf_write_prose(pdf_pages *self, prose *out);
