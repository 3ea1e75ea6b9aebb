/* A response as text: its bytes, its words, and whether it is now prose, code or hidden. */
#pragma once

#include "units/words.h"
#include "vocabulary/vocabulary.h"

typedef enum { FM_BEFORE_REASONING, FM_IN_REASONING, FM_AFTER_REASONING } fm_reasoning;

/* The state before a position's token. */
typedef struct {
  uint32_t spelled_length, text_length, word_count;
  fm_word_reader words;
  uint8_t reasoning;
  bool was_hidden; /* The token before belongs to the reasoning. */
  uint8_t said;    /* Visible bytes that are not white space, up to 2. */
  bool is_data;    /* It starts as JSON does. */
  uint8_t tool;    /* 0, or one more than the open call's place in fm_tool_markers. */
  char fence;      /* 0, or what the open fence is made of. */
  uint8_t fence_length;
  char run; /* The last bytes, if they could make a fence, and their number. */
  uint8_t run_length;
  bool mid_line, run_opens_line, in_ticks;
} fm_page;

typedef struct {
  const flipmark_vocabulary *vocabulary; /* May be NULL. */
  bool is_kept;                          /* If not, every position shares the first page. */
  bool reads_words, reads_layout;
  size_t count;
  fm_buffer pages;   /* One more than there are tokens. */
  fm_buffer spelled; /* The prompt's last bytes, then every token's. */
  fm_buffer text;    /* Without the controls. */
  fm_buffer word_ids;
} fm_transcript;

/* `before` is the end of the prompt, which may have opened the reasoning. */
flipmark_status fm_transcript_start(fm_transcript *transcript, const char *before, size_t length);
/* On failure it is as it was. */
flipmark_status fm_transcript_push(fm_transcript *transcript, flipmark_token token);
void fm_transcript_cut(fm_transcript *transcript, size_t count);

static inline fm_page *fm_page_at(const fm_transcript *transcript, size_t position) {
  return (fm_page *)transcript->pages.data + (transcript->is_kept ? position : 0);
}
static inline fm_page *fm_page_now(const fm_transcript *transcript) {
  return fm_page_at(transcript, transcript->count);
}
/* Known only if it reads the layout. */
static inline bool fm_page_is_prose(const fm_page *page) {
  return page->reasoning != FM_IN_REASONING && !page->is_data && !page->tool && !page->fence &&
         !page->in_ticks && !page->run_length;
}
