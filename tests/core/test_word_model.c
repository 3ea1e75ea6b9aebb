/* A model's help under a word key, whichever model wrote the text. */
#include "support.h"
#include "toy_text.h"

enum { LENGTH = 150, IDS = TOY_VOCABULARY + 256 };
typedef enum { WRITER, STRANGER, LIAR } model_kind;

/* Half of a liar's tokens spell only ten words between them, so its rivals repeat each other. */
static flipmark_vocabulary *toy_spellings(bool lying) {
  static char bytes[TOY_VOCABULARY * TOY_WORD + 256];
  static uint32_t ends[IDS];
  for (uint32_t id = 0, end = 0; id < IDS; ends[id++] = end) {
    flipmark_token spelled = (flipmark_token)(lying && id >= 500 ? id % 10 : id);
    if (id < TOY_VOCABULARY) end += (uint32_t)spell_toy_ids(&spelled, 1, bytes + end);
    if (id >= TOY_VOCABULARY) bytes[end++] = (char)(id - TOY_VOCABULARY);
  }
  flipmark_vocabulary_options options = {
      .size = sizeof options, .count = IDS, .bytes = bytes, .ends = ends};
  flipmark_vocabulary *made;
  MUST(flipmark_vocabulary_new(&options, &made));
  return made;
}

/* They depend on the last two tokens alone. A comma is often a candidate. */
static void trigram_logits(flipmark_token older, flipmark_token last, model_kind kind,
                           float logits[IDS]) {
  toy_logits(&(rng){((uint64_t)older * IDS + (uint64_t)last) * 3 + kind}, 10, logits);
  for (size_t id = TOY_VOCABULARY; id < IDS; id++) logits[id] = -INFINITY;
  if (last < TOY_VOCABULARY) logits[TOY_VOCABULARY + ','] = 29;
}

static const char *read_trigrams(void *self, const flipmark_token *ids, size_t count, size_t first,
                                 flipmark_reading *reading) {
  for (size_t i = first; i < count; i++) {
    float row[IDS];
    trigram_logits(i > 1 ? ids[i - 2] : 0, ids[i - 1], *(model_kind *)self, row);
    flipmark_logits logits = dense(row, IDS);
    if (flipmark_reading_add(reading, &logits)) break;
  }
  return NULL;
}

static flipmark_model model_of(model_kind *kind, const flipmark_vocabulary *spellings) {
  return (flipmark_model){.size = sizeof(flipmark_model),
                          .self = kind,
                          .tokenizer = &toy_tokenizer,
                          .vocabulary = IDS,
                          .window = 64,
                          .read = read_trigrams,
                          .spellings = spellings};
}

static size_t write_text(const flipmark_key *key, const flipmark_vocabulary *spellings,
                         uint64_t seed, char *text) {
  flipmark_sampler_options options = seeded_options(seed);
  options.vocabulary = spellings;
  flipmark_sampler *sampler = new_sampler(key, options);
  flipmark_token older = 0, token = (flipmark_token)seed;
  for (size_t i = 0; i < LENGTH; i++) {
    float row[IDS];
    trigram_logits(older, token, WRITER, row);
    older = token;
    flipmark_logits logits = dense(row, IDS);
    MUST(flipmark_sampler_sample(sampler, &logits, &token));
  }
  size_t length;
  const char *written = flipmark_sampler_text(sampler, &length);
  memcpy(text, written, length);
  flipmark_sampler_free(sampler);
  return length;
}

static const flipmark_result *detect_text(flipmark_detector *detector, const char *text,
                                          size_t length) {
  const flipmark_result *result;
  MUST(flipmark_detect_text(detector, text, length, &result));
  return result;
}

TEST(the_writer_adds_evidence_and_a_stranger_costs_little) {
  flipmark_vocabulary *spellings = toy_spellings(false);
  flipmark_key *key = seeded_key(1, .words = true);
  flipmark_detector *plain = new_detector(key, 0, false), *helped = new_detector(key, 0, false);
  model_kind kind;
  flipmark_model model = model_of(&kind, NULL);
  assert_refused(ARGUMENT, flipmark_detector_set_model(helped, &model), "its spellings");
  model.spellings = spellings;
  assert_ok(flipmark_detector_set_model(helped, &model));
  double with = 0, without = 0;
  for (uint64_t seed = 0; seed < 10; seed++) {
    char text[LENGTH * TOY_WORD];
    size_t length = write_text(key, spellings, seed, text);
    double alone = detect_text(plain, text, length)->log10_p;
    without += alone;
    kind = STRANGER;
    assert_between(detect_text(helped, text, length)->log10_p, -INFINITY, alone + log10(5) + 1e-9);
    kind = WRITER;
    const flipmark_result *result = detect_text(helped, text, length);
    with += result->log10_p;
    assert_true(result->by_model && result->words && result->share > 0.5);
    for (size_t end = 0; end < 8; end++)
      assert_int_equal(detect_text(helped, text, end)->verdict, FLIPMARK_TOO_SHORT);
  }
  assert_between(with / without, 1.5, INFINITY);
  flipmark_detector_free(plain);
  flipmark_detector_free(helped);
  flipmark_key_free(key);
  flipmark_vocabulary_free(spellings);
}

TEST(p_is_valid_whatever_the_model_and_its_spellings) {
  flipmark_key *key = seeded_key(0, .words = true, .context = 1);
  for (model_kind kind = WRITER; kind <= LIAR; kind++) {
    flipmark_vocabulary *spellings = toy_spellings(kind == LIAR);
    flipmark_detector *detector = new_detector(key, 0, true);
    flipmark_model model = model_of(&kind, spellings);
    assert_ok(flipmark_detector_set_model(detector, &model));
    char text[LENGTH * TOY_WORD];
    write_text(NULL, spellings, kind, text);
    double tenths = 0, hundredths = 0, trials = CASES(2000);
    for (uint64_t trial = 0; trial < CASES(2000); trial++) {
      reseed_key(key, trial);
      const flipmark_result *result = detect_text(detector, text, 120);
      assert_true(result->scored >= 5);
      tenths += result->p_value <= 0.1;
      hundredths += result->p_value <= 0.01;
    }
    assert_between(tenths, 0, 0.1 * trials + 3.4 * sqrt(0.1 * trials));
    assert_between(hundredths, 0, 0.01 * trials + 3.4 * sqrt(0.01 * trials));
    flipmark_detector_free(detector);
    flipmark_vocabulary_free(spellings);
  }
  flipmark_key_free(key);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_writer_adds_evidence_and_a_stranger_costs_little),
      cmocka_unit_test(p_is_valid_whatever_the_model_and_its_spellings),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
