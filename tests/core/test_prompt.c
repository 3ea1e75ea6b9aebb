/* A response that goes on from its prompt, and the reasoning that a reader does not get. */
#include "support.h"
#include "toy_vocabulary.h"

static const char *const OTHERS[] = {"<|im_start|>", "<|im_end|>", "user",     "assistant",
                                     "\n",           "<think>",    "</think>", "<|channel>",
                                     "thought",      "<channel|>"};
enum {
  START = TOY_VOCABULARY,
  END,
  USER,
  ASSISTANT,
  LINE,
  THINK,
  THOUGHT_OVER,
  CHANNEL,
  THOUGHT,
  CHANNEL_OVER
};
static const flipmark_token QUESTION[] = {START, USER, LINE,  5,         6,   7,
                                          END,   LINE, START, ASSISTANT, LINE};
enum { ASKED = COUNT_OF(QUESTION), MOST = 512, KINDS = KEY_KINDS + 1 };

static flipmark_vocabulary *vocabulary;
static flipmark_memory *memory;

typedef struct {
  flipmark_token ids[MOST];
  size_t count;
} chat;

static chat chat_of(const flipmark_token *ids, size_t count) {
  chat made = {.count = count};
  memcpy(made.ids, ids, count * sizeof *ids);
  return made;
}

static flipmark_key *key_of(size_t kind, uint64_t seed) {
  return kind < KEY_KINDS ? key_of_kind(kind, seed) : seeded_key(seed, .words = true);
}

static flipmark_sampler *open_call(const flipmark_key *key, const chat *so_far, uint64_t seed,
                                   flipmark_memory *shared) {
  flipmark_sampler_options options = seeded_options(seed);
  options.vocabulary = vocabulary;
  options.memory = shared;
  flipmark_sampler *sampler = new_sampler(key, options);
  MUST(flipmark_sampler_read_prompt(sampler, so_far->ids, so_far->count));
  return sampler;
}

/* The logits depend on the position alone. The engine draws `unseen` tokens past the call's end. */
static flipmark_receipt call(const flipmark_key *key, chat *so_far, size_t count, size_t unseen,
                             uint64_t seed, flipmark_memory *shared) {
  flipmark_sampler *sampler = open_call(key, so_far, seed, shared);
  for (size_t i = 0; i < count; i++, so_far->count++)
    toy_continue(sampler, &(rng){so_far->count << 32}, 5, so_far->ids + so_far->count, 1);
  flipmark_receipt receipt = receipt_of(sampler);
  toy_continue(sampler, &(rng){seed}, 5, so_far->ids + so_far->count, unseen);
  flipmark_sampler_free(sampler);
  return receipt;
}

static size_t inherited(const flipmark_key *key, const chat *so_far, flipmark_memory *shared) {
  flipmark_sampler *sampler = open_call(key, so_far, 0, shared);
  size_t count;
  flipmark_sampler_tokens(sampler, &count);
  assert_refused(ARGUMENT, flipmark_sampler_rollback(sampler, 1), "only 0 were accepted");
  flipmark_sampler_free(sampler);
  return count;
}

TEST(many_short_calls_keep_the_evidence_of_one_long_one) {
  enum { LENGTH = 240, KEYS = CASES(8) };
  for (size_t kind = 0; kind < KINDS; kind++) {
    double whole = 0, raw = 0, as_turn = 0;
    for (uint64_t seed = 0; seed < KEYS; seed++) {
      flipmark_key *key = key_of(kind, seed);
      bool seeded = key->info.seed_bits;
      chat once = chat_of(QUESTION, ASKED),
           story = chat_of((flipmark_token[ASKED]){1, 2, 3}, ASKED), turn = once;
      whole += call(key, &once, LENGTH, 0, seed, NULL).log10_p;
      flipmark_receipt last[2];
      for (size_t done = 0, count = seed % 2 ? 1 : 8; done < LENGTH; done += count) {
        last[0] = call(key, &story, count, seeded ? 0 : 3, 1000 + done, memory);
        last[1] = call(key, &turn, count, 0, seed, seeded ? memory : NULL);
      }
      /* With one seed, the first block starts and goes on just as it would have. */
      if (seeded) assert_memory_equal(turn.ids, once.ids, 64 * sizeof *once.ids);
      assert_int_equal(last[0].tokens, LENGTH);
      assert_int_equal(last[1].tokens, LENGTH);
      raw += last[0].log10_p;
      as_turn += last[1].log10_p;
      flipmark_key_free(key);
    }
    if (KEYS == 1) continue; /* Too few to compare. */
    assert_between(whole / KEYS, -INFINITY, -6);
    assert_between(raw / whole, 0.8, 1.3);
    assert_between(as_turn / whole, 0.8, 1.3);
  }
}

static bool are_same(const chat *a, const chat *b) {
  return memcmp(a->ids, b->ids, a->count * sizeof *a->ids) == 0;
}

