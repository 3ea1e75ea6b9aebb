#include "support.h"

#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *bytes_as_ids(void *self, const char *text, size_t length, bool with_ends,
                                flipmark_tokens *out) {
  (void)with_ends;
  static flipmark_token ids[512];
  for (size_t i = 0; i < length; i++) ids[i] = (unsigned char)text[i] + *(int *)self;
  *out = (flipmark_tokens){ids, NULL, length};
  return NULL;
}

static flipmark_tokenizer bytes = {sizeof bytes, &(int){0}, bytes_as_ids};
static flipmark_tokenizer shifted_bytes = {sizeof bytes, &(int){1}, bytes_as_ids};

typedef struct {
  char text[FLIPMARK_KEY_TEXT_SIZE];
} key_text;

static key_text text_of(const flipmark_key *key) {
  key_text exported;
  flipmark_key_export(key, exported.text);
  return exported;
}

static key_text replaced(key_text source, const char *old, const char *with) {
  key_text changed;
  char *at = strstr(source.text, old);
  if (!at) abort();
  snprintf(changed.text, sizeof changed.text, "%.*s%s%s", (int)(at - source.text), source.text,
           with, at + strlen(old));
  return changed;
}

static void assert_opens_as(key_text text, const flipmark_key *wanted) {
  flipmark_key *read;
  assert_ok(flipmark_key_parse(text.text, strlen(text.text), &read));
  assert_string_equal(text_of(read).text, text_of(wanted).text);
  flipmark_key_free(read);
}

TEST(a_key_is_saved_privately_and_never_overwritten) {
  for (size_t kind = 0; kind < KEY_KINDS; kind++) {
    flipmark_key *key = key_of_kind(kind, 1), *other = key_of_kind(kind, 2), *read;
    assert_ok(flipmark_key_save(key, "my.key"));
    assert_refused(SYSTEM, flipmark_key_save(other, "my.key"), "never overwritten");
    struct stat file;
    assert_int_equal(stat("my.key", &file), 0);
    assert_int_equal(file.st_mode & 0777, 0600);
    assert_ok(flipmark_key_load("my.key", &read));
    assert_string_equal(text_of(read).text, text_of(key).text);
    unlink("my.key");
    flipmark_key_free(key);
    flipmark_key_free(other);
    flipmark_key_free(read);
  }
}

TEST(a_failed_save_leaves_no_file) {
  flipmark_key *key = key_of_kind(0, 1), *read;
  struct rlimit before, tiny;
  getrlimit(RLIMIT_FSIZE, &before);
  tiny = (struct rlimit){40, before.rlim_max};
  signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tiny);
  flipmark_status status = flipmark_key_save(key, "full.key");
  setrlimit(RLIMIT_FSIZE, &before);
  assert_refused(SYSTEM, status, "no key was saved");
  assert_refused(SYSTEM, flipmark_key_load("full.key", &read), "No such file");
  assert_refused(SYSTEM, flipmark_key_load(".", &read), "directory");
  assert_refused(KEY, flipmark_key_load("/dev/zero", &read), "too large");
  flipmark_key_free(key);
}

TEST(new_keys_differ_and_have_the_format_s_defaults) {
  flipmark_key *first, *second;
  assert_ok(flipmark_key_generate(NULL, &first));
  assert_ok(flipmark_key_generate(NULL, &second));
  assert_string_not_equal(first->info.id, second->info.id);
  flipmark_key_free(first);
  flipmark_key_free(second);
  static const char *const settings[KEY_KINDS] = {
      "pf\ncontext = 4\nvariants = 1\nseed-bits = 0\nid",
      "gumbel\ncontext = 4\nvariants = 1\nseed-bits = 0\nid",
      "green-red\ncontext = 1\nvariants = 1\ngamma = 0.25\ndelta = 2\nid",
      "unigram\nvariants = 1\ngamma = 0.25\ndelta = 2\nid",
      "cgz\nseed-bits = 64\nbits = 10\nid",
      "gumbel\ncontext = 4\nvariants = 1\nseed-bits = 64\nid",
      "pf\ncontext = 4\nvariants = 1\nseed-bits = 64\nid"};
  for (size_t kind = 0; kind < KEY_KINDS; kind++) {
    flipmark_key *key = key_of_kind(kind, 1);
    key_text text = text_of(key);
    assert_non_null(strstr(text.text, settings[kind]));
    flipmark_key_free(key);
  }
}

