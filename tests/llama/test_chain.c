/* The sampler in real llama.cpp chains, with a real vocabulary and made-up logits. */
#include <flipmark_llama.h>
#include <limits.h>
#include <llama.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { WIDTH = 1000, FIRST_ID = 2000, LENGTH = 200 };

static const struct llama_vocab *vocab;

static void fill(llama_token_data *data, unsigned position) {
  unsigned short state[3] = {1, 2, (unsigned short)position};
  for (int i = 0; i < WIDTH; i++)
    data[i] = (llama_token_data){.id = FIRST_ID + i, .logit = (float)(2 * erand48(state))};
}

static llama_token pick(struct llama_sampler *chain, llama_token_data *data) {
  llama_token_data_array list = {.data = data, .size = WIDTH, .selected = -1};
  llama_sampler_apply(chain, &list);
  assert_true(list.selected >= 0 && (size_t)list.selected < list.size);
  return list.data[list.selected].id;
}

static void write_tokens(struct llama_sampler *chain, llama_token *ids, unsigned from,
                         unsigned to) {
  llama_token_data data[WIDTH];
  for (unsigned i = from; i < to; i++) {
    fill(data, i);
    llama_sampler_accept(chain, ids[i] = pick(chain, data));
  }
}

static void accept_text(struct llama_sampler *chain, const char *text) {
  llama_token ids[64];
  int count = llama_tokenize(vocab, text, (int)strlen(text), ids, 64, false, true);
  for (int i = 0; i < count; i++) llama_sampler_accept(chain, ids[i]);
}

/* A stored key, so that every run draws the same tokens. */
static flipmark_key *load_key(const char *name) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%s.key", KEYS_FOLDER, name);
  flipmark_key *key;
  assert_int_equal(flipmark_key_load(path, &key), FLIPMARK_OK);
  return key;
}

/* Takes llama.cpp's samplers, then NULL. */
static struct llama_sampler *chain_of(struct llama_sampler *step, ...) {
  struct llama_sampler *chain = llama_sampler_chain_init(llama_sampler_chain_default_params());
  va_list rest;
  va_start(rest, step);
  for (; step; step = va_arg(rest, struct llama_sampler *)) llama_sampler_chain_add(chain, step);
  va_end(rest);
  return chain;
}

static struct llama_sampler *marked(struct llama_sampler *chain, const flipmark_key *key) {
  flipmark_sampler_options options = FLIPMARK_SAMPLER_DEFAULTS;
  options.seeded = true;
  assert_null(flipmark_llama_attach(chain, vocab, key, &options));
  return chain;
}

static flipmark_receipt receipt_of(struct llama_sampler *chain) {
  flipmark_receipt receipt = {.size = sizeof receipt};
  assert_null(flipmark_llama_receipt(chain, &receipt));
  return receipt;
}

/* Writes a response, checks that a detector agrees with its receipt, and frees both arguments. */
static flipmark_receipt write_and_detect(struct llama_sampler *chain, flipmark_key *key) {
  llama_token ids[LENGTH];
  accept_text(chain, "A prompt is no part of the response.");
  write_tokens(chain, ids, 0, LENGTH);
  flipmark_receipt receipt = receipt_of(chain);
  flipmark_detector *detector;
  const flipmark_result *result;
  assert_int_equal(flipmark_detector_new(NULL, &detector), FLIPMARK_OK);
  assert_int_equal(flipmark_detector_add_key(detector, key, NULL), FLIPMARK_OK);
  assert_int_equal(flipmark_detect_ids(detector, ids, LENGTH, &result), FLIPMARK_OK);
  assert_int_equal(receipt.tokens, LENGTH);
  assert_true(receipt.log10_p == result->log10_p);
  flipmark_detector_free(detector);
  llama_sampler_free(chain);
  flipmark_key_free(key);
  return receipt;
}

