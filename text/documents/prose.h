/* Builds a document's text as a reader sees it, and notes the Markdown that would give its look. */
#pragma once

#include "input.h"

typedef enum { NO_GAP, GAP_SPACE, GAP_LINE, GAP_PARAGRAPH } gap;
enum { STYLE_BOLD = 1, STYLE_ITALIC = 2, STYLE_CODE = 4 };

typedef struct {
  byte_buffer text;
  gap pending; /* It is written only once more text comes. */
} prose_flow;

/* Zeros are an empty one. */
typedef struct {
  prose_flow body, notes;
  /* While it is above 0, text goes after the body: notes, page headers and text boxes. */
  unsigned asides;
  unsigned style; /* Of the text that is added next. */
  unsigned open_style;
  bool in_heading;
  size_t last_word_end;
  flipmark_markup prefix;
  byte_buffer markups, page_starts;
  size_t pending_pages;
  const char *fault;
} prose;

void prose_add(prose *self, const char *text, size_t length);
/* Takes each run of white space as one space, as HTML does. */
void prose_add_collapsed(prose *self, const char *text, size_t length);
/* The widest gap between two pieces of text wins. */
void prose_gap(prose *self, gap kind);
/* These two apply to the paragraph that is about to start. Levels count from 1. */
void prose_heading(prose *self, unsigned level);
/* Number 0 is a bullet. */
void prose_list_item(prose *self, unsigned level, unsigned number);
void prose_new_page(prose *self);
void prose_enter_aside(prose *self);
void prose_leave_aside(prose *self);

/* Delivers it, unless there is a fault, given or its own. Frees it, and returns the fault. */
const char *prose_finish(prose *self, input *in, const char *fault);
void prose_free(prose *self);
