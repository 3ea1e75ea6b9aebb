/* Names and defaults are those of vLLM 0.36, SGLang 1.0 and transformers 5.17. */
#include "engines.h"
#include "fields.h"
#include "output.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MOST_CONTEXT = 64, MOST_HISTORY = 999999999 };

static uint64_t from_big_endian(const uint8_t bytes[8]) {
  uint64_t number = 0;
  for (int i = 0; i < 8; i++) number = number << 8 | bytes[i];
  return number;
}

/* ---- vLLM ---- */

static bool read_vllm_key_file(const char *path, uint64_t *key) {
  char *text;
  size_t length;
  if (!read_small_file(path, "the key_file", &text, &length)) return false;
  bool valid = parse_key(text, 10, key);
  free(text);
  return valid || REFUSE("the key_file %s must hold one whole number from 0 to 2^64 - 1", path);
}

static bool read_vllm_key(const engine_config *config, uint64_t *key) {
  const config_field *field = find_field(config, "key");
  const char *path = NULL;
  if (!field_text(config, "key_file", &path)) return false;
  if (!field == !path)
    return REFUSE("the configuration needs either 'key' or 'key_file', not both");
  if (path) return read_vllm_key_file(path, key);
  if (field->kind == FIELD_TEXT && parse_key(field->text, 10, key)) return true;
  if (field->kind != FIELD_WHOLE || field->real < 0)
    return REFUSE("vLLM's 'key' is a whole number from 0 to 2^64 - 1; is this SGLang's, in hex?");
  *key = field->wholes[0];
  return true;
}

static uint64_t derive_vllm_key(uint64_t key, char letter) {
  uint8_t message[13] = {'k', 'e', 'y', '_', (uint8_t)letter}, digest[crypto_hash_sha256_BYTES];
  for (int i = 0; i < 8; i++) message[5 + i] = (uint8_t)(key >> (56 - 8 * i));
  crypto_hash_sha256(digest, message, sizeof message);
  return from_big_endian(digest);
}

static bool read_vllm(const engine_config *config, imported_mark *out) {
  const char *algorithm = "gumbel", *prf = "philox";
  double alpha = 0.1;
  uint64_t key;
  *out = (imported_mark){"vllm-gumbel", 4, .mark.secret_count = 1};
  if (!check_names(config, "vLLM's watermark",
                   " key key_file algorithm alpha context_width prf deduplicate_contexts "
                   "deduplicate_contexts_max_history allow_target_only_watermarking enforce ") ||
      !read_vllm_key(config, &key) || !field_text(config, "algorithm", &algorithm) ||
      !field_text(config, "prf", &prf) || !field_share(config, "alpha", &alpha) ||
      !field_count(config, "context_width", 1, MOST_CONTEXT, &out->context))
    return false;
  if (strcmp(prf, "philox") != 0) return REFUSE("flipmark knows only the 'prf' philox");
  out->secret[0] = key;
  if (strcmp(algorithm, "gumbel") == 0) return true;
  if (strcmp(algorithm, "dual_key_gumbel") != 0)
    return REFUSE("flipmark knows only the 'algorithm' gumbel or dual_key_gumbel");
  *out = (imported_mark){
      "vllm-dual-gumbel",
      out->context,
      {derive_vllm_key(key, 'a'), derive_vllm_key(key, 'b')},
      {.secret_count = 2, .mix = alpha, .source_bits = 64 - (uint32_t)__builtin_clzll(key | 1)}};
  return true;
}

/* ---- SynthID. The first number of the secret is left to each engine. ---- */

static bool read_layers(const engine_config *config, const char *scheme, imported_mark *out) {
  const config_field *keys = find_field(config, "keys");
  uint32_t ngram = 5;
  if (!keys || keys->kind != FIELD_WHOLES || !keys->whole_count || keys->whole_count > MOST_LAYERS)
    return REFUSE("'keys' must be a list of 4 to %d whole numbers", MOST_LAYERS);
  *out = (imported_mark){scheme, .mark = {.secret_count = 1 + keys->whole_count, .history = 1024}};
  memcpy(out->secret + 1, keys->wholes, keys->whole_count * sizeof(uint64_t));
  if (!field_count(config, "ngram_len", 2, MOST_CONTEXT + 1, &ngram)) return false;
  out->context = ngram - 1;
  return field_count(config, "context_history_size", 1, MOST_HISTORY, &out->mark.history);
}