static void every_scheme_marks_after_truncation(void **unused) {
  (void)unused;
  const char *schemes[] = {"pf", "gumbel-undetectable", "green-red", "unigram", "cgz"};
  for (size_t i = 0; i < sizeof schemes / sizeof *schemes; i++) {
    flipmark_key *key = load_key(schemes[i]);
    struct llama_sampler *chain =
        chain_of(llama_sampler_init_top_k(40), llama_sampler_init_temp(0.8F), NULL);
    assert_int_equal(write_and_detect(marked(chain, key), key).verdict, FLIPMARK_MARKED);
  }
}

static void green_lists_mark_greedy_chains(void **unused) {
  (void)unused;
  struct llama_sampler *steps[] = {llama_sampler_init_greedy(), llama_sampler_init_temp(0),
                                   llama_sampler_init_top_k(1)};
  for (size_t i = 0; i < sizeof steps / sizeof(void *); i++) {
    flipmark_key *key = load_key("green-red");
    flipmark_receipt receipt = write_and_detect(marked(chain_of(steps[i], NULL), key), key);
    assert_int_equal(receipt.verdict, FLIPMARK_MARKED);
    assert_true(receipt.marked > LENGTH / 2);
  }
}

static void the_race_owns_up_to_greedy_chains(void **unused) {
  (void)unused;
  flipmark_key *key = load_key("pf");
  struct llama_sampler *chain = chain_of(llama_sampler_init_greedy(), NULL);
  assert_non_null(strstr(flipmark_llama_attach(chain, vocab, key, NULL), "green-red"));
  assert_string_equal(llama_sampler_name(llama_sampler_chain_get(chain, 0)), "greedy");
  llama_sampler_free(chain);

  chain = marked(chain_of(llama_sampler_init_temp(0), NULL), key);
  assert_int_equal(write_and_detect(chain, key).marked, 0);
}

static void other_final_samplers_cannot_undo_the_mark(void **unused) {
  (void)unused;
  flipmark_key *key = load_key("pf");
  struct llama_sampler *chain = marked(chain_of(llama_sampler_init_dist(1), NULL), key);
  llama_sampler_chain_add(chain, llama_sampler_init_dist(2));
  assert_int_equal(write_and_detect(chain, key).verdict, FLIPMARK_MARKED);
}

static void a_reset_repeats_the_response(void **unused) {
  (void)unused;
  flipmark_key *key = load_key("green-red");
  struct llama_sampler *chain =
      marked(chain_of(llama_sampler_init_penalties(64, 2, 0, 0), NULL), key);
  llama_token first[LENGTH], second[LENGTH];
  write_tokens(chain, first, 0, LENGTH);
  llama_sampler_reset(chain);
  write_tokens(chain, second, 0, LENGTH);
  assert_memory_equal(first, second, sizeof first);
  llama_sampler_free(chain);
  flipmark_key_free(key);
}

static void a_clone_goes_on_as_its_original_does(void **unused) {
  (void)unused;
  flipmark_key *key = load_key("green-red");
  /* XTC has a state that llama.cpp clones whole. Its clone of the penalties forgets their counts.
   */
  struct llama_sampler *chain =
      marked(chain_of(llama_sampler_init_xtc(0.5F, 0.002F, 1, 7), NULL), key);
  llama_token first[LENGTH], second[LENGTH];
  write_tokens(chain, first, 0, 20);
  memcpy(second, first, 20 * sizeof *first);
  struct llama_sampler *copy = llama_sampler_clone(chain);
  write_tokens(chain, first, 20, LENGTH);
  llama_sampler_free(chain);
  write_tokens(copy, second, 20, LENGTH);
  assert_memory_equal(first, second, sizeof first);
  assert_int_equal(receipt_of(copy).tokens, LENGTH);
  llama_sampler_free(copy);
  flipmark_key_free(key);
}

