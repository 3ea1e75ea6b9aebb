#include "common.h"
#include "input.h"

#include <stdarg.h>
#include <stdio.h>

/* A corpus of any size passes, since real text packs less than a hundredfold. */
enum { MOST_RATIO = 1000, MOST_MEMBERS = 1000000, MOST_UPLOADED_MEMBERS = 10000 };

bool reading_can_afford(reading *job, uint64_t bytes) {
  const input *file = job->outermost;
  uint64_t packed = file->size ? file->size : file->raw.bytes_read;
  bool is_upload = job->options->is_upload;
  uint64_t limit = is_upload ? MEBIBYTES(256) : ((uint64_t)4 << 30) + MOST_RATIO * packed;
  if (!job->past_limit && (bytes > limit || job->unpacked > limit - bytes))
    job->past_limit = is_upload ? "an upload may unpack to at most 256 MiB; send it in parts"
                                : "a file may unpack to at most 4 GiB and 1,000 times its size; if "
                                  "you trust it, unpack it first";
  return !job->past_limit;
}

bool reading_spend(reading *job, uint64_t bytes) {
  bool affordable = reading_can_afford(job, bytes);
  job->unpacked += bytes;
  return affordable;
}

bool reading_count_member(reading *job) {
  bool is_upload = job->options->is_upload;
  if (++job->members > (is_upload ? MOST_UPLOADED_MEMBERS : MOST_MEMBERS) && !job->past_limit)
    job->past_limit = is_upload ? "an upload may hold at most 10,000 members; send it in parts"
                                : "a file may hold at most 1,000,000 members; split it";
  return !job->past_limit;
}

void document_item_free(document_item *item) {
  free(item->source);
  free(item->text);
  free(item->ids);
  free(item->message);
  free(item->prompt);
  free(item->page_starts);
  free(item->markups);
}

void deliver(input *in, const char *place, document_item item) {
  reading *job = in->job;
  byte_buffer source = {0};
  buffer_add_string(&source, in->source);
  buffer_add_printable(&source, place);
  item.source = source.bytes;
  if (source.failed || !(item.text || item.ids || item.message))
    job->stopped = job->out_of_memory = true;
  if (job->stopped) {
    document_item_free(&item);
    return;
  }
  /* One error tells of a limit, however many containers it ends. */
  job->stopped = job->past_limit && item.kind == ITEM_ERROR;
  job->delivered++;
  item.bytes_read = job->outermost->raw.bytes_read;
  job->take(job->taker, &item);
}

void deliver_text(input *in, const char *place, const char *text, size_t length, const char *prompt,
                  size_t prompt_length) {
  document_item item = {.kind = ITEM_TEXT, .length = length};
  if (!prompt_length || (item.prompt = text_copy(prompt, prompt_length)))
    item.text = text_copy(text, length);
  deliver(in, place, item);
}

void deliver_whole(input *in, const char *place, document_item item) {
  if (item.text && holds_secret(item.text)) {
    document_item_free(&item);
    deliver_error(in, place,
                  "it holds a key's secret, so it is not read as text; give keys with -k");
    return;
  }
  item.named = !in->is_listed;
  deliver(in, place, item);
}

__attribute__((format(printf, 4, 0))) static void
deliver_message(input *in, const char *place, item_kind kind, const char *form, va_list values) {
  char written[1024];
  vsnprintf(written, sizeof written, form, values);
  byte_buffer message = {0};
  buffer_add_printable(&message, written);
  deliver(in, place, (document_item){.kind = kind, .message = message.bytes});
}

bool deliver_error(input *in, const char *place, const char *form, ...) {
  va_list values;
  va_start(values, form);
  deliver_message(in, place, ITEM_ERROR, form, values);
  va_end(values);
  return false;
}

bool deliver_skip(input *in, const char *place, const char *form, ...) {
  va_list values;
  va_start(values, form);
  deliver_message(in, place, ITEM_SKIPPED, form, values);
  va_end(values);
  return false;
}

bool deliver_fault(input *in, const char *fault) {
  return fault && deliver_error(in, "", "%s", fault);
}

bool deliver_missing(input *in, const char *parser) {
  return deliver_error(in, "", "it needs a reader of %s, which this flipmark lacks; %s", parser,
                       in->job->parsers->advice(parser));
}

bool deliver_unread_rows(input *in) {
  return in->stream->problem &&
         deliver_error(in, place_of_line(in->lines + 1).text,
                       "the file was not read from here on: %s", in->stream->problem);
}

line_place place_of_line(size_t line) {
  line_place place;
  snprintf(place.text, sizeof place.text, ":%zu", line);
  return place;
}
