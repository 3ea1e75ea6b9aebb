/* No message here quotes more of a line than a short name, since any line may hold the secret. */
#include "key/key_text.h"
#include "key/secrets.h"
#include "key/signing_key.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char SPACE[] = " \t\r";

/* The host program's locale may write 0,25. */
static locale_t enter_c_locale(void) { return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0)); }

static void leave_c_locale(locale_t before) {
  locale_t ours = uselocale(before);
  if (ours != before) freelocale(ours);
}

static char *trim(char *text) {
  text += strspn(text, SPACE);
  for (size_t end = strlen(text); end && strchr(SPACE, text[end - 1]);) text[--end] = 0;
  return text;
}

static flipmark_status read_line(char *line, size_t number, const char *values[]) {
  if (!*line || *line == '#') return FLIPMARK_OK;
  char *equals = strchr(line, '=');
  if (!equals) return FAIL(KEY, "line %zu is not 'name = value'; is this a key file?", number);
  *equals = 0;
  const char *name = trim(line);
  for (int setting = 0; setting < FM_SETTING_COUNT; setting++) {
    if (strcasecmp(name, fm_setting_names[setting]) != 0) continue;
    if (values[setting]) return FAIL(KEY, "line %zu repeats '%s'; keep one", number, name);
    values[setting] = trim(equals + 1);
    const char *value = values[setting];
    if (setting == FM_FORMAT && (*value < '1' || *value > '3' || value[1]))
      return FAIL(KEY, "this release reads formats 1 to 3, not '%s'; upgrade flipmark",
                  strlen(value) <= 3 ? value : "...");
    return FLIPMARK_OK;
  }
  bool quotable = strlen(name) < 16 && !name[strspn(name, "abcdefghijklmnopqrstuvwxyz-_")];
  return FAIL(KEY, "line %zu has the unknown name '%s'; correct it, or remove it", number,
              quotable ? name : "...");
}

static flipmark_status read_lines(char *text, const char *values[]) {
  if (strncmp(text, "\xEF\xBB\xBF", 3) == 0) text += 3;
  for (size_t number = 1; *text; number++) {
    size_t length = strcspn(text, "\r\n");
    char *next = text + length + (strncmp(text + length, "\r\n", 2) == 0 ? 2 : text[length] != 0);
    text[length] = 0;
    TRY(read_line(trim(text), number, values));
    text = next;
  }
  return FLIPMARK_OK;
}

static flipmark_status read_real(const char *values[], fm_setting setting, double *out) {
  if (!values[setting]) return FLIPMARK_OK;
  char *end;
  locale_t before = enter_c_locale();
  *out = strtod(values[setting], &end);
  leave_c_locale(before);
  if (end > values[setting] && !*end) return FLIPMARK_OK;
  return FAIL(KEY, "'%s' must be a number, such as 0.5", fm_setting_names[setting]);
}

static flipmark_status read_count(const char *values[], fm_setting setting, uint32_t *out) {
  if (!values[setting]) return FLIPMARK_OK;
  size_t digits = strspn(values[setting], "0123456789");
  if (!digits || digits > 9 || values[setting][digits])
    return FAIL(KEY, "'%s' must be a whole number of 1 to 9 digits", fm_setting_names[setting]);
  *out = (uint32_t)strtoul(values[setting], NULL, 10);
  return FLIPMARK_OK;
}

static bool decode_hex(const char *digits, size_t count, uint8_t *bytes) {
  if (strspn(digits, "0123456789abcdefABCDEF") != 2 * count || digits[2 * count]) return false;
  for (size_t i = 0; i < 2 * count; i++)
    bytes[i / 2] = (uint8_t)(bytes[i / 2] << 4 | ((digits[i] & 15) + (digits[i] > '9' ? 9 : 0)));
  return true;
}

static flipmark_status read_hex(const char *values[], fm_setting setting, size_t count,
                                fm_secret *out) {
  uint8_t bytes[32] = {0};
  if (!decode_hex(values[setting], count, bytes))
    return FAIL(KEY, "'%s' must be %zu hex digits; restore the file from a copy",
                fm_setting_names[setting], 2 * count);
  *out = fm_secret_from_bytes(bytes);
  fm_wipe(bytes, sizeof bytes);
  return FLIPMARK_OK;
}

