#include "vocabulary/vocabulary.h"
#include "units/words.h"

#include <stdio.h>
#include <stdlib.h>

static void describe(fm_spelling spelled, bool is_control, fm_token_entry *entry) {
  const char *next = spelled.bytes, *end = next + spelled.length;
  unsigned traits = 0;
  for (const char *at = next; at < end; at++) traits |= *at >= '0' && *at <= '9' ? FM_HAS_DIGIT : 0;
  unsigned first = spelled.length ? (unsigned char)*next : 'a';
  bool ends_a_word = first < 0x80 && (first | 32) - 'a' >= 26;
  fm_word_reader reader = {0};
  if (is_control) {
    traits = FM_CONTROL | FM_NO_LETTERS;
  } else if (ends_a_word) {
    traits |= fm_word_read(&reader, &next, end) ? FM_BEGINS_WORD : FM_NO_LETTERS;
    do entry->stem = reader.id & FM_STEM_BITS;
    while (fm_word_read(&reader, &next, end) == FM_WORD_CHANGED);
  }
  entry->traits = (uint8_t)traits;
}

static bool has_token(const flipmark_vocabulary *vocabulary, const char *bytes, size_t length) {
  for (flipmark_token token = (flipmark_token)vocabulary->count; token--;) {
    fm_spelling spelled = fm_spell(vocabulary, &token);
    if (spelled.length == length && memcmp(spelled.bytes, bytes, length) == 0) return true;
  }
  return false;
}

/* A marker of several tokens is known by its first. */
static bool uses(const flipmark_vocabulary *vocabulary, const char *template, const char *marker) {
  size_t first = strcspn(marker, ">");
  return (template && strstr(template, marker)) ||
         has_token(vocabulary, marker, first + (marker[first] != 0));
}

static void find_reasonings(flipmark_vocabulary *vocabulary,
                            const flipmark_vocabulary_options *options) {
  const char *given = options->reasoning_end;
  for (const fm_markers *known = fm_reasoning_markers; known->open; known++)
    if (vocabulary->reasoning_count < FM_MOST_REASONINGS &&
        (given ? strcmp(given, known->close) == 0
               : uses(vocabulary, options->chat_template, known->close)))
      vocabulary->reasonings[vocabulary->reasoning_count++] = *known;
  if (!given || !*given || vocabulary->reasoning_count) return;
  memcpy(vocabulary->own_close, given, strlen(given) + 1);
  if (strncmp(given, "</", 2) == 0)
    snprintf(vocabulary->own_open, sizeof vocabulary->own_open, "<%s", given + 2);
  vocabulary->reasonings[vocabulary->reasoning_count++] =
      (fm_markers){vocabulary->own_open, vocabulary->own_close};
}

static flipmark_status check_options(const flipmark_vocabulary_options *options) {
  CHECK_SIZE(options, flipmark_vocabulary_options);
  if (!options->count || options->count > FLIPMARK_TOKEN_LIMIT)
    return FAIL(ARGUMENT, "a vocabulary needs 1 to %d tokens, not %zu", FLIPMARK_TOKEN_LIMIT,
                options->count);
  REQUIRE(options->bytes);
  REQUIRE(options->ends);
  for (size_t i = 1; i < options->count; i++)
    if (options->ends[i] < options->ends[i - 1])
      return FAIL(ARGUMENT, "token %zu ends before it starts; 'ends' holds offsets, not lengths",
                  i);
  if (options->reasoning_end && strlen(options->reasoning_end) > FM_MOST_MARKER)
    return FAIL(ARGUMENT, "the end of reasoning may be %d bytes at most", FM_MOST_MARKER);
  return FLIPMARK_OK;
}

flipmark_status flipmark_vocabulary_new(const flipmark_vocabulary_options *options,
                                        flipmark_vocabulary **vocabulary) {
  REQUIRE(vocabulary);
  *vocabulary = NULL;
  TRY(check_options(options));
  size_t count = options->count, length = options->ends[count - 1];
  flipmark_vocabulary *made = calloc(1, sizeof *made);
  if (!made || !(made->bytes = malloc(length + 1)) ||
      !(made->entries = calloc(count + 1, sizeof *made->entries))) {
    flipmark_vocabulary_free(made);
    return FAIL_MEMORY();
  }
  made->count = count;
  memcpy(made->bytes, options->bytes, length);
  for (flipmark_token token = 0; (size_t)token < count; token++) {
    made->entries[token + 1].start = options->ends[token];
    describe(fm_spell(made, &token), options->controls && options->controls[token],
             &made->entries[token]);
  }
  find_reasonings(made, options);
  *vocabulary = made;
  return FLIPMARK_OK;
}

void flipmark_vocabulary_free(flipmark_vocabulary *vocabulary) {
  if (!vocabulary) return;
  free(vocabulary->bytes);
  free(vocabulary->entries);
  free(vocabulary);
}
