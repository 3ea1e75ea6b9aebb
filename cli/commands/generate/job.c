/* Decodes many sequences in one batch. When one ends, the next prompt takes its place. */
#include "allocate.h"
#include "command.h"
#include "output.h"
#include "printer.h"

#include <flipmark_llama.h>
#include <stdlib.h>

/* More sequences gain little, and the cache costs memory for every token. */
enum { DEFAULT_PARALLEL = 32, DEFAULT_CACHED_TOKENS = 16384 };

typedef struct {
  answer *answer; /* NULL while it is idle. */
  struct llama_sampler *chain;
  size_t prompt_read; /* While it is idle, what it keeps of the prompts' opening. */
  bool has_logits;
  size_t row_index;
} sequence;

typedef struct {
  const job_settings *settings;
  const struct llama_vocab *vocab;
  flipmark_vocabulary *vocabulary;
  decoder *decoder;
  sequence *sequences;
  size_t sequence_count;
  size_t opening; /* Tokens that all prompts start with, such as a system message. */
  llama_token_data *candidates;
  answer *answers;
  size_t count, started, finished, tokens;
} job;

static void end_sequence(job *self, size_t index) {
  sequence *ending = &self->sequences[index];
  answer *result = ending->answer;
  result->receipt.size = sizeof result->receipt;
  const char *error = flipmark_llama_receipt(ending->chain, &result->receipt);
  if (error) result->prompt.message = formatted("the answer broke off: %s", error);
  answer_finish(result);
  self->finished++;
  llama_sampler_free(ending->chain);
  *ending = (sequence){.prompt_read = decoder_keep(self->decoder, index, self->opening)};
}

static bool start_sequence(job *self, sequence *idle) {
  for (; self->started < self->count && self->answers[self->started].done; self->started++)
    self->finished++;
  if (self->started == self->count) return true;
  const job_settings *settings = self->settings;
  flipmark_sampler_options options = settings->sampler;
  options.seed += self->started;
  options.vocabulary = self->vocabulary;
  idle->answer = &self->answers[self->started++];
  idle->chain = llama_sampler_chain_init(llama_sampler_chain_default_params());
  const char *error = flipmark_llama_attach(idle->chain, self->vocab, settings->key, &options);
  if (error) fail("%s", error);
  for (size_t i = 0; !error && i < idle->prompt_read; i++)
    llama_sampler_accept(idle->chain, idle->answer->prompt_tokens.ids[i]);
  return !error;
}

/* Leaves `reserved` rows of the batch for the sequences that follow. */
static void queue_tokens(job *self, size_t index, size_t reserved) {
  sequence *active = &self->sequences[index];
  const token_list *prompt = &active->answer->prompt_tokens, *written = &active->answer->tokens;
  if (written->count)
    active->row_index = decoder_add(self->decoder, index, written->ids[written->count - 1], true);
  while (active->prompt_read < prompt->count && decoder_room(self->decoder) > reserved) {
    llama_token token = prompt->ids[active->prompt_read++];
    llama_sampler_accept(active->chain, token);
    active->has_logits = active->prompt_read == prompt->count;
    active->row_index = decoder_add(self->decoder, index, token, active->has_logits);
  }
}

static void draw_token(job *self, size_t index) {
  sequence *active = &self->sequences[index];
  const float *logits = decoder_logits(self->decoder, active->row_index);
  llama_token width = llama_vocab_n_tokens(self->vocab);
  for (llama_token id = 0; id < width; id++)
    self->candidates[id] = (llama_token_data){.id = id, .logit = logits[id]};
  llama_token_data_array list = {.data = self->candidates, .size = (size_t)width, .selected = -1};
  llama_sampler_apply(active->chain, &list);
  llama_token token = list.data[list.selected].id;
  llama_sampler_accept(active->chain, token);

  bool ended = llama_vocab_is_eog(self->vocab, token);
  if (!ended) answer_add_token(active->answer, self->vocab, token);
  self->tokens += !ended;
  active->answer->cut_short = active->answer->tokens.count == self->settings->max_tokens;
  if (ended || active->answer->cut_short) end_sequence(self, index);
}

