#include "key/key.h"
#include "key/signing_key.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_SEED_BITS = 64, MOST_SEED_BITS = 65535, MOST_VARIANTS = 1 << 20, MOST_BITS = 24 };
enum { MOST_ENGINE_CONTEXT = 64, MOST_HISTORY = 999999999, LEAST_TABLE = 1 << 12 };
/* Anyone can try guesses against a key's public id, and rented GPUs would try this many. */
enum { WORD_CONTEXT = 2, GUESSABLE_BITS = 52 };
static const double DEFAULT_GAMMA = 0.25, DEFAULT_DELTA = 2, MOST_DELTA = 1e6;

void fm_key_warn(flipmark_key *key, const char *format, ...) {
  size_t length = strlen(key->warning);
  if (length && length + 1 < sizeof key->warning) key->warning[length++] = ' ';
  va_list values;
  va_start(values, format);
  vsnprintf(key->warning + length, sizeof key->warning - length, format, values);
  va_end(values);
  flipmark_hide_secrets(key->warning);
  key->info.warning = key->warning;
}

bool fm_key_has(const flipmark_key *key, fm_setting setting) {
  if (setting == FM_PUBLIC_KEY) return key->info.signs;
  if (setting == FM_SECRET) return !key->info.is_public;
  if (key->info.signs) return setting <= FM_SCHEME || setting == FM_KEY_ID;
  bool for_tokens = setting == FM_SEED_BITS || setting == FM_TOKENIZER ||
                    setting == FM_FINGERPRINT || setting == FM_SPLITTING;
  bool suits_units = key->info.words ? !for_tokens : setting != FM_UNITS;
  return suits_units && fm_scheme_has(key->scheme, setting);
}

static flipmark_status check_range(const flipmark_key *key, fm_setting setting, double value,
                                   double least, double most) {
  const char *name = fm_setting_names[setting];
  if (key->info.signs || !fm_scheme_has(key->scheme, setting))
    return value == 0 ? FLIPMARK_OK
                      : FAIL(ARGUMENT, "the scheme %s has no '%s'; leave it out, or choose another",
                             key->scheme->name, name);
  if (value >= least && value <= most) return FLIPMARK_OK;
  return FAIL(ARGUMENT, "'%s' is %.10g, but must be from %.10g to %.10g", name, value, least, most);
}

static flipmark_status complete_imported(flipmark_key *key) {
  const fm_recipe *recipe = key->scheme->recipe;
  fm_imported *mark = &key->imported;
  if (mark->word_count < recipe->least_words || mark->word_count > recipe->most_words)
    return FAIL(ARGUMENT, "the secret has %zu numbers, and %s takes from %zu to %zu",
                mark->word_count, key->scheme->name, recipe->least_words, recipe->most_words);
  fm_imported_digest(mark, &key->secret);
  return recipe->prepare ? recipe->prepare(mark) : FLIPMARK_OK;
}

flipmark_status fm_key_complete(flipmark_key *key) {
  flipmark_key_info *info = &key->info;
  TRY(check_range(key, FM_CONTEXT, info->context, 1,
                  key->scheme->recipe ? MOST_ENGINE_CONTEXT : FM_MOST_CONTEXT));
  TRY(check_range(key, FM_VARIANTS, info->variants, 1, MOST_VARIANTS));
  TRY(check_range(key, FM_GAMMA, info->gamma, 1 / 256.0, 255 / 256.0));
  TRY(check_range(key, FM_DELTA, info->delta, 1e-30, MOST_DELTA));
  TRY(check_range(key, FM_SEED_BITS, info->seed_bits, key->scheme->always_seeded, MOST_SEED_BITS));
  TRY(check_range(key, FM_BITS, info->bits, 1, MOST_BITS));
  TRY(check_range(key, FM_MIX, key->imported.mix, 0, 1));
  TRY(check_range(key, FM_HISTORY, key->imported.history, 1, MOST_HISTORY));
  TRY(check_range(key, FM_TABLE_SIZE, key->imported.table_size, LEAST_TABLE, 1 << 24));
  if (key->scheme->recipe) TRY(complete_imported(key));
  if (256 * info->gamma != fm_key_green_limit(key))
    return FAIL(ARGUMENT, "'gamma' must be a multiple of 1/256; the nearest is %.8g",
                round(256 * info->gamma) / 256);
  if (memcmp(&key->secret, &(fm_secret){{0}}, sizeof key->secret) == 0)
    return FAIL(ARGUMENT, "a secret of zeros is no secret; make a new key");

  fm_stream stream = {key->secret,
                      {FM_ID, fm_key_format(key), key->scheme->number, info->context,
                       info->variants, fm_key_green_limit(key), info->seed_bits, info->bits},
                      8};
  fm_secret digest = fm_stream_secret(&stream);
  key->salt = digest.words[2] | (uint64_t)digest.words[3] << 32;
  if (info->signs) { /* Both halves have one id. */
    stream.secret = key->public_key;
    digest = fm_stream_secret(&stream);
    fm_secret_to_bytes(&key->public_key, key->public_bytes);
    info->public_key = key->public_bytes;
  }
  fm_wipe(&stream, sizeof stream);
  fm_secret_to_hex(&digest, 8, key->id);
  info->id = key->id;
  info->scheme = key->scheme->name;
  info->tokenizer = key->tokenizer;
  info->fingerprint = key->fingerprint[0] ? key->fingerprint : NULL;
  info->splitting = key->splitting[0] ? key->splitting : NULL;
  if (key->scheme->recipe && fm_imported_secret_bits(&key->imported) <= GUESSABLE_BITS)
    fm_key_warn(key,
                "The secret of key %s is small enough to be guessed from that public id, or from "
                "marked text; give the engine a random key of 64 bits.",
                key->id);
  info->biases_logits = key->scheme->biases_logits;
  info->rule = key->scheme->rule;
  info->gpu_kernel = info->seed_bits || info->signs ? NULL : key->scheme->gpu_kernel;
  return FLIPMARK_OK;
}

