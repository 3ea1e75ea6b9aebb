/* vectors.json holds on every back end. */
#include "key/key.h"
#include "logits/draw.h"
#include "support.h"

#include <jansson.h>

static json_t *vectors;
static flipmark_key *pf_key;

#define FOR_EACH_VECTOR(each, name)                                                                \
  assert_true(json_array_size(json_object_get(vectors, name)));                                    \
  for (size_t index_ = 0; ((each) = json_array_get(json_object_get(vectors, name), index_));       \
       index_++)
#define assert_real(value, wanted) assert_near(value, wanted, 1e-9 * fabs(wanted))

static double number(const json_t *object, const char *name) {
  return json_number_value(json_object_get(object, name));
}
static uint32_t count(const json_t *object, const char *name) {
  return (uint32_t)number(object, name);
}
static const char *string(const json_t *object, const char *name) {
  return json_string_value(json_object_get(object, name));
}

typedef struct {
  flipmark_token ids[128];
  size_t count;
} id_list;

static id_list list(const json_t *object, const char *name) {
  const json_t *array = json_object_get(object, name);
  id_list read = {.count = json_array_size(array)};
  for (size_t i = 0; i < read.count; i++)
    read.ids[i] = (flipmark_token)json_integer_value(json_array_get(array, i));
  return read;
}

static flipmark_key *key_with(flipmark_key_options options) {
  options.size = sizeof options;
  flipmark_key *key = make_seeded_key(0, options);
  key->secret = pf_key->secret;
  MUST(fm_key_complete(key));
  return key;
}

static const fm_backend *current_backend(void) {
  const fm_backend *backend;
  MUST(fm_backend_choose(&backend));
  return backend;
}

static flipmark_logits logits_at(size_t step) {
  static float values[1000];
  for (size_t t = 0; t < 1000; t++) values[t] = -(float)((37 * t + 17 * step) % 1000) / 4;
  return dense(values, 1000);
}

TEST(key_ids) {
  const json_t *each;
  FOR_EACH_VECTOR(each, "ids") {
    flipmark_key *key = key_with((flipmark_key_options){.scheme = string(each, "scheme"),
                                                        .context = count(each, "context"),
                                                        .variants = count(each, "variants"),
                                                        .gamma = number(each, "gamma"),
                                                        .seed_bits = count(each, "seed_bits"),
                                                        .vocabulary = 1U << count(each, "bits")});
    assert_string_equal(key->info.id, string(each, "id"));
    flipmark_key_free(key);
  }
  char text[FLIPMARK_KEY_TEXT_SIZE];
  flipmark_key_export(pf_key, text);
  assert_string_equal(text, string(vectors, "key_file"));
}

static const char *count_to_sixty(void *self, const char *text, size_t length, bool with_ends,
                                  flipmark_tokens *out) {
  (void)with_ends;
  flipmark_token *ids = self;
  for (flipmark_token i = 0; i < 60; i++) ids[i] = i;
  *out = (flipmark_tokens){ids, NULL, 60};
  const char *probe = string(vectors, "probe");
  return length == strlen(probe) && memcmp(text, probe, length) == 0 ? NULL : "not the probe";
}

TEST(fingerprint) {
  flipmark_token ids[60];
  char found[FM_NAME_SIZE];
  assert_ok(fm_fingerprint(&(flipmark_tokenizer){sizeof(flipmark_tokenizer), ids, count_to_sixty},
                           found));
  assert_string_equal(found, string(vectors, "fingerprint_of_ids_0_to_59"));
}

static const char *note_probe(void *self, const char *text, size_t length, bool with_ends,
                              flipmark_tokens *out) {
  static const flipmark_token ids[60];
  const char *probe = string(vectors, "splitting_probe");
  (void)with_ends;
  *(bool *)self |= length == strlen(probe) && memcmp(text, probe, length) == 0;
  *out = (flipmark_tokens){ids, NULL, length > 10 ? 60 : 1};
  return NULL;
}