/* Another engine's secret is a run of numbers, each of 16 digits. */
static flipmark_status read_secret(const char *values[], flipmark_key *key) {
  if (key->info.signs) TRY(read_hex(values, FM_PUBLIC_KEY, 32, &key->public_key));
  if (key->info.is_public) return fm_key_drop_secret(key);
  if (!key->scheme->recipe) return read_hex(values, FM_SECRET, 32, &key->secret);
  uint8_t bytes[sizeof key->imported.words] = {0};
  size_t count = key->imported.word_count = strlen(values[FM_SECRET]) / 16;
  if (count > FM_MOST_WORDS || !decode_hex(values[FM_SECRET], 8 * count, bytes))
    return FAIL(KEY,
                "'secret' must be 16 hex digits for each number; restore the file from a copy");
  for (size_t i = 0; i < 8 * count; i++)
    key->imported.words[i / 8] = key->imported.words[i / 8] << 8 | bytes[i];
  fm_wipe(bytes, sizeof bytes);
  return FLIPMARK_OK;
}

static flipmark_status check_names(const char *values[], flipmark_key *key) {
  if (!values[FM_FORMAT] || !values[FM_SCHEME])
    return FAIL(KEY, "'%s' is missing; is this a key file? 'flipmark keygen' makes one",
                fm_setting_names[values[FM_FORMAT] ? FM_SCHEME : FM_FORMAT]);
  TRY(fm_scheme_find(values[FM_SCHEME], &key->scheme));
  key->info.words = *values[FM_FORMAT] >= '0' + FM_WORD_FORMAT;
  key->info.signs = *values[FM_FORMAT] == '0' + FM_SIGNING_FORMAT;
  key->info.is_public = key->info.signs && !values[FM_SECRET];
  if (key->info.words && !fm_scheme_has(key->scheme, FM_UNITS))
    return FAIL(KEY, "format %u is for word keys, which %s has not; restore the file from a copy",
                fm_key_format(key), key->scheme->name);
  if (key->info.words && values[FM_UNITS] && strcasecmp(values[FM_UNITS], "words") != 0)
    return FAIL(KEY, "'units' must be 'words'; restore the file from a copy");
  for (fm_setting setting = 0; setting < FM_SETTING_COUNT; setting++) {
    const char *name = fm_setting_names[setting];
    bool applies = fm_key_has(key, setting);
    bool optional = setting == FM_TOKENIZER || setting == FM_SPLITTING ||
                    (setting == FM_FINGERPRINT && !values[FM_TOKENIZER] && !values[FM_SPLITTING]);
    if (values[setting] && !fm_scheme_has(key->scheme, setting))
      return FAIL(KEY, "the scheme %s has no '%s'; remove that line", key->scheme->name, name);
    if (values[setting] && !applies)
      return FAIL(KEY, "format %u has no '%s'; remove that line", fm_key_format(key), name);
    if (!values[setting] && applies && !optional)
      return FAIL(KEY, "'%s' is missing; restore the file from a copy", name);
  }
  return FLIPMARK_OK;
}

static flipmark_status read_name(const char *values[], fm_setting setting, char out[FM_NAME_SIZE]) {
  if (!values[setting]) return FLIPMARK_OK;
  fm_secret name;
  TRY(read_hex(values, setting, 8, &name));
  fm_secret_to_hex(&name, 8, out);
  return FLIPMARK_OK;
}

/* These lines are shown, and the tokenizer's name may be sent to a hub. */
static flipmark_status check_public_lines(const char *values[]) {
  for (fm_setting setting = FM_TOKENIZER; values[FM_SECRET] && setting < FM_KEY_ID; setting++)
    if (values[setting] && fm_quotes_secret(values[setting], values[FM_SECRET]))
      return FAIL(
          KEY,
          "the '%s' line holds digits of the secret; correct it, or restore the file from a copy",
          fm_setting_names[setting]);
  return FLIPMARK_OK;
}

static flipmark_status read_key(char *text, const char *folder, flipmark_key *key) {
  const char *values[FM_SETTING_COUNT] = {0};
  TRY(read_lines(text, values));
  TRY(check_names(values, key));
  TRY(read_count(values, FM_CONTEXT, &key->info.context));
  TRY(read_count(values, FM_VARIANTS, &key->info.variants));
  TRY(read_real(values, FM_GAMMA, &key->info.gamma));
  TRY(read_real(values, FM_DELTA, &key->info.delta));
  TRY(read_count(values, FM_SEED_BITS, &key->info.seed_bits));
  TRY(read_count(values, FM_BITS, &key->info.bits));
  TRY(read_real(values, FM_MIX, &key->imported.mix));
  TRY(read_count(values, FM_HISTORY, &key->imported.history));
  TRY(read_count(values, FM_TABLE_SIZE, &key->imported.table_size));
  TRY(read_secret(values, key));
  TRY(check_public_lines(values));
  TRY(read_name(values, FM_FINGERPRINT, key->fingerprint));
  TRY(read_name(values, FM_SPLITTING, key->splitting));
  if (values[FM_TOKENIZER])
    TRY(fm_key_set_tokenizer(key, values[FM_TOKENIZER], folder ? folder : "."));
  char id[FM_NAME_SIZE];
  TRY(read_name(values, FM_KEY_ID, id));
  TRY(fm_key_complete(key));
  if (strcmp(id, key->id) == 0) return FLIPMARK_OK;
  return FAIL(KEY, "the id does not match: the secret or a setting has changed since the key was "
                   "made; restore the file from a copy");
}

