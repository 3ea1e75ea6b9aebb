/* Checks all that `generate` was given, cheapest first, before the model writes a word. */
#include "generate.h"
#include "allocate.h"
#include "documents/content.h"
#include "job.h"
#include "marking.h"
#include "model/chat.h"
#include "output.h"

#include <stdlib.h>
#include <string.h>

/* The most sequences that llama.cpp takes. */
enum { MOST_PARALLEL = 256 };

static bool check_combination(const arguments *given) {
  bool many = argument(given, "prompts"), from_file = many;
  if (given->operand_count == 1) from_file |= strcmp(given->operands[0], "-") == 0;
  const char *problem = NULL;
  if (!argument(given, "key") == !argument(given, "unmarked"))
    problem = "give either -k KEY to mark the text, or --unmarked RULE";
  else if (!argument(given, "model"))
    problem = "name a GGUF model with -m";
  else if (given->operand_count != (many ? 0 : 1))
    problem = "give one prompt, in quotes, or --prompts FILE";
  else if (argument(given, "raw") && argument(given, "system"))
    problem = "--system needs the chat template, which --raw turns off";
  else if (argument(given, "field") && !many)
    problem = "--field goes with --prompts";
  else if (argument(given, "encoding") && !from_file)
    problem = "--encoding goes with --prompts, or with a prompt on standard input";
  else if (argument(given, "ids") && !many && !argument(given, "json"))
    problem = "--ids goes with --json or --prompts";
  if (problem) fail("%s; see 'flipmark generate --help'", problem);
  return !problem;
}

static bool read_rule(const char *name, flipmark_rule *rule) {
  if (!name) return true;
  if (strcmp(name, "pf") == 0) *rule = FLIPMARK_RULE_PF;
  if (strcmp(name, "softmax") == 0) *rule = FLIPMARK_RULE_SOFTMAX;
  if (*rule == FLIPMARK_RULE_DEFAULT) fail("--unmarked takes 'pf' or 'softmax', not '%s'", name);
  return *rule != FLIPMARK_RULE_DEFAULT;
}

static bool read_settings(const arguments *given, job_settings *settings) {
  flipmark_sampler_options sampler = FLIPMARK_SAMPLER_DEFAULTS;
  sampler.temperature = 0.8;
  sampler.seeded = argument(given, "seed");
  uint64_t top_k = 0, max_tokens = 256, parallel = 0, threads = 0;
  if (!argument_real(given, "temperature", 0, 100, &sampler.temperature) ||
      !argument_integer(given, "top-k", 0, FLIPMARK_TOKEN_LIMIT, &top_k) ||
      !argument_real(given, "top-p", 0, 1, &sampler.top_p) ||
      !argument_real(given, "min-p", 0, 1, &sampler.min_p) ||
      !argument_integer(given, "seed", 0, UINT64_MAX, &sampler.seed) ||
      !argument_integer(given, "max-tokens", 1, FLIPMARK_TEXT_LIMIT, &max_tokens) ||
      !argument_integer(given, "parallel", 1, MOST_PARALLEL, &parallel) ||
      !argument_integer(given, "threads", 1, GGML_MAX_N_THREADS, &threads) ||
      !read_rule(argument(given, "unmarked"), &sampler.rule))
    return false;
  sampler.top_k = (uint32_t)top_k;
  *settings = (job_settings){.sampler = sampler,
                             .reasoning_end = argument(given, "reasoning-end"),
                             .max_tokens = max_tokens,
                             .parallel = parallel,
                             .threads = (unsigned)threads,
                             .many = argument(given, "prompts"),
                             .json = argument(given, "json") || argument(given, "prompts"),
                             .with_ids = argument(given, "ids")};
  return marking_prepare(given, &settings->sampler, &settings->key);
}

typedef struct {
  answer *answers;
  size_t count, capacity;
} answer_list;