flipmark_status fm_key_set_tokenizer(flipmark_key *key, const char *name, const char *folder) {
  char path[2 * FM_MOST_TOKENIZER_NAME];
  snprintf(path, sizeof path, "%s/%s", *name == '/' ? "" : folder, name);
  /* Only the folder is resolved: a hub cache's files are links to blobs with no useful name. */
  char *slash = strrchr(path, '/'), *whole = realpath(path, NULL), *parent = NULL;
  if (whole && slash && slash[1] && slash[1] != '.') {
    *slash = 0;
    parent = realpath(path, NULL);
  }
  char location[2 * FM_MOST_TOKENIZER_NAME];
  snprintf(location, sizeof location, "%s%s%s",
           parent  ? parent
           : whole ? whole
                   : name,
           parent ? "/" : "", parent ? slash + 1 : "");
  free(whole);
  free(parent);
  size_t length = strlen(location);
  if (!length || length >= FM_MOST_TOKENIZER_NAME || strpbrk(location, "\r\n") ||
      strchr(" \t", location[0]) || strchr(" \t", location[length - 1]))
    return FAIL(ARGUMENT,
                "the tokenizer's name must be one line of 1 to %d bytes, with no space at its ends",
                FM_MOST_TOKENIZER_NAME - 1);
  key->tokenizer = strdup(location);
  return key->tokenizer ? FLIPMARK_OK : FAIL_MEMORY();
}

static flipmark_status take_mark(flipmark_key *key, const flipmark_engine_mark *mark) {
  const fm_scheme *scheme = key->scheme;
  if (!mark && !scheme->recipe) return fm_random_bytes(&key->secret, sizeof key->secret);
  if (!mark)
    return FAIL(ARGUMENT, "%s is another engine's mark; 'flipmark import' makes its key",
                scheme->name);
  if (!scheme->recipe)
    return FAIL(ARGUMENT, "%s is flipmark's own scheme; generate its key", scheme->name);
  flipmark_engine_mark own = {0};
  TAKE_STRUCT(&own, mark, flipmark_engine_mark, source_bits);
  REQUIRE(own.secret);
  key->imported = (fm_imported){.word_count = own.secret_count,
                                .mix = own.mix,
                                .history = own.history,
                                .table_size = own.table_size,
                                .source_bits = own.source_bits};
  memcpy(key->imported.words, own.secret, MIN(own.secret_count, FM_MOST_WORDS) * sizeof(uint64_t));
  return FLIPMARK_OK;
}

static flipmark_status check_word_options(const flipmark_key_options *options,
                                          const fm_scheme *scheme) {
  if (!fm_scheme_has(scheme, FM_UNITS))
    return FAIL(ARGUMENT, "%s cannot mark words; choose pf or gumbel", scheme->name);
  if (options->undetectable || options->seed_bits)
    return FAIL(ARGUMENT, "a word key cannot be undetectable; ask for only one of the two");
  if (options->tokenizer || options->tokenizer_name)
    return FAIL(ARGUMENT,
                "a word key serves every model, so it names no tokenizer; leave that out");
  return FLIPMARK_OK;
}

