#include "keys.h"
#include "allocate.h"
#include "clock.h"
#include "load_keys.h"
#include "output.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { PROBE_TOKENS = 128, PROBE_RUNS = 3, MOST_QUICK_BYTES = 1 << 15 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static key_set *current;

workbench *workbench_take(key_set *keys) {
  pthread_mutex_lock(&lock);
  workbench *bench = keys->idle;
  if (bench) keys->idle = bench->next;
  pthread_mutex_unlock(&lock);
  if (bench) return bench;
  bench = must_have(malloc(sizeof *bench));
  *bench = (workbench){.batches = batch_parser_new()};
  if (flipmark_checker_new(keys->ring, &keys->options, &bench->checker)) must_have(NULL);
  return bench;
}

void workbench_return(key_set *keys, workbench *bench) {
  pthread_mutex_lock(&lock);
  bench->next = keys->idle;
  keys->idle = bench;
  pthread_mutex_unlock(&lock);
}

key_set *keys_hold(void) {
  pthread_mutex_lock(&lock);
  key_set *keys = current;
  keys->holders++;
  pthread_mutex_unlock(&lock);
  return keys;
}

void keys_release(key_set *keys) {
  if (!keys) return;
  pthread_mutex_lock(&lock);
  bool last = --keys->holders == 0;
  pthread_mutex_unlock(&lock);
  if (!last) return;
  for (workbench *bench; (bench = keys->idle); free(bench)) {
    keys->idle = bench->next;
    flipmark_checker_free(bench->checker);
    batch_parser_free(bench->batches);
    json_free(&bench->rows);
  }
  flipmark_ring_free(keys->ring);
  sodium_memzero(&keys->secrets, sizeof keys->secrets);
  free(keys);
}

static const flipmark_key_info *key_at(const key_set *keys, size_t index) {
  return flipmark_key_describe(flipmark_ring_key(keys->ring, index));
}

/* Hashes the distinct key ids in ascending order. The hash is keyed, since an imported secret can
 * be short enough to be searched for, by anyone who could compute the name. */
static void name_detector(key_set *keys) {
  crypto_auth_hmacsha256_state state;
  crypto_auth_hmacsha256_init(&state, keys->secrets.signer.secret, crypto_sign_SEEDBYTES);
  for (const char *last = "", *next;; last = next) {
    next = NULL;
    for (size_t i = 0; flipmark_ring_key(keys->ring, i); i++) {
      const char *id = key_at(keys, i)->id;
      if (strcmp(id, last) > 0 && (!next || strcmp(id, next) < 0)) next = id;
    }
    if (!next) break;
    crypto_auth_hmacsha256_update(&state, (const uint8_t *)next, strlen(next));
  }
  uint8_t digest[crypto_auth_hmacsha256_BYTES];
  crypto_auth_hmacsha256_final(&state, digest);
  sodium_memzero(&state, sizeof state);
  sodium_bin2hex(keys->detector, sizeof keys->detector, digest, sizeof keys->detector / 2);
}

static bool prepares(flipmark_checker *tester, bool for_text) {
  flipmark_detector *detector;
  return !flipmark_checker_detector(tester, for_text, &detector) ||
         !fail("%s", flipmark_last_error());
}

/* A missing tokenizer must stop the start, and not the first caller. */
static bool reads_text(const key_set *keys, flipmark_checker *tester) {
  for (size_t i = 0; flipmark_ring_key(keys->ring, i); i++)
    if (key_at(keys, i)->fingerprint || key_at(keys, i)->words) return prepares(tester, true);
  fputs("These keys are for token ids only, so texts will be refused.\n", stderr);
  return true;
}

/* A token costs a million times more under some keys than under others, so this times them. A
 * byte is taken for a token, which is the worst case. */
static bool measure(key_set *keys, flipmark_checker *tester) {
  flipmark_token ids[PROBE_TOKENS];
  char words[3 * PROBE_TOKENS];
  for (size_t i = 0; i < PROBE_TOKENS; i++) {
    ids[i] = (flipmark_token)i;
    memcpy(words + 3 * i, (char[]){(char)('a' + i % 26), (char)('a' + i / 26), ' '}, 3);
  }
  flipmark_query probe = {.size = sizeof probe, .ids = ids, .count = PROBE_TOKENS};
  for (size_t i = 0; flipmark_ring_key(keys->ring, i); i++)
    if (key_at(keys, i)->words)
      probe = (flipmark_query){.size = sizeof probe, .text = words, .length = sizeof words};
  if (!prepares(tester, probe.text != NULL)) return false;
  double least = INFINITY;
  for (int run = 0; run < PROBE_RUNS; run++) {
    double start = clock_seconds(CLOCK_THREAD_CPUTIME_ID);
    const flipmark_finding *found;
    if (!flipmark_check(tester, &probe, &found))
      least = fmin(least, clock_seconds(CLOCK_THREAD_CPUTIME_ID) - start);
  }
  keys->quick_bytes = (size_t)fmin(1e-3 / least * PROBE_TOKENS, MOST_QUICK_BYTES);
  return true;
}

static bool try_out(key_set *keys) {
  workbench *bench = workbench_take(keys);
  bool works = reads_text(keys, bench->checker) && measure(keys, bench->checker);
  workbench_return(keys, bench);
  return works;
}

static void replace(key_set *keys) {
  pthread_mutex_lock(&lock);
  key_set *old = current;
  current = keys;
  pthread_mutex_unlock(&lock);
  keys_release(old);
}

bool keys_load(const arguments *given, double alpha) {
  key_set *keys = must_have(malloc(sizeof *keys));
  *keys = (key_set){.ring = load_ring(given),
                    .options = {.size = sizeof keys->options, .alpha = alpha},
                    .holders = 1};
  if (!keys->ring || !try_out(keys) || !secrets_load(given, !current, &keys->secrets)) {
    keys_release(keys);
    return false;
  }
  name_detector(keys);
  snprintf(keys->alpha, sizeof keys->alpha, "%.12g", alpha);
  fprintf(stderr, "Detector %s, alpha %s, public key %s\n", keys->detector, keys->alpha,
          keys->secrets.signer.public_key);
  replace(keys);
  return true;
}

void keys_unload(void) { replace(NULL); }
