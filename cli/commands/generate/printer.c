#include "printer.h"
#include "allocate.h"
#include "command.h"
#include "output.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static const char *advice_for(const flipmark_key *key) {
  if (flipmark_key_describe(key)->signs)
    return "A whole signature takes about 1,500 tokens at temperature 1. Sign a shorter answer "
           "with 'flipmark tag'.";
  return "A mark needs choices: ask for a longer or more open answer, raise --temperature, or "
         "use --ensure.";
}

static double seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

printer printer_start(const job_settings *settings, answer *answers, size_t count) {
  double now = seconds();
  return (printer){settings, answers, count, .started = now, .last_progress = now};
}

static void hide_progress(printer *self) {
  if (self->progress_showing) fputs("\r\033[K", stderr);
  self->progress_showing = false;
}

static void show_progress(printer *self, size_t finished, size_t tokens) {
  bool terminal = isatty(STDERR_FILENO);
  double now = seconds();
  if (now - self->last_progress < (terminal ? 0.2 : 10)) return;
  self->last_progress = now;
  hide_progress(self);
  fprintf(stderr, "%zu of %zu answers, %zu tokens, %.0f a second%s", finished, self->count, tokens,
          (double)tokens / (now - self->started), terminal ? "" : "\n");
  self->progress_showing = terminal;
}

static void stream_text(printer *self, const answer *current) {
  size_t length = current->length - self->streamed;
  if (length == 0) return;
  /* A file or a pipe gets the very bytes that carry the mark. */
  if (isatty(STDOUT_FILENO)) {
    print_inert(stdout, current->text + self->streamed, length);
  } else {
    fwrite(current->text + self->streamed, 1, length, stdout);
  }
  self->streamed = current->length;
}

static void add_mark_fields(json_t *object, const job_settings *settings, const answer *finished) {
  const flipmark_key_info *key = settings->key ? flipmark_key_describe(settings->key) : NULL;
  const flipmark_receipt *receipt = &finished->receipt;
  int32_t payload = settings->sampler.payload;
  json_t *judged =
      key ? json_pack("{sssIsIsIsf}", "verdict", flipmark_verdict_name(receipt->verdict), "tokens",
                      (json_int_t)receipt->tokens, "marked", (json_int_t)receipt->marked, "scored",
                      (json_int_t)receipt->scored, "log10_p", round(100 * receipt->log10_p) / 100)
          : json_null();
  if (settings->sampler.ensure)
    json_object_update_new(
        judged, must_have(json_pack("{sIsf}", "moved", (json_int_t)receipt->moved, "nats_given_up",
                                    round(100 * receipt->nats_given_up) / 100)));
  if (key && key->signs)
    json_object_update_new(
        judged, must_have(json_pack("{sIsf}", "signatures", (json_int_t)receipt->signatures,
                                    "signature_sent", floor(100 * receipt->signature_sent) / 100)));
  json_object_update_new(
      object,
      must_have(json_pack("{ss?ss?soso}", "key", key ? key->id : NULL, "scheme",
                          key ? key->scheme : NULL, "payload",
                          payload < 0 ? json_null() : json_integer(payload), "receipt", judged)));
}

static void print_json(const job_settings *settings, const answer *finished) {
  const document_item *prompt = &finished->prompt;
  json_t *object = must_have(
      prompt->message
          ? json_pack("{ssss}", "source", prompt->source, "error", prompt->message)
          : json_pack("{ssss%ss%ss}", "source", prompt->source, "prompt", prompt->text,
                      prompt->length, "text", finished->length ? finished->text : "",
                      finished->length, "finish", finished->cut_short ? "length" : "end"));
  if (!prompt->message) add_mark_fields(object, settings, finished);
  if (!prompt->message && settings->with_ids) {
    json_t *ids = must_have(json_array());
    for (size_t i = 0; i < finished->tokens.count; i++)
      json_array_append_new(ids, json_integer(finished->tokens.ids[i]));
    json_object_set_new(object, "ids", ids);
  }
  /* JSON escapes the C0 controls only, and a terminal also obeys the C1 ones. */
  json_dumpf(object, stdout,
             JSON_REAL_PRECISION(12) | (isatty(STDOUT_FILENO) ? JSON_ENSURE_ASCII : 0));
  json_decref(object);
}

