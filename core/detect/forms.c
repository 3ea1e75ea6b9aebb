#include "detect/forms.h"
#include "detect/key_test.h"
#include "units/unicode.h"

#include <ctype.h>
#include <math.h>

static size_t markup_length(const flipmark_markup *markup) {
  return strnlen(markup->text, sizeof markup->text);
}

static flipmark_status check_markup(const flipmark_query *query) {
  REQUIRE(query->markup);
  size_t total = query->length;
  for (size_t i = 0; i < query->markup_count; i++) {
    const flipmark_markup *markup = &query->markup[i];
    size_t offset = markup->offset, length = markup_length(markup);
    if (offset > query->length || (i && offset < markup[-1].offset) ||
        (offset < query->length && fm_is_continuation(query->text[offset])))
      return FAIL(ARGUMENT, "markup %zu is at byte %zu; it must be in order, between characters", i,
                  offset);
    for (size_t at = 0, step; at < length; at += step)
      if (!(step = fm_char_at(markup->text, at, length).length))
        return FAIL(ARGUMENT, "markup %zu is not UTF-8", i);
    total += length;
  }
  if (total <= FLIPMARK_TEXT_LIMIT) return FLIPMARK_OK;
  return FAIL(ARGUMENT, "a text may have %d bytes with its markup, and this has %zu; split it",
              FLIPMARK_TEXT_LIMIT, total);
}

flipmark_status fm_forms_start(fm_forms *forms, const flipmark_query *query) {
  if (query->text ? query->ids || query->count : query->length || query->markup_count)
    return FAIL(ARGUMENT, "a query holds a text or ids, and this has parts of both");
  size_t size = MAX(query->length, query->count);
  if (size > FLIPMARK_TEXT_LIMIT)
    return FAIL(ARGUMENT, "a text may have %d bytes or ids, and this has %zu; split it",
                FLIPMARK_TEXT_LIMIT, size);
  if (query->count) REQUIRE(query->ids);
  TRY(fm_check_ids(query->ids, query->count));
  if (query->markup_count) TRY(check_markup(query));
  forms->query = *query;
  if (forms->as_is) forms->query.markup_count = 0;
  forms->words_of = NULL;
  fm_splicer_forget(&forms->splicer);
  memset(forms->made, 0, sizeof forms->made);
  return FLIPMARK_OK;
}

static flipmark_status write_markup(fm_forms *forms) {
  const flipmark_query *query = &forms->query;
  fm_copy_start(&forms->marked_up, query->text, query->length);
  for (const flipmark_markup *markup = query->markup; markup < query->markup + query->markup_count;
       markup++)
    TRY(fm_copy_replace(&forms->marked_up, markup->offset, markup->offset, markup->text,
                        markup_length(markup)));
  fm_copy_finish(&forms->marked_up);
  return FLIPMARK_OK;
}

static flipmark_status make_family(fm_forms *forms, fm_family family) {
  fm_passes *passes = &forms->passes[family];
  const flipmark_query *query = &forms->query;
  if (family == FM_WORDS)
    return fm_passes_make_for_words(passes, forms->backend, query->text, query->length,
                                    forms->as_is);
  if (family == FM_PLAIN_TOKENS)
    return fm_passes_make(passes, forms->backend, query->text, query->length, forms->as_is);
  TRY(write_markup(forms));
  return fm_passes_make(passes, forms->backend, forms->marked_up.text, forms->marked_up.length,
                        false);
}

flipmark_status fm_forms_count(fm_forms *forms, fm_family family, size_t *count) {
  *count = family == FM_PLAIN_TOKENS;
  if (fm_forms_are_ids(forms) || (family == FM_MARKED_UP_TOKENS && !forms->query.markup_count))
    return FLIPMARK_OK;
  if (!forms->made[family]) TRY(make_family(forms, family));
  forms->made[family] = true;
  *count = forms->passes[family].count;
  return FLIPMARK_OK;
}

double fm_form_ln_price(const fm_forms *forms, fm_form form) {
  if (fm_forms_are_ids(forms)) return 0;
  double count = (double)forms->passes[form.family].count;
  if (form.family != FM_WORDS) return log(forms->query.markup_count ? 2 * count : count);
  return form.pass ? log((count - 1) * FM_AS_WRITTEN_SHARE / (1 - FM_AS_WRITTEN_SHARE)) : 0;
}

bool fm_form_is_light(const fm_forms *forms, fm_form form) {
  return form.pass && fm_pass_is_light(&forms->passes[form.family], form.pass);
}

static flipmark_status split_words(fm_forms *forms, const fm_pass *pass, flipmark_tokens *units) {
  if (forms->words_of != pass) {
    forms->words_of = NULL;
    TRY(fm_words_split(&forms->words, forms->backend, pass->text, pass->length));
  }
  *units = (flipmark_tokens){.ids = forms->words.ids.data, .count = forms->words.count};
  return FLIPMARK_OK;
}

flipmark_status fm_form_split(fm_forms *forms, fm_form form, const flipmark_tokenizer *tokenizer,
                              bool with_places, flipmark_tokens *units) {
  *units = (flipmark_tokens){.ids = forms->query.ids, .count = forms->query.count};
  if (fm_forms_are_ids(forms)) return FLIPMARK_OK;
  if (tokenizer)
    return fm_splicer_encode(&forms->splicer, tokenizer, &forms->passes[form.family], form.pass,
                             with_places, units);
  const fm_pass *pass = fm_pass_of(forms, form);
  TRY(split_words(forms, pass, units));
  forms->words_of = pass;
  return with_places ? fm_words_place(&forms->words, pass->text, pass->length) : FLIPMARK_OK;
}

flipmark_status fm_split_excerpt(fm_forms *forms, const fm_pass *excerpt,
                                 const flipmark_tokenizer *tokenizer, flipmark_tokens *units) {
  return tokenizer ? fm_encode(tokenizer, excerpt->text, excerpt->length, false, units)
                   : split_words(forms, excerpt, units);
}

static size_t offset_back(const fm_forms *forms, fm_form form, size_t offset) {
  offset = fm_pass_offset_back(&forms->passes[form.family], form.pass, offset);
  return form.family == FM_MARKED_UP_TOKENS ? fm_copy_offset_back(&forms->marked_up, offset)
                                            : offset;
}

size_t fm_form_start_byte(const fm_forms *forms, fm_form form, const flipmark_tokens *units,
                          size_t count) {
  if (form.family != FM_WORDS || !count || count == units->count)
    return fm_form_end_byte(forms, form, units, count);
  const fm_word_place *places = forms->words.places.data;
  return offset_back(forms, form, places[count].start);
}

/* A word keeps the punctuation that closes it. */
static size_t end_of_words(const fm_forms *forms, const char *text, size_t count) {
  const fm_word_place *places = forms->words.places.data;
  size_t end = places[count - 1].end;
  while (end < places[count].start && !isspace((unsigned char)text[end])) end++;
  return end;
}

size_t fm_form_end_byte(const fm_forms *forms, fm_form form, const flipmark_tokens *units,
                        size_t count) {
  if (!count) return 0;
  if (count == units->count) return forms->query.length;
  const char *text = fm_pass_of(forms, form)->text;
  return offset_back(forms, form,
                     form.family == FM_WORDS ? end_of_words(forms, text, count)
                                             : units->ends[count - 1]);
}

void fm_forms_free(fm_forms *forms) {
  for (size_t i = 0; i < FM_FAMILY_COUNT; i++) fm_passes_free(&forms->passes[i]);
  fm_copy_free(&forms->marked_up);
  fm_splicer_free(&forms->splicer);
  fm_words_free(&forms->words);
}
