#include "model_reader.h"
#include "allocate.h"
#include "chat.h"
#include "documents/content.h"
#include "output.h"

#include <flipmark_llama.h>
#include <stdlib.h>
#include <string.h>

/* Earlier text tells a model little more, and attention grows dearer with it. The batch bounds the
 * rows of logits that llama.cpp holds. */
enum { MOST_WINDOW = 1024, MOST_PROMPT = 3072, ROWS_A_RUN = 128 };

struct model_reader {
  model *source;
  decoder *reader;
  chat_frame frame; /* Empty for a raw model. */
  size_t window, prompt_room;
  const char *usual_prompt, *prompt;
  token_list
      opening; /* What the decoder keeps between texts: the prompt, but for its last token. */
  token_list encoded;
  flipmark_vocabulary *spellings;
};

model_reader *model_reader_open(const model_reader_options *options) {
  if (options->prompt && !is_utf8(options->prompt, strlen(options->prompt))) {
    fail("--prompt is not UTF-8; convert it with iconv");
    return NULL;
  }
  model_reader *self = must_have(calloc(1, sizeof *self));
  if (!(self->source = model_open(options->path))) {
    free(self);
    return NULL;
  }
  bool chats = !options->raw && llama_model_chat_template(self->source, NULL);
  self->usual_prompt = options->prompt ? options->prompt : chats ? FLIPMARK_NEUTRAL_PROMPT : "";
  size_t context = (size_t)llama_model_n_ctx_train(self->source);
  self->window = context / 2 < MOST_WINDOW ? context / 2 : MOST_WINDOW;
  self->prompt_room = context - self->window < MOST_PROMPT ? context - self->window : MOST_PROMPT;
  const char *error =
      flipmark_llama_vocabulary(llama_model_get_vocab(self->source), NULL, "", &self->spellings);
  if (error) fail("%s", error);
  if (!error && (!chats || chat_frame_init(&self->frame, self->source, NULL)))
    self->reader = decoder_new(self->source, 1, self->window + self->prompt_room, options->threads,
                               FOR_READING);
  if (self->reader) return self;
  model_reader_close(self);
  return NULL;
}

void model_reader_set_prompt(model_reader *self, const char *prompt) { self->prompt = prompt; }

/* Of a prompt that is too long, the model gets its first token and its end. */
static token_list encode_prompt(const model_reader *self) {
  const char *prompt = self->prompt && *self->prompt ? self->prompt : self->usual_prompt;
  token_list tokens = {0};
  if (self->frame.before) {
    tokens = chat_encode(&self->frame, self->source, prompt, strlen(prompt));
  } else {
    model_encode(self->source, prompt, strlen(prompt), ENCODE_ADD_START | ENCODE_READ_SPECIAL,
                 &tokens);
  }
  if (tokens.count > self->prompt_room) {
    size_t kept = self->prompt_room - 1;
    memmove(tokens.ids + 1, tokens.ids + tokens.count - kept, kept * sizeof *tokens.ids);
    tokens.count = self->prompt_room;
  }
  return tokens;
}

static size_t vocabulary_of(const model_reader *self) {
  return (size_t)llama_vocab_n_tokens(llama_model_get_vocab(self->source));
}

/* Rows from `wanted` on go to the reading. */
static bool run_rows(model_reader *self, const llama_token *ids, size_t count, size_t wanted,
                     flipmark_reading *reading) {
  bool going = true;
  for (size_t start = 0, end; going && start < count; start = end) {
    end = start + ROWS_A_RUN < count ? start + ROWS_A_RUN : count;
    for (size_t i = start; i < end; i++) decoder_add(self->reader, 0, ids[i], i >= wanted);
    going = decoder_run(self->reader);
    for (size_t i = start > wanted ? start : wanted; going && i < end; i++) {
      flipmark_logits logits = {.size = sizeof logits,
                                .values = decoder_logits(self->reader, i - start),
                                .count = vocabulary_of(self)};
      going = flipmark_reading_add(reading, &logits) == FLIPMARK_OK;
    }
  }
  return going;
}

/* An opening always runs in batches of its own, so no result hangs on the text that came before. */
static bool go_back_to(model_reader *self, const llama_token *opening, size_t count) {
  token_list *held = &self->opening;
  bool is_held =
      count && count == held->count && !memcmp(opening, held->ids, count * sizeof *opening);
  if (decoder_keep(self->reader, 0, is_held ? count : 0)) return true;
  held->count = 0;
  if (!run_rows(self, opening, count, count, NULL)) return false;
  held->ids = make_room(held->ids, &held->capacity, count + 1, sizeof *opening);
  memcpy(held->ids, opening, count * sizeof *opening);
  held->count = count;
  return true;
}

static const char *read_window(void *opaque, const flipmark_token *ids, size_t count, size_t first,
                               flipmark_reading *reading) {
  model_reader *self = opaque;
  token_list input = encode_prompt(self);
  size_t opening = input.count ? input.count - 1 : 0, lead = input.count - opening;
  input.ids = make_room(input.ids, &input.capacity, input.count + count, sizeof *ids);
  memcpy(input.ids + input.count, ids, count * sizeof *ids);
  /* A row predicts the token after its own. */
  bool has_run = go_back_to(self, input.ids, opening) &&
                 run_rows(self, input.ids + opening, lead + count - 1, lead + first - 1, reading);
  free(input.ids);
  return has_run ? NULL : "llama.cpp could not run it";
}

static const char *encode_text(void *opaque, const char *text, size_t length, bool with_ends,
                               flipmark_tokens *out) {
  model_reader *self = opaque;
  (void)with_ends;
  self->encoded.count = 0;
  model_encode(self->source, text, length, 0, &self->encoded);
  *out = (flipmark_tokens){.ids = self->encoded.ids, .count = self->encoded.count};
  return NULL;
}

flipmark_status model_reader_attach(model_reader *self, flipmark_detector *detector) {
  flipmark_tokenizer own = {sizeof own, self, encode_text};
  flipmark_model callback = {.size = sizeof callback,
                             .self = self,
                             .tokenizer = &own,
                             .vocabulary = (uint32_t)vocabulary_of(self),
                             .window = (uint32_t)self->window,
                             .read = read_window,
                             .spellings = self->spellings};
  return flipmark_detector_set_model(detector, &callback);
}

void model_reader_close(model_reader *self) {
  if (!self) return;
  decoder_free(self->reader);
  model_close(self->source);
  free(self->frame.before);
  free(self->opening.ids);
  free(self->encoded.ids);
  flipmark_vocabulary_free(self->spellings);
  free(self);
}
