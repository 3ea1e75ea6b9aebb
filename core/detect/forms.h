/* The forms in which a query is tested, as tokens or as words. None of them depends on a secret. */
#pragma once

#include "detect/splice.h"
#include "units/words.h"

typedef enum { FM_PLAIN_TOKENS, FM_MARKED_UP_TOKENS, FM_WORDS, FM_FAMILY_COUNT } fm_family;

typedef struct {
  fm_family family;
  size_t pass;
} fm_form;

typedef struct {
  const fm_backend *backend;
  bool as_is;
  flipmark_query query;

  bool made[FM_FAMILY_COUNT];
  fm_passes passes[FM_FAMILY_COUNT];
  fm_copy marked_up;
  fm_splicer splicer;
  fm_words words;
  const fm_pass *words_of; /* NULL if they are no form's. */
} fm_forms;

/* Checks the query, which is borrowed until the next. */
flipmark_status fm_forms_start(fm_forms *forms, const flipmark_query *query);
/* How many passes the family has, which may be none. Call it before using any. */
flipmark_status fm_forms_count(fm_forms *forms, fm_family family, size_t *count);
/* The shares of the forms that one key is tested in add up to 1 at most, with FM_AS_WRITTEN_SHARE
 * for a word key's first. This is what a form pays beyond what the key's own test does. */
double fm_form_ln_price(const fm_forms *forms, fm_form form);
/* Whether it differs so little that the forms before it must show a trace of any mark in it. */
bool fm_form_is_light(const fm_forms *forms, fm_form form);

/* Its tokens, or with no tokenizer its words' ids. They last until the next such call. `ends` is
 * given only for tokens; words have their places in forms->words. */
flipmark_status fm_form_split(fm_forms *forms, fm_form form, const flipmark_tokenizer *tokenizer,
                              bool with_places, flipmark_tokens *units);
/* The same for what fm_pass_excerpt gave. */
flipmark_status fm_split_excerpt(fm_forms *forms, const fm_pass *excerpt,
                                 const flipmark_tokenizer *tokenizer, flipmark_tokens *units);
/* The byte of the caller's text at which a stretch starts, or ends, that is bounded by the first
 * `count` units of a form that was split with places. */
size_t fm_form_start_byte(const fm_forms *forms, fm_form form, const flipmark_tokens *units,
                          size_t count);
size_t fm_form_end_byte(const fm_forms *forms, fm_form form, const flipmark_tokens *units,
                        size_t count);
void fm_forms_free(fm_forms *forms);

static inline const fm_pass *fm_pass_of(const fm_forms *forms, fm_form form) {
  return &forms->passes[form.family].forms[form.pass];
}

static inline bool fm_forms_are_ids(const fm_forms *forms) { return !forms->query.text; }