static void add_prompt(answer_list *list, document_item prompt) {
  if (prompt.ids) prompt.message = formatted("a prompt must be text, not token ids");
  if (prompt.text && strspn(prompt.text, " \t\r\n") == prompt.length)
    prompt.message = formatted("it is empty, so there is nothing to answer");
  list->answers = make_room(list->answers, &list->capacity, list->count + 1, sizeof(answer));
  list->answers[list->count++] = (answer){.prompt = prompt, .done = prompt.message != NULL};
}

static bool check_utf8(const char *text, const char *name) {
  bool valid = !text || is_utf8(text, strlen(text));
  if (!valid) fail("%s is not UTF-8; convert it with iconv", name);
  return valid;
}

static bool read_prompts(const arguments *given, answer_list *list) {
  const char *path = argument(given, "prompts"), *field = argument(given, "field");
  document_options options = {.format = path ? NULL : "text",
                              .field = field ? field : "prompt",
                              .encoding = argument(given, "encoding")};
  if (!path) path = given->operands[0];
  if (options.format && strcmp(path, "-") != 0) {
    add_prompt(list, (document_item){.source = formatted("the prompt"),
                                     .text = formatted("%s", path),
                                     .length = strlen(path)});
    return check_utf8(path, "the prompt");
  }
  document_reader *reader;
  if (documents_open(&path, 1, &options, &reader)) return !fail("%s", flipmark_last_error());
  for (document_item prompt; documents_next(reader, &prompt);) {
    if (prompt.kind == ITEM_SKIPPED)
      document_item_free(&prompt);
    else
      add_prompt(list, prompt);
  }
  flipmark_status status = documents_status(reader);
  documents_close(reader);
  if (status) return !fail("%s", flipmark_last_error());
  if (!list->count) fail("%s holds no prompts", path);
  return list->count > 0;
}

/* With no frame, the prompt is taken as it is, special tokens included. */
static void encode_prompt(answer *pending, const model *source, const chat_frame *frame,
                          size_t max_tokens) {
  document_item *prompt = &pending->prompt;
  if (frame) {
    pending->prompt_tokens = chat_encode(frame, source, prompt->text, prompt->length);
  } else {
    model_encode(source, prompt->text, prompt->length, ENCODE_ADD_START | ENCODE_READ_SPECIAL,
                 &pending->prompt_tokens);
  }
  size_t count = pending->prompt_tokens.count, limit = (size_t)llama_model_n_ctx_train(source);
  if (count == 0)
    prompt->message = formatted("the model has no tokens for it");
  else if (count + max_tokens > limit)
    prompt->message =
        formatted("its %zu tokens and an answer of %zu pass the model's limit of %zu; "
                  "shorten it, or lower -n",
                  count, max_tokens, limit);
  pending->done = prompt->message != NULL;
}

static int answer_prompts(const arguments *given, const job_settings *settings, answer_list *list) {
  model *source = model_open(argument(given, "model"));
  if (!source) return EXIT_ERROR;
  int status = EXIT_ERROR;
  chat_frame frame = {0};
  bool raw = argument(given, "raw");
  if (raw || chat_frame_init(&frame, source, argument(given, "system"))) {
    for (size_t i = 0; i < list->count; i++)
      if (!list->answers[i].done)
        encode_prompt(&list->answers[i], source, raw ? NULL : &frame, settings->max_tokens);
    status = job_run(source, settings, list->answers, list->count);
  }
  free(frame.before);
  model_close(source);
  return status;
}

int generate_run(const arguments *given) {
  job_settings settings = {0};
  answer_list list = {0};
  int status = EXIT_ERROR;
  if (check_combination(given) && read_settings(given, &settings) &&
      check_utf8(argument(given, "system"), "--system") && read_prompts(given, &list))
    status = answer_prompts(given, &settings, &list);
  for (size_t i = 0; i < list.count; i++) answer_release(&list.answers[i]);
  free(list.answers);
  flipmark_key_free(settings.key);
  return status;
}
