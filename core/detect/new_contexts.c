#include "detect/new_contexts.h"
#include "detect/repeats.h"

/* Appends the positions whose context did not come in the last `history` of them, or ever if that
 * is 0. */
static flipmark_status list_contexts(fm_key_test *test, const flipmark_key *key, uint32_t history) {
  size_t context = key->info.context, found;
  if (test->count <= context) return FLIPMARK_OK;
  uint32_t *list = (uint32_t *)test->firsts.data + test->distinct;
  uint32_t *earlier = history && test->count > history ? test->earlier.data : NULL;
  fm_runs runs = {test->ids, test->count - 1, context,      false,
                  key->salt, test->progress,  test->backend};
  TRY(fm_find_repeats(&runs, &test->sums, list, &found, earlier));
  if (earlier) {
    found = 0;
    for (uint32_t end = (uint32_t)context - 1; end + 1 < test->count; end++)
      if (earlier[end] == FM_NEVER || end - earlier[end] > history) list[found++] = end;
  }
  for (size_t i = 0; i < found; i++) list[i]++; /* From a context's end to the token after it. */
  test->distinct += found;
  return FLIPMARK_OK;
}

static flipmark_status set_echoes_apart(fm_key_test *test, const flipmark_key *key,
                                        fm_noise_namer *name_noise) {
  TRY(fm_buffer_reserve(&test->echoes, test->distinct * sizeof(uint32_t)));
  uint32_t *firsts = test->firsts.data, *kept = test->earlier.data, *echoes = test->echoes.data;
  flipmark_token *names = test->echoes.data; /* They are done with before any echo is listed. */
  fm_scoring how = fm_scoring_of(key, 0);
  name_noise(&how, test->ids, firsts, test->distinct, names);
  size_t kept_count;
  fm_runs runs = {names, test->distinct, 1, false, key->salt, test->progress, test->backend};
  TRY(fm_find_repeats(&runs, &test->sums, kept, &kept_count, NULL));
  if (kept_count == test->distinct) return FLIPMARK_OK;
  for (size_t i = 0, next = 0; i < test->distinct; i++) {
    if (next < kept_count && kept[next] == i) {
      firsts[next++] = firsts[i];
    } else if (test->whole) {
      echoes[test->echo_count++] = firsts[i];
    }
  }
  test->distinct = kept_count;
  return FLIPMARK_OK;
}

flipmark_status fm_find_new_contexts(fm_key_test *test, const flipmark_key *key) {
  const fm_recipe *recipe = key->scheme->recipe;
  fm_noise_namer *name_noise = recipe->noise_namer ? recipe->noise_namer(test->backend) : NULL;
  uint32_t history = test->whole ? key->imported.history : 0;
  TRY(fm_buffer_reserve(&test->firsts, (test->count + key->info.context) * sizeof(uint32_t)));
  if (history || name_noise) TRY(fm_buffer_reserve(&test->earlier, test->count * sizeof(uint32_t)));

  test->distinct = test->whole && recipe->pads ? MIN(key->info.context, test->count) : 0;
  for (uint32_t i = 0; i < test->distinct; i++) ((uint32_t *)test->firsts.data)[i] = i;
  TRY(list_contexts(test, key, history));
  if (test->whole && recipe->most_scored) test->distinct = MIN(test->distinct, recipe->most_scored);
  return name_noise && test->distinct ? set_echoes_apart(test, key, name_noise) : FLIPMARK_OK;
}