#define assert_options_refused(words, ...)                                                         \
  assert_refused(ARGUMENT,                                                                         \
                 flipmark_key_generate(                                                            \
                     &(flipmark_key_options){sizeof(flipmark_key_options), __VA_ARGS__}, &key),    \
                 words)

TEST(bad_options_are_refused) {
  flipmark_key *key;
  assert_options_refused("choose from: pf gumbel", .scheme = "kgw");
  assert_options_refused("from 1 to 14", .context = 15);
  assert_options_refused("has no 'context'", .scheme = "unigram", .context = 2);
  assert_options_refused("has no 'gamma'", .gamma = 0.5);
  assert_options_refused("nearest is 0.30078125", .scheme = "unigram", .gamma = 0.3);
  assert_options_refused("'delta'", .scheme = "unigram", .delta = NAN);
  assert_options_refused("has no 'variants'", .scheme = "cgz", .vocabulary = 9, .variants = 2);
  assert_options_refused("needs a tokenizer", .scheme = "cgz");
  assert_options_refused("cannot be undetectable", .scheme = "green-red", .undetectable = true);
  assert_options_refused("one line", .tokenizer = &bytes, .tokenizer_name = "a\nsecret = 0");
}

TEST(a_file_as_people_save_it_opens_the_same) {
  flipmark_key *key =
      seeded_key(1, .scheme = "green-red", .tokenizer = &bytes, .tokenizer_name = "maker/Model");
  key_text text = text_of(key), shouted = text;
  assert_opens_as(replaced(text, "format", "\xEF\xBB\xBF# Ours\r\n\r\n  Format"), key);
  assert_opens_as(replaced(text, "scheme = green-red\n", "SCHEME=Green-Red \t\r\n\n"), key);
  assert_opens_as(replaced(text, "gamma = 0.25\n", "gamma = .250\r"), key);
  for (char *at = strstr(shouted.text, "fingerprint"); *at; at++)
    *at = (char)(*at >= 'a' ? *at - 32 : *at);
  shouted.text[strlen(shouted.text) - 1] = 0;
  assert_opens_as(shouted, key);
  flipmark_key_free(key);
}

TEST(damage_is_named_and_the_secret_is_not) {
  flipmark_key *key = seeded_key(1, .scheme = "pf", .tokenizer = &bytes,
                                 .tokenizer_name = "maker/Model"),
               *read;
  key_text text = text_of(key);
  char secret[65], part[13];
  fm_secret_to_hex(&key->secret, 32, secret);
  snprintf(part, sizeof part, "%.12s", secret + 20);
  const char *const cases[][3] = {
      {"format = 1", "format = 4", "upgrade"},
      {"format = 1\n", "", "'format' is missing"},
      {"context = 4\n", "", "'context' is missing"},
      {"fingerprint", "# fingerprint", "'fingerprint' is missing"},
      {"context = 4", "context = 3", "id does not match"},
      {"context = 4", "context = 0", "from 1 to 14"},
      {"context = 4", "context = 4.0", "whole number"},
      {"context = 4", "context = 4\ncontext = 4", "line 4 repeats"},
      {"context = 4", "context = 4\ngamma = 0.25", "has no 'gamma'"},
      {"context = 4", "contxet = 4", "unknown name 'contxet'"},
      {"scheme = pf", "scheme = gumbel", "id does not match"},
      {"secret = ", "secret: ", "is not 'name = value'"},
      {"\nsecret", " secret", "'secret' is missing"},
      {part, "0123456789ab", "id does not match"},
      {part, "", "64 hex digits"},
      {secret, "0000000000000000000000000000000000000000000000000000000000000000", "zeros"}};
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    key_text damaged = replaced(text, cases[i][0], cases[i][1]);
    assert_refused(KEY, flipmark_key_parse(damaged.text, strlen(damaged.text), &read), cases[i][2]);
    assert_null(read);
    assert_null(strstr(flipmark_last_error(), part));
  }
  assert_refused(KEY,
                 flipmark_key_parse("\xFF\xFE"
                                    "f\0o\0",
                                    6, &read),
                 "UTF-8");
  assert_refused(SYSTEM, flipmark_key_load(text.text, &read), "not its text");
  flipmark_key_free(key);
}