static void asking_again_is_as_good_as_masking_first(void **unused) {
  (void)unused;
  flipmark_key *key = load_key("pf");
  struct llama_sampler *twice = marked(chain_of(NULL), key), *once = marked(chain_of(NULL), key);
  for (unsigned position = 0; position < 30; position++) {
    llama_token_data data[WIDTH], copy[WIDTH];
    fill(data, position);
    llama_token refused = pick(twice, data);
    fill(data, position);
    data[refused - FIRST_ID].logit = -INFINITY;
    memcpy(copy, data, sizeof data);
    llama_token token = pick(twice, data);
    assert_int_not_equal(token, refused);
    assert_int_equal(token, pick(once, copy));
    llama_sampler_accept(twice, token);
    llama_sampler_accept(once, token);
  }
  llama_sampler_free(twice);
  llama_sampler_free(once);
  flipmark_key_free(key);
}

static void a_failure_ends_the_text_until_a_reset(void **unused) {
  (void)unused;
  flipmark_key *key = load_key("pf");
  struct llama_sampler *chain = marked(chain_of(llama_sampler_init_dist(1), NULL), key);
  llama_token ids[LENGTH];
  write_tokens(chain, ids, 0, 50);
  llama_token_data data[WIDTH];
  fill(data, 0);
  data[7].logit = NAN;
  assert_int_equal(pick(chain, data), llama_vocab_eos(vocab));
  write_tokens(chain, ids, 0, 2);
  assert_int_equal(ids[1], llama_vocab_eos(vocab));
  flipmark_receipt receipt = {.size = sizeof receipt};
  assert_non_null(strstr(flipmark_llama_receipt(chain, &receipt), "NaN"));
  llama_sampler_reset(chain);
  assert_int_equal(write_and_detect(chain, key).verdict, FLIPMARK_MARKED);
}

static void an_end_token_closes_the_response(void **unused) {
  (void)unused;
  flipmark_key *key = load_key("pf");
  struct llama_sampler *chain = marked(chain_of(NULL), key);
  llama_token ids[LENGTH];
  write_tokens(chain, ids, 0, 50);
  accept_text(chain, "<|im_end|>\nThe next turn.");
  assert_int_equal(receipt_of(chain).tokens, 50);
  assert_int_equal(write_and_detect(chain, key).verdict, FLIPMARK_MARKED);
}

static void the_receipt_restarts_once_after_reasoning(void **unused) {
  (void)unused;
  flipmark_key *key = load_key("pf");
  struct llama_sampler *chain = marked(chain_of(NULL), key);
  assert_null(flipmark_llama_set_reasoning_end(chain, "Final answer:"));
  llama_token ids[LENGTH];
  write_tokens(chain, ids, 0, 100);
  accept_text(chain, " Final answer:");
  write_tokens(chain, ids, 100, 105);
  assert_int_equal(receipt_of(chain).tokens, 5);
  assert_int_equal(receipt_of(chain).verdict, FLIPMARK_TOO_SHORT);
  accept_text(chain, " Final answer:");
  assert_int_equal(receipt_of(chain).tokens, 8);
  llama_sampler_free(chain);
  flipmark_key_free(key);
}

static void short_calls_keep_the_mark(void **unused) {
  (void)unused;
  enum { CALL = 5 };
  flipmark_key *key = load_key("pf");
  llama_token ids[LENGTH];
  flipmark_receipt in_calls = {0};
  for (unsigned written = 0; written < LENGTH; written += CALL) {
    struct llama_sampler *chain = marked(chain_of(NULL), key);
    accept_text(chain, "A story in many calls:");
    for (unsigned i = 0; i < written; i++) llama_sampler_accept(chain, ids[i]);
    write_tokens(chain, ids, written, written + CALL);
    in_calls = receipt_of(chain);
    llama_sampler_free(chain);
  }
  assert_int_equal(in_calls.tokens, LENGTH);
  assert_true(in_calls.log10_p < 0.8 * write_and_detect(marked(chain_of(NULL), key), key).log10_p);
}

