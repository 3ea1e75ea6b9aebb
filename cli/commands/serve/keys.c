#include "keys.h"
#include "allocate.h"
#include "load_keys.h"
#include "output.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { BYTES_A_TOKEN = 4, MOST_QUICK_BYTES = 1 << 15, PAGE_BYTES = 4096 };
enum { USUAL_SECONDS = 5, MODEL_SECONDS = 30 };
#define QUICK_SECONDS 1e-3

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static key_set *current;

static bool goes_on(void *bench, double done) {
  (void)done;
  return effort_goes_on(((workbench *)bench)->work);
}

/* A reload may come here while a request does. */
static flipmark_status attach_model(void *helper, flipmark_detector *detector) {
  static pthread_mutex_t attaching = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&attaching);
  flipmark_status status = model_reader_attach(helper, detector);
  pthread_mutex_unlock(&attaching);
  return status;
}

static workbench *workbench_new(const key_set *keys) {
  workbench *bench = must_have(malloc(sizeof *bench));
  *bench = (workbench){.batches = batch_parser_new()};
  flipmark_detector_options options = keys->options;
  options.progress = goes_on;
  options.progress_self = bench;
  if (flipmark_checker_new(keys->ring, &options, &bench->checker)) must_have(NULL);
  if (keys->helper) flipmark_checker_set_up(bench->checker, attach_model, keys->helper);
  return bench;
}

workbench *workbench_take(key_set *keys, effort *work) {
  pthread_mutex_lock(&lock);
  workbench *bench = keys->idle;
  if (bench) keys->idle = bench->next;
  pthread_mutex_unlock(&lock);
  if (!bench) bench = workbench_new(keys);
  bench->work = work;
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

/* A token costs a million times more under some keys than under others. On an event loop the worst
 * case counts, which is a token for each byte. */
static void price(key_set *keys, const flipmark_detector *detector, double outsiders_seconds) {
  keys->seconds_a_byte = flipmark_detector_estimate(detector, MOST_QUICK_BYTES) / MOST_QUICK_BYTES;
  keys->quick_bytes =
      (size_t)fmin(QUICK_SECONDS / keys->seconds_a_byte / BYTES_A_TOKEN, MOST_QUICK_BYTES);
  /* However slow the keys, the default lets anyone check a page of text. */
  double usual =
      fmax(keys->helper ? MODEL_SECONDS : USUAL_SECONDS, PAGE_BYTES * keys->seconds_a_byte);
  keys->outsiders_seconds = outsiders_seconds ? outsiders_seconds : usual;
  keys->outsiders_bytes =
      (size_t)fmin(keys->outsiders_seconds / keys->seconds_a_byte, FLIPMARK_TEXT_LIMIT);
}

/* A missing tokenizer, or a model that suits no key, must stop the start and not a caller. */
static bool try_out(key_set *keys, double outsiders_seconds) {
  for (size_t i = 0; flipmark_ring_key(keys->ring, i); i++)
    keys->reads_text |= key_at(keys, i)->fingerprint || key_at(keys, i)->words;
  if (!keys->reads_text)
    fputs("These keys are for token ids only, so texts will be refused.\n", stderr);
  workbench *bench = workbench_take(keys, NULL);
  flipmark_detector *detector;
  bool works = !flipmark_checker_detector(bench->checker, keys->reads_text, &detector) ||
               !fail("%s", flipmark_last_error());
  if (works) price(keys, detector, outsiders_seconds);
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

bool keys_load(const arguments *given, const key_settings *settings) {
  key_set *keys = must_have(malloc(sizeof *keys));
  *keys = (key_set){.ring = load_ring(given),
                    .options = {.size = sizeof keys->options, .alpha = settings->alpha},
                    .helper = settings->helper,
                    .holders = 1};
  if (!keys->ring || !try_out(keys, settings->outsiders_seconds) ||
      !secrets_load(given, !current, &keys->secrets)) {
    keys_release(keys);
    return false;
  }
  name_detector(keys);
  snprintf(keys->alpha, sizeof keys->alpha, "%.12g", settings->alpha);
  fprintf(stderr, "Detector %s, alpha %s, public key %s\n", keys->detector, keys->alpha,
          keys->secrets.signer.public_key);
  replace(keys);
  return true;
}

void keys_unload(void) { replace(NULL); }