/* llama.cpp runs the model once more for each gap in the numbers of a batch's sequences. So once no
 * prompt is left to fill them, the last sequences move into the idle places. */
static void close_gaps(job *self) {
  for (size_t i = self->sequence_count; i-- > 0;) {
    if (self->sequences[i].answer) continue;
    size_t last = --self->sequence_count;
    if (last == i) continue;
    decoder_copy(self->decoder, last, i);
    self->sequences[i] = self->sequences[last];
  }
}

static bool step(job *self) {
  for (size_t i = 0; i < self->sequence_count; i++)
    if (!self->sequences[i].answer && !start_sequence(self, &self->sequences[i])) return false;
  close_gaps(self);
  for (size_t i = 0; i < self->sequence_count; i++)
    queue_tokens(self, i, self->sequence_count - 1 - i);
  if (self->sequence_count && !decoder_run(self->decoder)) return false;
  for (size_t i = 0; i < self->sequence_count; i++)
    if (self->sequences[i].has_logits) draw_token(self, i);
  return true;
}

/* Each prompt keeps its last token, whose logits are needed. */
static token_list common_opening(const job *self) {
  token_list common = {0};
  for (size_t i = 0; i < self->count; i++) {
    if (self->answers[i].done) continue;
    const token_list *prompt = &self->answers[i].prompt_tokens;
    if (!common.ids) common = *prompt;
    size_t same = 0;
    while (same < common.count && same + 1 < prompt->count && common.ids[same] == prompt->ids[same])
      same++;
    common.count = same;
  }
  return common;
}

/* The model reads the opening once, and every sequence starts from it. */
static bool share_opening(job *self) {
  if (self->count < 2) return true;
  token_list common = common_opening(self);
  for (size_t i = 0; i < common.count; i++) {
    decoder_add(self->decoder, 0, common.ids[i], false);
    bool is_due = !decoder_room(self->decoder) || i + 1 == common.count;
    if (is_due && !decoder_run(self->decoder)) return false;
  }
  self->opening = common.count;
  for (size_t i = 0; self->opening && i < self->sequence_count; i++) {
    if (i) decoder_copy(self->decoder, 0, i);
    self->sequences[i].prompt_read = self->opening;
  }
  return true;
}

static decoder *size_decoder(job *self, model *source) {
  size_t longest = 0, wanted = self->settings->parallel, usable = 0;
  for (size_t i = 0; i < self->count; i++) {
    if (self->answers[i].done) continue;
    size_t length = self->answers[i].prompt_tokens.count + self->settings->max_tokens;
    if (length > longest) longest = length;
    usable++;
  }
  if (!usable) return NULL;
  if (!wanted)
    for (wanted = DEFAULT_PARALLEL; wanted > 1 && wanted * longest > DEFAULT_CACHED_TOKENS;)
      wanted--;
  self->sequence_count = wanted < usable ? wanted : usable;
  return decoder_new(source, self->sequence_count, longest, self->settings->threads, FOR_WRITING);
}

int job_run(model *source, const job_settings *settings, answer *answers, size_t count) {
  job self = {settings, llama_model_get_vocab(source), .answers = answers, .count = count};
  const char *error = flipmark_llama_vocabulary(self.vocab, llama_model_chat_template(source, NULL),
                                                settings->reasoning_end, &self.vocabulary);
  if (error) return fail("%s", error);
  self.decoder = size_decoder(&self, source);
  if (self.sequence_count && !self.decoder) {
    flipmark_vocabulary_free(self.vocabulary);
    return EXIT_ERROR;
  }
  self.sequences = must_have(calloc(self.sequence_count + 1, sizeof(sequence)));
  self.candidates =
      must_have(calloc((size_t)llama_vocab_n_tokens(self.vocab), sizeof(llama_token_data)));

  printer output = printer_start(settings, answers, count);
  bool going = share_opening(&self);
  while (printer_update(&output, self.finished, self.tokens) && output.printed < count && going)
    going = step(&self);

  for (size_t i = 0; i < self.sequence_count; i++) llama_sampler_free(self.sequences[i].chain);
  free(self.sequences);
  free(self.candidates);
  decoder_free(self.decoder);
  flipmark_vocabulary_free(self.vocabulary);
  return printer_end(&output, self.tokens);
}