static flipmark_status take_options(flipmark_key *key, const flipmark_key_options *options,
                                    const flipmark_engine_mark *mark) {
  bool seeded = options->undetectable || options->seed_bits;
  const char *usual = seeded || options->signer ? "gumbel" : "pf";
  TRY(fm_scheme_find(options->scheme ? options->scheme : usual, &key->scheme));
  TRY(take_mark(key, mark));
  const fm_scheme *scheme = key->scheme;
  if (seeded && !fm_scheme_has(scheme, FM_SEED_BITS))
    return FAIL(ARGUMENT, "%s cannot be undetectable; choose gumbel, pf or cgz", scheme->name);

  flipmark_key_info *info = &key->info;
  info->words = options->words || options->signer;
  if (info->words) TRY(check_word_options(options, scheme));
  uint32_t usual_context = info->words ? WORD_CONTEXT : scheme->default_context;
  info->context = options->context ? options->context : usual_context;
  info->variants = options->variants > 1 ? options->variants : fm_scheme_has(scheme, FM_VARIANTS);
  info->gamma = options->gamma;
  info->delta = options->delta;
  info->seed_bits = options->seed_bits;
  if (info->gamma == 0 && fm_scheme_has(scheme, FM_GAMMA)) info->gamma = DEFAULT_GAMMA;
  if (info->delta == 0 && fm_scheme_has(scheme, FM_DELTA)) info->delta = DEFAULT_DELTA;
  if (!info->seed_bits && (seeded || scheme->always_seeded)) info->seed_bits = DEFAULT_SEED_BITS;
  if (fm_scheme_has(scheme, FM_BITS)) {
    if (!options->vocabulary || options->vocabulary > FLIPMARK_TOKEN_LIMIT)
      return FAIL(ARGUMENT, "%s needs a tokenizer, or the size of the vocabulary (1 to %d)",
                  scheme->name, FLIPMARK_TOKEN_LIMIT);
    do info->bits++;
    while (options->vocabulary > 1U << info->bits);
  }

  if (options->signer) TRY(fm_key_make_signing(key, options));
  if (options->tokenizer_name && !options->tokenizer)
    return FAIL(ARGUMENT, "a tokenizer's name needs the tokenizer too, for its fingerprint");
  if (options->tokenizer) TRY(fm_fingerprint(options->tokenizer, key->fingerprint));
  if (options->tokenizer) TRY(fm_splitting(options->tokenizer, key->splitting));
  if (options->tokenizer_name) TRY(fm_key_set_tokenizer(key, options->tokenizer_name, "."));
  return fm_key_complete(key);
}

static flipmark_status make_key(const flipmark_key_options *options,
                                const flipmark_engine_mark *mark, flipmark_key **key) {
  REQUIRE(key);
  *key = NULL;
  flipmark_key_options own = {0};
  if (options) TAKE_STRUCT(&own, options, flipmark_key_options, words);
  flipmark_key *made = calloc(1, sizeof *made);
  if (!made) return FAIL_MEMORY();
  flipmark_status status = take_options(made, &own, mark);
  if (status) flipmark_key_free(made);
  *key = status ? NULL : made;
  return status;
}

flipmark_status flipmark_key_generate(const flipmark_key_options *options, flipmark_key **key) {
  return make_key(options, NULL, key);
}

flipmark_status flipmark_key_import(const flipmark_key_options *options,
                                    const flipmark_engine_mark *mark, flipmark_key **key) {
  REQUIRE(mark);
  return make_key(options, mark, key);
}

const flipmark_key_info *flipmark_key_describe(const flipmark_key *key) { return &key->info; }

flipmark_status flipmark_key_check_tokenizer(const flipmark_key *key,
                                             const flipmark_tokenizer *tokenizer) {
  REQUIRE(key);
  if (key->info.words) return FLIPMARK_OK;
  const char *kind = "fingerprint", *needed = key->info.fingerprint;
  char found[FM_NAME_SIZE];
  TRY(fm_fingerprint(tokenizer, found));
  if (key->info.splitting && strcmp(found, needed) == 0) {
    kind = "way of splitting";
    needed = key->splitting;
    TRY(fm_splitting(tokenizer, found));
  }
  if (!needed || strcmp(found, needed) == 0) return FLIPMARK_OK;
  return FAIL(
      TOKENIZER,
      "wrong tokenizer: its %s is %s, but key %s needs %s; use %s, or make a key for this one",
      kind, found, key->id, needed,
      key->tokenizer ? key->tokenizer : "the one that the key was made for");
}

void flipmark_key_derive_tag_secret(const flipmark_key *key, uint8_t secret[32]) {
  fm_stream stream = {key->secret, {FM_TAG}, 1};
  stream.secret = fm_stream_secret(&stream);
  fm_secret_to_bytes(&stream.secret, secret);
  fm_wipe(&stream, sizeof stream);
}

void flipmark_key_free(flipmark_key *key) {
  if (!key) return;
  free(key->tokenizer);
  fm_imported_free(&key->imported);
  fm_wipe(key, sizeof *key);
  free(key);
}
