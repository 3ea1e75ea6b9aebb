#include "prose.h"

#include <stdio.h>

enum { MOST_MARKUPS = 1 << 20, MOST_LEVELS = 6 };

static bool is_blank(char byte) { return byte == ' ' || (byte >= '\t' && byte <= '\r'); }

static void add_markup(prose *self, size_t offset, const char *text) {
  flipmark_markup added = {.offset = (uint32_t)offset};
  memcpy(added.text, text, strlen(text));
  if (self->markups.length < MOST_MARKUPS * sizeof added)
    buffer_add(&self->markups, &added, sizeof added);
}

/* Markdown's marks hug their words, so a style closes before a space and opens after one. */
static void change_style(prose *self, unsigned style, size_t word_start) {
  static const char *const marks[] = {"", "**", "*", "***", "`", "`", "`", "`"};
  if (style == self->open_style) return;
  if (self->open_style) add_markup(self, self->last_word_end, marks[self->open_style]);
  if (style) add_markup(self, word_start, marks[style]);
  self->open_style = style;
}

static void write_gap(prose_flow *flow) {
  byte_buffer *text = &flow->text;
  size_t end = text->length;
  if (flow->pending >= GAP_LINE) {
    while (end && is_blank(text->bytes[end - 1])) end--;
    buffer_cut(text, end);
    if (end) buffer_add(text, "\n\n", flow->pending == GAP_LINE ? 1 : 2);
  } else if (flow->pending && end && !is_blank(text->bytes[end - 1])) {
    buffer_add(text, " ", 1);
  }
  flow->pending = NO_GAP;
}

static void start_pages(prose *self, size_t offset) {
  for (; self->pending_pages; self->pending_pages--)
    buffer_add(&self->page_starts, &(uint32_t){(uint32_t)offset}, sizeof(uint32_t));
}

static void note_body_words(prose *self, size_t start, size_t end) {
  start_pages(self, start);
  if (*self->prefix.text) {
    change_style(self, 0, start);
    add_markup(self, start, self->prefix.text);
    *self->prefix.text = '\0';
  }
  change_style(self, self->in_heading ? self->style & STYLE_CODE : self->style, start);
  self->last_word_end = end;
}

void prose_add(prose *self, const char *text, size_t length) {
  if (self->body.text.length + self->notes.text.length + length > MOST_TEXT)
    self->fault = PACKED_TEXT_TOO_LONG;
  if (self->fault || !length) return;
  prose_flow *flow = self->asides ? &self->notes : &self->body;
  size_t start = 0, end = length;
  while (start < end && is_blank(text[start])) start++;
  while (start < end && is_blank(text[end - 1])) end--;
  if (start == end && !flow->text.length) return;
  write_gap(flow);
  size_t offset = flow->text.length;
  if (start < end && !self->asides) note_body_words(self, offset + start, offset + end);
  buffer_add(&flow->text, text, length);
}

void prose_add_collapsed(prose *self, const char *text, size_t length) {
  for (size_t at = 0, end; at < length; at = end) {
    end = at + 1;
    if (is_blank(text[at])) {
      prose_gap(self, GAP_SPACE);
      continue;
    }
    while (end < length && (!is_blank(text[end]) ||
                            (text[end] == ' ' && end + 1 < length && !is_blank(text[end + 1]))))
      end++;
    prose_add(self, text + at, end - at);
  }
}

void prose_gap(prose *self, gap kind) {
  prose_flow *flow = self->asides ? &self->notes : &self->body;
  if (kind > flow->pending) flow->pending = kind;
  if (kind < GAP_LINE || self->asides) return;
  change_style(self, 0, 0);
  /* An item's marker waits for its text, but an empty heading marks nothing. */
  if (self->in_heading) *self->prefix.text = '\0';
  self->in_heading = false;
}

void prose_heading(prose *self, unsigned level) {
  if (self->asides || !level) return;
  snprintf(self->prefix.text, sizeof self->prefix.text, "%.*s ", (int)least(level, MOST_LEVELS),
           "######");
  self->in_heading = true;
}

void prose_list_item(prose *self, unsigned level, unsigned number) {
  if (self->asides || !level) return;
  int indent = 3 * (int)(least(level, MOST_LEVELS) - 1);
  char *text = self->prefix.text;
  if (number)
    snprintf(text, sizeof self->prefix.text, "%*s%u. ", indent, "", number % 1000000);
  else
    snprintf(text, sizeof self->prefix.text, "%*s- ", indent, "");
}

void prose_new_page(prose *self) { self->pending_pages++; }

void prose_enter_aside(prose *self) {
  self->asides++;
  self->notes.pending = GAP_PARAGRAPH;
}

void prose_leave_aside(prose *self) { self->asides -= self->asides > 0; }

static const char *join_flows(prose *self) {
  byte_buffer *text = &self->body.text;
  change_style(self, 0, 0);
  if (!text->failed) buffer_cut(text, self->last_word_end);
  start_pages(self, text->length);
  if (self->notes.text.length && text->length) buffer_add(text, "\n\n", 2);
  buffer_add(text, self->notes.text.bytes, self->notes.text.length);
  if (text->failed || self->notes.text.failed || self->markups.failed || self->page_starts.failed)
    return NO_MEMORY;
  if (!text->length) return NO_TEXT;
  return is_utf8(text->bytes, text->length) ? NULL : DAMAGED_FILE;
}

const char *prose_finish(prose *self, input *in, const char *fault) {
  if (self->fault) fault = self->fault;
  if (!fault) fault = join_flows(self);
  if (!fault) {
    deliver_whole(in, "",
                  (document_item){.kind = ITEM_TEXT,
                                  .text = self->body.text.bytes,
                                  .length = self->body.text.length,
                                  .page_starts = (uint32_t *)self->page_starts.bytes,
                                  .page_count = self->page_starts.length / sizeof(uint32_t),
                                  .markups = (flipmark_markup *)self->markups.bytes,
                                  .markup_count = self->markups.length / sizeof(flipmark_markup)});
    self->body.text = self->page_starts = self->markups = (byte_buffer){0};
  }
  prose_free(self);
  return fault;
}

void prose_free(prose *self) {
  buffer_free(&self->body.text);
  buffer_free(&self->notes.text);
  buffer_free(&self->markups);
  buffer_free(&self->page_starts);
}