static flipmark_receipt ensure_greedy_chain(struct llama_sampler *chain, bool constrained) {
  flipmark_key *key = load_key("pf");
  flipmark_sampler_options options = FLIPMARK_SAMPLER_DEFAULTS;
  options.ensure = LENGTH;
  assert_null(flipmark_llama_attach(chain, vocab, key, &options));
  assert_null(flipmark_llama_constrain(chain, constrained));
  return write_and_detect(chain, key);
}

static void ensure_sees_past_cuts_but_spares_grammars(void **unused) {
  (void)unused;
  struct llama_sampler *steps[] = {llama_sampler_init_greedy(), llama_sampler_init_temp(0),
                                   llama_sampler_init_top_k(1)};
  for (size_t i = 0; i < sizeof steps / sizeof(void *); i++) {
    flipmark_receipt receipt = ensure_greedy_chain(chain_of(steps[i], NULL), false);
    assert_true(receipt.verdict == FLIPMARK_MARKED && receipt.moved > 0);
  }
  assert_int_equal(ensure_greedy_chain(chain_of(llama_sampler_init_greedy(), NULL), true).moved, 0);
  struct llama_sampler *grammar = llama_sampler_init_grammar(vocab, "root ::= [^\\t]+", "root");
  assert_int_equal(
      ensure_greedy_chain(chain_of(grammar, llama_sampler_init_greedy(), NULL), false).moved, 0);
}

static void misuse_gets_a_message(void **unused) {
  (void)unused;
  flipmark_receipt receipt = {.size = sizeof receipt};
  struct llama_sampler *chain = chain_of(NULL), *lone = llama_sampler_init_dist(1);
  assert_non_null(strstr(flipmark_llama_attach(lone, vocab, NULL, NULL), "chain_init"));
  assert_non_null(strstr(flipmark_llama_attach(chain, NULL, NULL, NULL), "vocabulary"));
  assert_non_null(strstr(flipmark_llama_receipt(chain, &receipt), "attach"));
  assert_non_null(strstr(flipmark_llama_attach(marked(chain, NULL), vocab, NULL, NULL), "once"));
  llama_sampler_free(chain);
  llama_sampler_free(lone);
}

static void stay_quiet(enum ggml_log_level level, const char *text, void *unused) {
  (void)level, (void)text, (void)unused;
}

int main(int argc, char **argv) {
  llama_log_set(stay_quiet, NULL);
  struct llama_model_params settings = llama_model_default_params();
  settings.vocab_only = true;
  struct llama_model *model = argc == 2 ? llama_model_load_from_file(argv[1], settings) : NULL;
  if (!model) {
    print_error("The argument must be SmolLM2's GGUF file, which 'make test' makes.\n");
    return EXIT_FAILURE;
  }
  vocab = llama_model_get_vocab(model);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_scheme_marks_after_truncation),
      cmocka_unit_test(green_lists_mark_greedy_chains),
      cmocka_unit_test(the_race_owns_up_to_greedy_chains),
      cmocka_unit_test(other_final_samplers_cannot_undo_the_mark),
      cmocka_unit_test(a_reset_repeats_the_response),
      cmocka_unit_test(a_clone_goes_on_as_its_original_does),
      cmocka_unit_test(asking_again_is_as_good_as_masking_first),
      cmocka_unit_test(a_failure_ends_the_text_until_a_reset),
      cmocka_unit_test(an_end_token_closes_the_response),
      cmocka_unit_test(the_receipt_restarts_once_after_reasoning),
      cmocka_unit_test(short_calls_keep_the_mark),
      cmocka_unit_test(ensure_sees_past_cuts_but_spares_grammars),
      cmocka_unit_test(misuse_gets_a_message),
  };
  int failures = cmocka_run_group_tests(tests, NULL, NULL);
  llama_model_free(model);
  return failures;
}
