/* Threads share a key, and nothing else. `make test` also runs this under ThreadSanitizer. */
#include "support.h"

#include <pthread.h>
#include <stdio.h>

enum { THREADS = 4, LENGTH = 100 };

typedef struct {
  const flipmark_key *key;
  uint64_t seed;
  flipmark_token ids[LENGTH];
  double log10_p;
  char error[256];
} job;

static void *mark_detect_and_fail(void *context) {
  job *work = context;
  toy_response(work->key, seeded_options(work->seed), work->ids, LENGTH);
  flipmark_detector *detector = new_detector(work->key, 0, false);
  const flipmark_result *result;
  MUST(flipmark_detect_ids(detector, work->ids, LENGTH, &result));
  work->log10_p = result->log10_p;
  flipmark_token bad = -1 - (flipmark_token)work->seed;
  if (flipmark_detect_ids(detector, &bad, 1, &result))
    snprintf(work->error, sizeof work->error, "%s", flipmark_last_error());
  flipmark_detector_free(detector);
  return NULL;
}

TEST(each_thread_gets_what_it_would_get_alone) {
  for (size_t kind = 0; kind < KEY_KINDS; kind++) {
    flipmark_key *key = key_of_kind(kind, 1);
    pthread_t threads[THREADS];
    job together[THREADS], alone[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
      together[i] = alone[i] = (job){.key = key, .seed = i};
      mark_detect_and_fail(&alone[i]);
    }
    for (size_t i = 0; i < THREADS; i++)
      assert_int_equal(pthread_create(&threads[i], NULL, mark_detect_and_fail, &together[i]), 0);
    for (size_t i = 0; i < THREADS; i++) {
      pthread_join(threads[i], NULL);
      assert_memory_equal(together[i].ids, alone[i].ids, sizeof alone[i].ids);
      assert_near(together[i].log10_p, alone[i].log10_p, 0);
      assert_string_equal(together[i].error, alone[i].error);
      if (i) assert_string_not_equal(together[i].error, together[0].error);
    }
    flipmark_key_free(key);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(each_thread_gets_what_it_would_get_alone)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