TEST(splitting_probe) {
  bool was_encoded = false;
  char found[FM_NAME_SIZE];
  assert_ok(fm_splitting(
      &(flipmark_tokenizer){sizeof(flipmark_tokenizer), &was_encoded, note_probe}, found));
  assert_true(was_encoded);
}

TEST(waits) {
  const json_t *each;
  FOR_EACH_VECTOR(each, "waits") {
    id_list pair = list(each, "context");
    uint32_t width = (uint32_t)pair.count, token = count(each, "token");
    pair.ids[width] = (flipmark_token)token;
    fm_stream stream =
        fm_stream_at(&pf_key->secret, FM_RACE, count(each, "variant"), pair.ids, width);
    double wait = fm_wait(pair.ids[width], fm_stream_word(&stream, token / FM_GROUP),
                          fm_stream_word(&stream, FM_OWN_WORDS + token));
    assert_real(wait, number(each, "wait"));
    FOR_EACH_BACKEND () {
      fm_scoring how = {
          .secret = &pf_key->secret, .variant = count(each, "variant"), .context = width};
      double score;
      current_backend()->score_race(&how, pair.ids, &width, 1, &score);
      assert_real(score, -log(-expm1(-number(each, "wait"))));
    }
  }
}

TEST(green_lists) {
  const json_t *each;
  FOR_EACH_VECTOR(each, "green") {
    id_list context = list(each, "context"), green = list(each, "below_40");
    fm_stream stream = fm_stream_at(&pf_key->secret, FM_GREEN, 0, context.ids, context.count);
    uint32_t limit = (uint32_t)(256 * number(each, "gamma"));
    uint64_t wanted = 0, painted;
    for (size_t i = 0; i < green.count; i++) wanted |= 1ULL << green.ids[i];
    for (flipmark_token token = 0; token < 40; token++)
      assert_int_equal(fm_is_green(&stream, token, limit), wanted >> token & 1);
    FOR_EACH_BACKEND () {
      current_backend()->paint(&stream, limit, &(uint32_t){0}, 1, &painted);
      assert_int_equal(painted % (1ULL << 40), wanted);
    }
  }
}

TEST(subkeys_and_digit_noise) {
  const json_t *each;
  FOR_EACH_VECTOR(each, "subkeys") {
    id_list seed = list(each, "seed");
    fm_secret subkey = fm_subkey(&pf_key->secret, seed.ids, seed.count);
    fm_seed_keys batch;
    char hex[65];
    fm_secret_to_hex(&subkey, 32, hex);
    assert_string_equal(hex, string(each, "value"));
    FOR_EACH_BACKEND () {
      current_backend()->seed_keys(&pf_key->secret, seed.ids, seed.count, seed.count - 5, batch);
      for (int word = 0; word < 8; word++)
        assert_int_equal(batch[seed.count / FM_SEED_RUN - 1][word][5], subkey.words[word]);
    }
  }
  FOR_EACH_VECTOR(each, "bits") {
    id_list seed = list(each, "seed");
    fm_secret subkey = fm_subkey(&pf_key->secret, seed.ids, seed.count);
    fm_stream stream = fm_stream_at(&subkey, FM_DIGITS, 0, NULL, 0);
    assert_real(fm_uniform(fm_stream_word(&stream, 32 * count(each, "place") + count(each, "bit"))),
                number(each, "u"));
  }
}

static void assert_test(const flipmark_key *key, const id_list *text, const json_t *wanted) {
  flipmark_detector *detector = new_detector(key, 0, true);
  const flipmark_result *result = detect(detector, text->ids, text->count);
  assert_int_equal(result->scored, count(wanted, "scored"));
  assert_real(result->score, number(wanted, "score"));
  assert_real(result->log10_p, number(wanted, "log10_p"));
  flipmark_detector_free(detector);
}

