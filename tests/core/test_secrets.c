/* A secret that is pasted in the wrong place never comes back in a message. */
#include "support.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define SECRET "5f1c9a07d3e8b2466c0a7de19b35f8420e6d1ab7c49358f2a0b6e3d17c84952b"
#define COMMIT "0123456789abcdef0123456789abcdef01234567"

static void assert_becomes(const char *message, const char *wanted) {
  char copy[256];
  snprintf(copy, sizeof copy, "%s", message);
  assert_int_equal(flipmark_hide_secrets(copy), strcmp(message, wanted) != 0);
  assert_string_equal(copy, wanted);
}

TEST(secrets_are_blanked_and_public_numbers_are_not) {
  assert_becomes(SECRET, "[hidden]");
  assert_becomes("no '" SECRET "' or x/" SECRET ".json", "no '[hidden]' or x/[hidden].json");
  assert_becomes("5F1C9A07D3E8B2466C0A!", "[hidden]!");
  assert_becomes("Secret = 000000000000002a.", "Secret = [hidden].");
  assert_becomes("key 15826636237805488045", "key [hidden]");
  const char *kept[] = {"",
                        "key 5514bb5273285a24",
                        "a/b@" COMMIT,
                        "snapshots/" COMMIT "/x",
                        "0.30000000000000004",
                        "a secret of zeros"};
  for (size_t i = 0; i < COUNT_OF(kept); i++) assert_becomes(kept[i], kept[i]);
}

static void assert_no_digits_of(const char *secret) {
  char run[5] = "";
  for (const char *at = secret; strspn(at, "0123456789abcdef") >= 4; at++)
    if (strstr(flipmark_last_error(), memcpy(run, at, 4))) fail_msg("%s", flipmark_last_error());
}

static flipmark_key *small_engine_key(uint64_t secret) {
  flipmark_key_options options = {.size = sizeof options, .scheme = "vllm-gumbel", .context = 4};
  flipmark_engine_mark mark = {.size = sizeof mark, .secret = &secret, .secret_count = 1};
  flipmark_key *key;
  assert_ok(flipmark_key_import(&options, &mark, &key));
  return key;
}

TEST(a_secret_on_any_line_or_as_a_path_is_not_quoted) {
  const char *names[] = {"format",    "scheme",      "units", "context",
                         "tokenizer", "fingerprint", "id",    "x"};
  flipmark_key *keys[] = {key_of_kind(0, 1), small_engine_key(0x9d3c71e85ab04f62)}, *read;
  for (size_t k = 0; k < COUNT_OF(keys); k++) {
    char text[FLIPMARK_KEY_TEXT_SIZE], damaged[3 * sizeof text], start[32], secret[65];
    flipmark_key_export(keys[k], text);
    assert_int_equal(sscanf(strstr(text, "secret"), "secret = %64s", secret), 1);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
      int length = snprintf(start, sizeof start, "%s = ", names[i]);
      const char *line = strstr(text, start), *rest = line ? strchr(line, '\n') + 1 : text;
      length = snprintf(
          damaged, sizeof damaged, "%.*s%.*s%s\n%s%s", line ? (int)(line - text) : 0, text, length,
          start, secret,
          strcmp(names[i], "tokenizer") == 0 ? "fingerprint = 5514bb5273285a24\n" : "", rest);
      assert_refused(KEY, flipmark_key_parse(damaged, (size_t)length, &read), "");
      assert_no_digits_of(secret);
    }
    /* A message is cut at 1,024 bytes, which must not leave a piece too short to be noticed. */
    snprintf(damaged, sizeof damaged, "%.*s/%s", 990,
             (char *)memset(damaged + sizeof text, 'x', 990), SECRET);
    const char *paths[] = {text, strstr(text, "secret"), secret, damaged};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
      assert_refused(SYSTEM, flipmark_key_load(paths[i], &read), "");
      assert_no_digits_of(paths[i] == damaged ? SECRET : secret);
    }
    flipmark_key_free(keys[k]);
  }
}

TEST(a_key_that_others_can_read_says_so) {
  flipmark_key *key = key_of_kind(0, 1), *read;
  assert_ok(flipmark_key_save(key, "my.key"));
  const mode_t modes[] = {0600, 0400, 0640, 0604};
  for (size_t i = 0; i < COUNT_OF(modes); i++) {
    assert_int_equal(chmod("my.key", modes[i]), 0);
    assert_ok(flipmark_key_load("my.key", &read));
    const char *warning = flipmark_key_describe(read)->warning;
    assert_int_equal(warning && strstr(warning, "chmod 600"), i >= 2);
    flipmark_key_free(read);
  }
  unlink("my.key");
  flipmark_key_free(key);
}

TEST(a_secret_that_can_be_guessed_says_so) {
  const uint64_t secrets[] = {42, 20270104123456, 0x9d3c71e85ab04f62};
  for (size_t i = 0; i < COUNT_OF(secrets); i++) {
    flipmark_key *key = small_engine_key(secrets[i]);
    const char *warning = flipmark_key_describe(key)->warning;
    assert_int_equal(warning && strstr(warning, "guessed"), i < 2);
    flipmark_key_free(key);
  }
}

int main(void) {
  char folder[] = "/tmp/flipmark-secrets-XXXXXX";
  if (!mkdtemp(folder) || chdir(folder) != 0) return 1;
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(secrets_are_blanked_and_public_numbers_are_not),
      cmocka_unit_test(a_secret_on_any_line_or_as_a_path_is_not_quoted),
      cmocka_unit_test(a_key_that_others_can_read_says_so),
      cmocka_unit_test(a_secret_that_can_be_guessed_says_so),
  };
  return cmocka_run_group_tests(tests, NULL, NULL) | rmdir(folder);
}
