#include "detect/splice.h"
#include "detect/repeats.h"
#include "key/fingerprint.h"

/* A stretch's outermost tokens may be cut, and those by an edit have changed. So it is joined to
 * the old tokens halfway between, and only if both have this many alike there. */
enum { MARGIN = FM_REACH / 2, ALIKE = 2 };

/* Some tokens, and what must be added to their ends to give places in the new form. */
typedef struct {
  flipmark_tokens tokens;
  int64_t shift;
} placed_tokens;

static flipmark_tokens tokens_of(const fm_kept_tokens *kept) {
  return (flipmark_tokens){kept->ids.data, kept->ends.data, kept->count};
}

static bool holds(const fm_kept_tokens *kept, const flipmark_tokenizer *tokenizer,
                  const fm_pass *pass) {
  return kept->pass == pass && kept->tokenizer->self == tokenizer->self &&
         kept->tokenizer->encode == tokenizer->encode;
}

static flipmark_status append(fm_kept_tokens *kept, placed_tokens from, size_t start, size_t end) {
  if (start == end) return FLIPMARK_OK;
  size_t count = end - start, bytes = (kept->count + count) * sizeof(uint32_t);
  TRY(fm_buffer_grow(&kept->ids, bytes));
  TRY(fm_buffer_grow(&kept->ends, bytes));
  memcpy((uint32_t *)kept->ids.data + kept->count, from.tokens.ids + start,
         count * sizeof(uint32_t));
  uint32_t *restrict ends = (uint32_t *)kept->ends.data + kept->count;
  for (size_t i = 0; i < count; i++) ends[i] = from.tokens.ends[start + i] + (uint32_t)from.shift;
  kept->count += count;
  return FLIPMARK_OK;
}

/* How many end at or before the place. */
static size_t tokens_up_to(placed_tokens placed, size_t place) {
  int64_t own_place = MAX((int64_t)place - placed.shift, -1);
  return fm_count_below(placed.tokens.ends, placed.tokens.count, (size_t)(own_place + 1));
}

typedef struct {
  size_t in_old, in_new;
} joint;

static bool find_joint(placed_tokens old, placed_tokens new, size_t place, joint *found) {
  *found = (joint){tokens_up_to(old, place), tokens_up_to(new, place)};
  if (MIN(found->in_old, found->in_new) < ALIKE) return false;
  for (size_t back = 1; back <= ALIKE; back++) {
    size_t a = found->in_old - back, b = found->in_new - back;
    if (old.tokens.ids[a] != new.tokens.ids[b] ||
        old.tokens.ends[a] + old.shift != new.tokens.ends[b] + new.shift)
      return false;
  }
  return true;
}

static flipmark_status keep_base(fm_splicer *splicer, const flipmark_tokenizer *tokenizer,
                                 const fm_pass *base) {
  if (holds(&splicer->base, tokenizer, base)) return FLIPMARK_OK;
  placed_tokens all = {0};
  TRY(fm_encode(tokenizer, base->text, base->length, true, &all.tokens));
  splicer->base.pass = NULL;
  splicer->base.count = 0;
  TRY(append(&splicer->base, all, 0, all.tokens.count));
  splicer->base.pass = base;
  splicer->base.tokenizer = tokenizer;
  return FLIPMARK_OK;
}

/* Where the two encodings do not meet, it leaves `spliced` as no form's. */
static flipmark_status splice(fm_splicer *splicer, const fm_passes *passes, size_t base,
                              size_t pass, fm_changes changes) {
  const fm_pass *form = &passes->forms[pass];
  fm_kept_tokens *made = &splicer->spliced;
  made->pass = NULL;
  made->tokenizer = splicer->base.tokenizer;
  made->count = 0;
  placed_tokens old = {tokens_of(&splicer->base), 0};
  size_t taken = 0;
  for (const fm_change *at = changes.each; at < changes.each + changes.count; at++) {
    placed_tokens new = {.shift = at->start};
    TRY(fm_encode(made->tokenizer, form->text + at->start, at->end - at->start, true, &new.tokens));
    joint left = {0, 0}, right = {old.tokens.count, new.tokens.count};
    if (at->start && (!find_joint(old, new, at->start + MARGIN, &left) || left.in_old < taken))
      return FLIPMARK_OK;
    TRY(append(made, old, taken, left.in_old));
    old.shift = at->end - (int64_t)fm_pass_offset_in(passes, base, pass, at->end);
    if (at->end < form->length &&
        (!find_joint(old, new, at->end - MARGIN, &right) || right.in_new < left.in_new))
      return FLIPMARK_OK;
    TRY(append(made, new, left.in_new, right.in_new));
    taken = right.in_old;
  }
  TRY(append(made, old, taken, old.tokens.count));
  made->pass = form;
  return FLIPMARK_OK;
}

static flipmark_status try_to_splice(fm_splicer *splicer, const flipmark_tokenizer *tokenizer,
                                     fm_passes *passes, size_t pass) {
  for (size_t base = 0; base < pass; base++) {
    fm_changes changes;
    TRY(fm_pass_changes(passes, base, pass, &changes));
    if (!changes.count) continue;
    TRY(keep_base(splicer, tokenizer, &passes->forms[base]));
    return splice(splicer, passes, base, pass, changes);
  }
  return FLIPMARK_OK;
}

flipmark_status fm_splicer_encode(fm_splicer *splicer, const flipmark_tokenizer *tokenizer,
                                  fm_passes *passes, size_t pass, bool with_ends,
                                  flipmark_tokens *tokens) {
  const fm_pass *form = &passes->forms[pass];
  const fm_kept_tokens *kept = &splicer->base;
  if (!holds(kept, tokenizer, form)) kept = &splicer->spliced;
  if (!holds(kept, tokenizer, form)) TRY(try_to_splice(splicer, tokenizer, passes, pass));
  if (!holds(kept, tokenizer, form))
    return fm_encode(tokenizer, form->text, form->length, with_ends, tokens);
  *tokens = tokens_of(kept);
  return FLIPMARK_OK;
}

void fm_splicer_forget(fm_splicer *splicer) { splicer->base.pass = splicer->spliced.pass = NULL; }

void fm_splicer_free(fm_splicer *splicer) {
  fm_buffer_free(&splicer->base.ids);
  fm_buffer_free(&splicer->base.ends);
  fm_buffer_free(&splicer->spliced.ids);
  fm_buffer_free(&splicer->spliced.ends);
}