flipmark_status fm_key_from_text(const char *text, size_t length, const char *folder,
                                 flipmark_key **key) {
  *key = NULL;
  if (length > FM_MOST_KEY_FILE)
    return FAIL(KEY, "this is too large for a key file, which has at most %d bytes",
                FM_MOST_KEY_FILE);
  if (memchr(text, 0, length))
    return FAIL(KEY, "this is not UTF-8 text; if it is a key file, save it again as UTF-8");
  char *copy = strndup(text, length);
  flipmark_key *read = calloc(1, sizeof *read);
  flipmark_status status = copy && read ? read_key(copy, folder, read) : FAIL_MEMORY();
  if (copy) fm_wipe(copy, length);
  free(copy);
  if (status) flipmark_key_free(read);
  *key = status ? NULL : read;
  return status == FLIPMARK_ERROR_ARGUMENT ? FLIPMARK_ERROR_KEY : status;
}

static const char *path_from(const char *folder, const char *path) {
  size_t length = folder ? strlen(folder) : 0;
  if (!length || strncmp(path, folder, length) != 0) return path;
  if (!path[length]) return ".";
  return path[length] == '/' && !strchr(SPACE, path[length + 1]) ? path + length + 1 : path;
}

static void write_secret(const flipmark_key *key, char *out) {
  uint8_t bytes[sizeof key->imported.words];
  size_t count = key->scheme->recipe ? 8 * key->imported.word_count : sizeof key->secret;
  if (key->scheme->recipe) {
    for (size_t i = 0; i < count; i++)
      bytes[i] = (uint8_t)(key->imported.words[i / 8] >> (56 - i % 8 * 8));
  } else {
    fm_secret_to_bytes(&key->secret, bytes);
  }
  fm_bytes_to_hex(bytes, count, out);
  fm_wipe(bytes, sizeof bytes);
}

void fm_key_to_text(const flipmark_key *key, const char *folder,
                    char text[FLIPMARK_KEY_TEXT_SIZE]) {
  const flipmark_key_info *info = &key->info;
  char secret[2 * sizeof key->imported.words + 1];
  write_secret(key, secret);
  char public_key[2 * sizeof key->public_key + 1];
  fm_secret_to_hex(&key->public_key, sizeof key->public_key, public_key);
  const double numbers[FM_SETTING_COUNT] = {[FM_FORMAT] = fm_key_format(key),
                                            [FM_CONTEXT] = info->context,
                                            [FM_VARIANTS] = info->variants,
                                            [FM_GAMMA] = info->gamma,
                                            [FM_DELTA] = info->delta,
                                            [FM_SEED_BITS] = info->seed_bits,
                                            [FM_BITS] = info->bits,
                                            [FM_MIX] = key->imported.mix,
                                            [FM_HISTORY] = key->imported.history,
                                            [FM_TABLE_SIZE] = key->imported.table_size};
  const char *words[FM_SETTING_COUNT] = {
      [FM_SCHEME] = info->scheme,
      [FM_UNITS] = "words",
      [FM_TOKENIZER] = key->tokenizer ? path_from(folder, key->tokenizer) : NULL,
      [FM_FINGERPRINT] = info->fingerprint,
      [FM_SPLITTING] = info->splitting,
      [FM_PUBLIC_KEY] = public_key,
      [FM_KEY_ID] = info->id,
      [FM_SECRET] = secret};
  locale_t before = enter_c_locale();
  size_t length = 0;
  for (fm_setting setting = 0; setting < FM_SETTING_COUNT; setting++) {
    if (!fm_key_has(key, setting) || (setting > FM_TABLE_SIZE && !words[setting])) continue;
    char number[32];
    snprintf(number, sizeof number, "%.15g", numbers[setting]);
    if (strtod(number, NULL) != numbers[setting])
      snprintf(number, sizeof number, "%.17g", numbers[setting]);
    length += (size_t)snprintf(text + length, FLIPMARK_KEY_TEXT_SIZE - length, "%s = %s\n",
                               fm_setting_names[setting], words[setting] ? words[setting] : number);
  }
  leave_c_locale(before);
  fm_wipe(secret, sizeof secret);
}

flipmark_status flipmark_key_parse(const char *text, size_t length, flipmark_key **key) {
  REQUIRE(text);
  REQUIRE(key);
  return fm_key_from_text(text, length, NULL, key);
}

void flipmark_key_export(const flipmark_key *key, char text[FLIPMARK_KEY_TEXT_SIZE]) {
  fm_key_to_text(key, NULL, text);
}