TEST(the_wrong_tokenizer_is_an_error_that_names_both) {
  flipmark_key *key = seeded_key(1, .tokenizer = &bytes),
               *other = seeded_key(1, .tokenizer = &shifted_bytes);
  flipmark_detector *detector = new_detector(NULL, 0, false);
  assert_refused(TOKENIZER, flipmark_detector_add_key(detector, key, &shifted_bytes),
                 key->info.fingerprint);
  assert_non_null(strstr(flipmark_last_error(), other->info.fingerprint));
  assert_ok(flipmark_detector_add_key(detector, key, &bytes));
  flipmark_detector_free(detector);
  flipmark_key_free(key);
  flipmark_key_free(other);
}

TEST(a_tokenizer_beside_its_key_moves_with_it) {
  assert_int_equal(mkdir("old", 0700) | mkdir("old/model", 0700), 0);
  flipmark_key *key = seeded_key(1, .tokenizer = &bytes, .tokenizer_name = "old/model"), *read;
  assert_ok(flipmark_key_save(key, "old/my.key"));
  assert_int_equal(rename("old", "new"), 0);
  assert_ok(flipmark_key_load("new/my.key", &read));
  char *wanted = realpath("new/model", NULL);
  assert_string_equal(read->info.tokenizer, wanted);
  assert_int_equal(unlink("new/my.key") | rmdir("new/model") | rmdir("new"), 0);
  free(wanted);
  flipmark_key_free(key);
  flipmark_key_free(read);
}

TEST(a_scheme_that_lacks_an_operation_is_an_error) {
  const fm_scheme *whole;
  assert_ok(fm_scheme_find("gumbel", &whole));
  fm_scheme rows[] = {*whole, *whole, *whole};
  rows[0].draw = NULL;
  rows[1].scorer = NULL;
  rows[2].law = NULL;
  assert_refused(ARGUMENT, fm_scheme_check(&rows[0]), "no draw");
  assert_refused(ARGUMENT, fm_scheme_check(&rows[1]), "no score");
  assert_refused(ARGUMENT, fm_scheme_check(&rows[2]), "no law");
}

int main(void) {
  char folder[] = "/tmp/flipmark-keys-XXXXXX";
  if (!mkdtemp(folder) || chdir(folder) != 0) return 1;
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_key_is_saved_privately_and_never_overwritten),
      cmocka_unit_test(a_failed_save_leaves_no_file),
      cmocka_unit_test(new_keys_differ_and_have_the_format_s_defaults),
      cmocka_unit_test(a_scheme_that_lacks_an_operation_is_an_error),
      cmocka_unit_test(bad_options_are_refused),
      cmocka_unit_test(a_file_as_people_save_it_opens_the_same),
      cmocka_unit_test(damage_is_named_and_the_secret_is_not),
      cmocka_unit_test(the_wrong_tokenizer_is_an_error_that_names_both),
      cmocka_unit_test(a_tokenizer_beside_its_key_moves_with_it),
  };
  return cmocka_run_group_tests(tests, NULL, NULL) | rmdir(folder);
}
