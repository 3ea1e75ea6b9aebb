#include "detect/overlap.h"

/* A disguised passage has up to DRIFT times as many tokens as it has once it is cleaned. */
enum { ANCHOR = 4, FIRST_REACH = 2, DRIFT = 8, STRIDE = 8 };

static bool same_ids(const flipmark_token *a, const flipmark_token *b, size_t count) {
  return memcmp(a, b, count * sizeof *a) == 0;
}

/* Takes some ids from farther and farther on, and looks for them farther and farther on. */
static bool find_anchor(const fm_overlap *both, size_t *in_old, size_t *in_new) {
  const size_t old_from = *in_old, new_from = *in_new;
  for (size_t reach = FIRST_REACH; new_from + reach + ANCHOR <= both->new_count; reach *= 2) {
    *in_new = new_from + reach;
    const size_t stop = MIN(old_from + DRIFT * reach + ANCHOR, both->old_count);
    for (*in_old = old_from; *in_old + ANCHOR <= stop; ++*in_old)
      if (same_ids(both->old_ids + *in_old, both->new_ids + *in_new, ANCHOR)) return true;
  }
  return false;
}

bool fm_overlap_next(fm_overlap *both) {
  const size_t old_from = both->old_start + both->length, new_from = both->new_start + both->length;
  size_t in_old = old_from, in_new = new_from, length = ANCHOR;
  if (!find_anchor(both, &in_old, &in_new)) return false;
  for (; in_old > old_from && in_new > new_from &&
         both->old_ids[in_old - 1] == both->new_ids[in_new - 1];
       length++)
    in_old--, in_new--;
  const flipmark_token *old = both->old_ids + in_old, *new = both->new_ids + in_new;
  const size_t most = MIN(both->old_count - in_old, both->new_count - in_new);
  while (length + STRIDE <= most && same_ids(old + length, new + length, STRIDE)) length += STRIDE;
  while (length < most && old[length] == new[length]) length++;
  both->old_start = in_old;
  both->new_start = in_new;
  both->length = length;
  return true;
}