static bool read_transformers(const engine_config *config, imported_mark *out) {
  if (find_field(config, "greenlist_ratio") || find_field(config, "hashing_key"))
    return REFUSE("this is transformers' green-list watermark; flipmark imports only its SynthID");
  if (!find_field(config, "keys") || !find_field(config, "ngram_len"))
    return REFUSE("found no SynthID 'keys' and 'ngram_len'; give a generation_config.json that has "
                  "a watermarking_config, or that object alone");
  if (!check_names(config, "transformers' SynthID",
                   " keys ngram_len context_history_size sampling_table_seed sampling_table_size "
                   "skip_first_ngram_calls debug_mode ") ||
      !read_layers(config, "transformers-synthid", out))
    return false;
  const config_field *seed = find_field(config, "sampling_table_seed");
  if (seed && seed->kind != FIELD_WHOLE)
    return REFUSE("'sampling_table_seed' must be a whole number");
  out->secret[0] = seed ? seed->wholes[0] : 0;
  out->mark.table_size = 1 << 16;
  return field_count(config, "sampling_table_size", 1 << 12, 1 << 24, &out->mark.table_size);
}

/* ---- SGLang ---- */

/* The SHA-256 of the keys as a number, modulo 2^63 - 1. */
static uint64_t sglang_start(const uint64_t *keys, size_t count) {
  const uint64_t modulus = INT64_MAX;
  uint8_t message[8 * MOST_LAYERS], digest[crypto_hash_sha256_BYTES];
  for (size_t i = 0; i < 8 * count; i++) message[i] = (uint8_t)(keys[i / 8] >> i % 8 * 8);
  crypto_hash_sha256(digest, message, 8 * count);
  uint64_t rest = 0;
  for (size_t i = 0; i < sizeof digest; i += 8) /* 2^64 leaves 2. */
    rest = (2 * rest % modulus + from_big_endian(digest + i) % modulus) % modulus;
  return rest;
}

static bool read_sglang_synthid(const engine_config *config, imported_mark *out) {
  if (!check_names(config, "SGLang's SynthID",
                   " keys ngram_len num_candidates context_history_size skip_first_ngram_calls "
                   "default_enabled enforce_all ") ||
      !read_layers(config, "sglang-synthid", out))
    return false;
  out->secret[0] = sglang_start(out->secret + 1, out->mark.secret_count - 1);
  return true;
}

static bool append_hex_key(const engine_config *config, const char *name, imported_mark *out) {
  const config_field *field = find_field(config, name);
  if (!field)
    return REFUSE("the configuration has no '%s'; if each request brings its own, add it", name);
  return (field->kind == FIELD_TEXT &&
          parse_key(field->text, 16, &out->secret[out->mark.secret_count++])) ||
         REFUSE("SGLang's '%s' is 1 to 16 hex digits, in quotes; is this vLLM's?", name);
}

static bool read_sglang(const engine_config *config, imported_mark *out) {
  if (find_field(config, "keys")) return read_sglang_synthid(config, out);
  *out = (imported_mark){"sglang-gumbel", .context = 4};
  if (!check_names(config, "SGLang's Gumbel watermark",
                   " key key_b context_window mixing_probability max_probability default_enabled "
                   "enforce_all ") ||
      !append_hex_key(config, "key", out) ||
      !field_count(config, "context_window", 1, MOST_CONTEXT, &out->context))
    return false;
  double mix = 0.5;
  if (!field_share(config, "mixing_probability", &mix)) return false;
  if (!find_field(config, "key_b"))
    return mix == 0.5 || REFUSE("'mixing_probability' needs 'key_b'");
  out->scheme = "sglang-dual-gumbel";
  out->mark.mix = mix;
  return append_hex_key(config, "key_b", out);
}

const engine *find_engine(const char *name) {
  static const engine engines[] = {
      {"vllm", "watermark_config", read_vllm, ""},
      {"sglang", "watermark_config", read_sglang, ""},
      {"transformers", "watermarking_config", read_transformers,
       "It finds only marks made on a CPU: on a GPU, transformers makes another mark from the\n"
       "same keys. Try it on a text that you know to be marked.\n"},
  };
  for (size_t i = 0; i < sizeof engines / sizeof *engines; i++)
    if (strcasecmp(name, engines[i].name) == 0) return &engines[i];
  return NULL;
}