TEST(whoever_asks_again_gets_another_answer_and_one_seed_gives_one) {
  enum { TRIES = 6 };
  for (size_t kind = 0; kind < KINDS; kind++) {
    flipmark_key *key = key_of(kind, 50);
    chat begun = chat_of(QUESTION, ASKED), prefilled = begun;
    call(key, &begun, 120, 0, 1, memory);
    for (flipmark_token id = 0; id < 40; id++) prefilled.ids[prefilled.count++] = id;
    chat asked_on = begun;
    asked_on.ids[asked_on.count++] = END;
    memcpy(asked_on.ids + asked_on.count, QUESTION, sizeof QUESTION);
    asked_on.count += ASKED;
    assert_int_equal(inherited(key, &asked_on, memory), 0);
    const chat *prompts[] = {&begun, &prefilled, &asked_on};
    for (size_t i = 0; i < COUNT_OF(prompts); i++) {
      static chat answers[TRIES + 1];
      size_t alike = 0;
      for (size_t seed = 0; seed <= TRIES; seed++) {
        answers[seed] = *prompts[i];
        call(key, &answers[seed], 30, 0, 10 + seed % TRIES, memory);
        for (size_t other = 0; other < seed && seed < TRIES; other++)
          alike += are_same(&answers[seed], &answers[other]);
      }
      assert_between(alike, 0, 1);
      assert_true(are_same(&answers[0], &answers[TRIES]));
    }
    flipmark_key_free(key);
  }
}

/* Or someone could tell that it is marked, by handing back the start of a response. */
TEST(an_undetectable_block_is_never_drawn_twice) {
  for (size_t kind = 4; kind < KEY_KINDS; kind++) {
    flipmark_key *key = key_of(kind, 60);
    chat first = chat_of(QUESTION, ASKED);
    call(key, &first, 150, 0, 1, memory);
    chat longer = first;
    assert_between(call(key, &longer, 10, 0, 2, memory).marked, 10, INFINITY);
    for (size_t back = 0; back < 30; back += 7) {
      chat again = chat_of(first.ids, first.count - back);
      assert_int_equal(call(key, &again, 10, 0, 100 + back, memory).marked, 0);
    }
    flipmark_key_free(key);
  }
}

TEST(a_repeated_context_of_an_earlier_call_is_drawn_fresh) {
  flipmark_key *key = key_of(0, 70);
  chat turn = chat_of(QUESTION, ASKED);
  for (flipmark_token id = 0; id < 40; id++) turn.ids[turn.count++] = id;
  chat looped = turn;
  for (flipmark_token id = 10; id < 14; id++) looped.ids[looped.count++] = id;
  assert_int_equal(call(key, &turn, 1, 0, 1, NULL).marked, 1);
  assert_int_equal(call(key, &looped, 1, 0, 1, NULL).marked, 0);
  flipmark_key_free(key);
}

#define assert_visible(wanted, before, ...)                                                        \
  check_visible(wanted, before, (flipmark_token[]){__VA_ARGS__},                                   \
                sizeof((flipmark_token[]){__VA_ARGS__}) / sizeof(flipmark_token))

/* The first `before` of the ids end the prompt. */
static void check_visible(const char *wanted, size_t before, const flipmark_token *ids,
                          size_t count) {
  flipmark_key *key = key_of(KEY_KINDS, 1);
  chat prompt = chat_of(QUESTION, ASKED);
  for (size_t i = 0; i < before; i++) prompt.ids[prompt.count++] = ids[i];
  flipmark_sampler *sampler = open_call(key, &prompt, 0, NULL);
  for (size_t i = before; i < count; i++) {
    assert_ok(flipmark_sampler_accept(sampler, THOUGHT_OVER));
    assert_ok(flipmark_sampler_rollback(sampler, 1));
    assert_ok(flipmark_sampler_accept(sampler, ids[i]));
  }
  size_t length;
  const char *text = flipmark_sampler_text(sampler, &length);
  assert_int_equal(length, strlen(wanted));
  assert_memory_equal(text, wanted, length);
  flipmark_sampler_free(sampler);
  flipmark_key_free(key);
}

TEST(a_reader_gets_neither_reasoning_nor_controls) {
  assert_visible(" baa caa", 0, 1, 2, END);
  assert_visible(" caa", 0, LINE, THINK, 1, THOUGHT_OVER, 2);
  assert_visible(" caa", 0, CHANNEL, THOUGHT, LINE, 1, CHANNEL_OVER, 2);
  assert_visible("", 0, THINK, 1, 2);
  assert_visible("", 2, THINK, LINE, 1, 2);
  assert_visible("", 3, THINK, LINE, 1, 2);
  assert_visible(" caa", 4, THINK, LINE, THOUGHT_OVER, LINE, 2);
  assert_visible(" caa daa", 6, CHANNEL, THOUGHT, LINE, 1, CHANNEL_OVER, 2, 3);
  assert_visible(" baa<think> caa", 0, 1, THINK, 2);
}

int main(void) {
  vocabulary = toy_vocabulary(TOY_VOCABULARY, OTHERS, COUNT_OF(OTHERS));
  MUST(flipmark_memory_new(&memory));
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(many_short_calls_keep_the_evidence_of_one_long_one),
      cmocka_unit_test(whoever_asks_again_gets_another_answer_and_one_seed_gives_one),
      cmocka_unit_test(an_undetectable_block_is_never_drawn_twice),
      cmocka_unit_test(a_repeated_context_of_an_earlier_call_is_drawn_fresh),
      cmocka_unit_test(a_reader_gets_neither_reasoning_nor_controls),
  };
  int failures = cmocka_run_group_tests(tests, NULL, NULL);
  flipmark_memory_free(memory);
  flipmark_vocabulary_free(vocabulary);
  return failures;
}