static void print_receipt(const job_settings *settings, const answer *finished) {
  const flipmark_receipt *receipt = &finished->receipt;
  if (finished->cut_short)
    fprintf(stderr, "The answer stops at the limit of %zu tokens (-n).\n", settings->max_tokens);
  if (!settings->key) {
    fprintf(stderr, "Unmarked, as asked: %zu tokens.\n", finished->tokens.count);
    return;
  }
  const flipmark_key_info *key = flipmark_key_describe(settings->key);
  bool detectable = receipt->verdict == FLIPMARK_MARKED;
  fprintf(stderr, "%s with key %s (%s): %zu of %zu tokens marked, log10 p = %.2f.\n",
          detectable ? "Detectable" : "NOT DETECTABLE", key->id, key->scheme, receipt->marked,
          receipt->tokens, receipt->log10_p);
  if (key->signs)
    fprintf(stderr, "Whole signatures: %zu. Of the next, %.0f%% was sent.\n", receipt->signatures,
            floor(100 * receipt->signature_sent));
  if (receipt->tokens < finished->tokens.count)
    fprintf(stderr, "That leaves out %zu hidden tokens, such as reasoning.\n",
            finished->tokens.count - receipt->tokens);
  if (settings->sampler.ensure)
    fprintf(stderr, "To ensure the mark, %zu tokens were moved and %.1f nats given up.\n",
            receipt->moved, receipt->nats_given_up);
  if (!detectable) fprintf(stderr, "%s\n", advice_for(settings->key));
}

static void print_finished(printer *self, const answer *finished) {
  const char *error = finished->prompt.message;
  hide_progress(self);
  if (self->settings->json) print_json(self->settings, finished);
  if (self->settings->json || self->streamed || !error) putchar('\n');
  fflush(stdout);
  if (error) {
    fail("%s: %s", finished->prompt.source, error);
  } else if (!self->settings->many) {
    print_receipt(self->settings, finished);
  }
  self->failed += error != NULL;
  self->detectable += !error && finished->receipt.verdict == FLIPMARK_MARKED;
}

bool printer_update(printer *self, size_t finished, size_t tokens) {
  for (; self->printed < self->count; self->printed++) {
    answer *current = &self->answers[self->printed];
    if (!self->settings->json) stream_text(self, current);
    if (!current->done) break;
    print_finished(self, current);
    answer_release(current);
  }
  if (self->settings->many) show_progress(self, finished, tokens);
  return fflush(stdout) == 0 && !ferror(stdout);
}

static void print_summary(const printer *self, size_t answered, size_t tokens) {
  const flipmark_key *key = self->settings->key;
  fprintf(stderr, "Answered %zu of %zu prompts%s: %zu tokens, %.0f a second.\n", answered,
          self->count, key ? "" : ", unmarked as asked", tokens,
          (double)tokens / (seconds() - self->started));
  if (self->detectable)
    fprintf(stderr, "Detectable with key %s: %zu.\n", flipmark_key_describe(key)->id,
            self->detectable);
  if (key && answered > self->detectable)
    fprintf(stderr, "NOT DETECTABLE: %zu. %s\n", answered - self->detectable, advice_for(key));
  if (self->failed) fprintf(stderr, "Failed, for the reasons above: %zu.\n", self->failed);
}

int printer_end(printer *self, size_t tokens) {
  hide_progress(self);
  size_t answered = self->printed - self->failed;
  if (self->settings->many && self->printed) print_summary(self, answered, tokens);
  return answered == self->count ? EXIT_SUCCESS : EXIT_ERROR;
}