static void assert_drawn(const flipmark_key *key, flipmark_sampler_options options, size_t given,
                         const id_list *text) {
  options.warm_up_bits = 0;
  flipmark_sampler *sampler = new_sampler(key, options);
  for (size_t i = 0; i < given; i++) assert_ok(flipmark_sampler_accept(sampler, text->ids[i]));
  for (size_t i = given; i < text->count; i++) {
    flipmark_logits logits = logits_at(i - given);
    flipmark_token token;
    assert_ok(flipmark_sampler_sample(sampler, &logits, &token));
    assert_int_equal(token, text->ids[i]);
  }
  flipmark_sampler_free(sampler);
}

TEST(texts) {
  flipmark_key *gumbel = key_with((flipmark_key_options){.scheme = "gumbel"});
  flipmark_key *green = key_with((flipmark_key_options){.scheme = "green-red", .delta = 1.9});
  const json_t *each;
  FOR_EACH_BACKEND () {
    FOR_EACH_VECTOR(each, "texts") {
      id_list text = list(each, "ids");
      assert_test(pf_key, &text, json_object_get(each, "race"));
      assert_test(green, &text, json_object_get(each, "green_context_1_gamma_0.25"));
      const char *name = string(each, "name");
      flipmark_sampler_options options = FLIPMARK_SAMPLER_DEFAULTS;
      options.temperature = strstr(name, "greedy") ? 0 : 0.5;
      options.top_k = strstr(name, "top-k 3") ? 3 : 0;
      const flipmark_key *key = strstr(name, "green")    ? green
                                : strstr(name, "gumbel") ? gumbel
                                                         : pf_key;
      if (strcmp(name, "repeats") != 0) assert_drawn(key, options, 4, &text);
    }
  }
  flipmark_key_free(gumbel);
  flipmark_key_free(green);
}

static void assert_block(const json_t *wanted) {
  id_list block = list(wanted, "block"), text = {{0, 1, 2, 3, 4, 5, 6, 7}, 8};
  fm_secret subkey = fm_subkey(&pf_key->secret, text.ids, text.count);
  uint32_t bits = count(wanted, "bits"), context = bits ? 0 : 4;
  flipmark_sampler_options options = FLIPMARK_SAMPLER_DEFAULTS;
  options.temperature = 0.5;
  fm_workspace work = {.backend = current_backend()};
  const fm_scheme *scheme;
  MUST(fm_scheme_find(bits ? "cgz" : "pf", &scheme));
  const flipmark_key_info settings = {.context = context, .bits = bits};
  double sum = 0, score;
  for (uint32_t place = 0, position = 8; place < block.count; place++, position++) {
    fm_draw draw = {.permute_and_flip = !bits};
    scheme->draw(&(fm_position){&settings, &subkey, 0, text.ids + position - context, place},
                 &draw);
    flipmark_logits logits = logits_at(place);
    fm_row row;
    fm_drawn drawn;
    MUST(fm_row_open(&work, &logits, options.temperature, &row));
    MUST(fm_draw_token(&work, &row, &draw, &options, &drawn));
    assert_int_equal(text.ids[position] = drawn.token, block.ids[place]);
    fm_scoring how = {.secret = &subkey, .context = context, .bits = bits, .block_start = 8};
    scheme->scorer(work.backend)(&how, text.ids, &position, 1, &score);
    sum += score;
  }
  assert_real(sum, number(wanted, "score"));
  fm_workspace_free(&work);
}

TEST(blocks) {
  const json_t *each;
  FOR_EACH_BACKEND () {
    FOR_EACH_VECTOR(each, "blocks") assert_block(each);
  }
}

int main(void) {
  vectors = json_load_file(TESTS_FOLDER "/vectors.json", 0, NULL);
  const char *key_file = string(vectors, "key_file");
  MUST(flipmark_key_parse(key_file, strlen(key_file), &pf_key));
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(key_ids),         cmocka_unit_test(fingerprint),
      cmocka_unit_test(splitting_probe), cmocka_unit_test(waits),
      cmocka_unit_test(green_lists),     cmocka_unit_test(subkeys_and_digit_noise),
      cmocka_unit_test(texts),           cmocka_unit_test(blocks),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
