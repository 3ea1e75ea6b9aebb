/* A prompt may hold the response so far: it ends as a recent one did, or in an assistant's turn. */
#include "sample/memory.h"
#include "sample/sampler.h"

#include <stdlib.h>

enum { TAIL = 48, BEFORE = 2 * FM_MOST_MARKER };
/* Engines draw past a response's end, for drafts and stop strings, but not this far. */
enum { OVERSHOOT = 32 };
/* An opener may start this many tokens before a prompt's last control. */
enum { OPENER_TOKENS = 8 };
/* What a token of a turn that we did not draw counts for, in bits, towards the warm-up. */
static const double PRESUMED_SURPRISAL = 0.5;

static uint64_t hash_tail(const flipmark_sampler *sampler, const char *text, size_t length) {
  uint64_t words[TAIL / 8] = {0}, hash = sampler->key->salt ^ sampler->history.variant ^
                                         (uint64_t)MIN(length, TAIL) << 32;
  memcpy(words, text + length - MIN(length, TAIL), MIN(length, TAIL));
  for (size_t i = 0; i < COUNT_OF(words); i++) hash = fm_hash_step(hash, words[i]);
  return hash;
}

static uint64_t hash_at(const flipmark_sampler *sampler, size_t position) {
  return hash_tail(sampler, sampler->transcript.spelled.data,
                   fm_page_at(&sampler->transcript, position)->spelled_length);
}

static uint32_t length_so_far(const flipmark_sampler *sampler) {
  return fm_page_now(&sampler->transcript)->spelled_length -
         fm_page_at(&sampler->transcript, 0)->spelled_length;
}

/* The same for samplers with one seed, so that a seed still gives one answer. */
static uint32_t name_of(const flipmark_sampler *sampler) {
  return (uint32_t)fm_hash_ids(1, (const flipmark_token *)sampler->fresh.words, 2) | 1;
}

static fm_ending ending_of(const flipmark_sampler *sampler) {
  const fm_history *history = &sampler->history;
  const fm_step *now = fm_history_now(history);
  return (fm_ending){.hash = hash_at(sampler, history->count),
                     .length = length_so_far(sampler),
                     .credited = length_so_far(sampler) - sampler->uncredited,
                     .total = (float)now->surprisal,
                     .own = (float)(now->surprisal - now[-1].surprisal),
                     .token = fm_history_tokens(history)[history->count - 1],
                     .block = fm_history_block(history)};
}

void fm_sampler_remember(const flipmark_sampler *sampler) {
  flipmark_memory *memory = sampler->options.memory;
  if (!memory || !sampler->key) return;
  /* A seeded block is undetectable only while no noise of it is ever used twice. */
  size_t count = sampler->history.count, lag = sampler->key->info.seed_bits ? 1 : OVERSHOOT;
  fm_ending ending;
  if (count > lag) fm_memory_read(memory, hash_at(sampler, count - lag), name_of(sampler), &ending);
  ending = ending_of(sampler);
  fm_memory_write(memory, &ending);
}

typedef struct {
  const flipmark_vocabulary *vocabulary;
  const flipmark_token *ids;
  size_t count;
} prompt;

/* Writes the last bytes before token `end` to the end of `out`, and returns their number. */
static size_t spell_before(const prompt *given, size_t end, char *out, size_t room) {
  size_t length = 0;
  while (end-- && length < room) {
    fm_spelling spelled = fm_spell(given->vocabulary, given->ids + end);
    size_t taken = MIN(spelled.length, room - length);
    length += taken;
    memcpy(out + room - length, spelled.bytes + spelled.length - taken, taken);
  }
  return length;
}

/* The first token that lies wholly in the last `bytes` before token `end`. */
static size_t count_back(const prompt *given, size_t end, size_t bytes) {
  for (size_t length;
       end && (length = fm_spell(given->vocabulary, given->ids + end - 1).length) <= bytes; end--)
    bytes -= length;
  return end;
}

static bool is_blank_token(const prompt *given, size_t index) {
  fm_spelling spelled = fm_spell(given->vocabulary, given->ids + index);
  while (spelled.length && fm_is_blank(spelled.bytes[spelled.length - 1])) spelled.length--;
  return given->vocabulary && !spelled.length;
}

/* Tools put a space or a new line after what they continue. Returns where the response had ended,
 * or 0. */
static size_t find_ending(const flipmark_sampler *sampler, const prompt *given, fm_ending *ending) {
  for (size_t end = given->count; end && sampler->options.memory; end--) {
    char tail[TAIL];
    size_t length = spell_before(given, end, tail, TAIL);
    if (fm_memory_read(sampler->options.memory, hash_tail(sampler, tail + TAIL - length, length),
                       name_of(sampler), ending))
      return end;
    if (end + 2 < given->count || !is_blank_token(given, end - 1)) break;
  }
  return 0;
}

static bool is_part_of(const char *marker, fm_spelling spelled) {
  for (; marker && strlen(marker) >= MAX(spelled.length, 1); marker++)
    if (memcmp(marker, spelled.bytes, spelled.length) == 0) return true;
  return false;
}

static bool bounds_a_turn(const prompt *given, size_t index) {
  const flipmark_vocabulary *vocabulary = given->vocabulary;
  if (!fm_is_control(vocabulary, given->ids[index])) return false;
  fm_spelling spelled = fm_spell(vocabulary, given->ids + index);
  for (size_t i = 0; i < vocabulary->reasoning_count; i++)
    if (is_part_of(vocabulary->reasonings[i].open, spelled) ||
        is_part_of(vocabulary->reasonings[i].close, spelled))
      return false;
  return true;
}

static size_t length_if_at(const char *text, size_t length, const char *marker) {
  size_t own = strlen(marker);
  return own <= length && *text == *marker && memcmp(text, marker, own) == 0 ? own : 0;
}

/* Passes over what a template puts at the start of a turn: white space, and markers of reasoning.
 */
static size_t skip_preamble(const flipmark_vocabulary *vocabulary, const char *text, size_t at,
                            size_t length) {
  for (size_t step = 1; step && at < length; at += step) {
    step = fm_is_blank(text[at]);
    for (size_t i = 0; i < vocabulary->reasoning_count && !step; i++)
      step = length_if_at(text + at, length - at, vocabulary->reasonings[i].open) +
             length_if_at(text + at, length - at, vocabulary->reasonings[i].close);
  }
  return at;
}

/* Or 0. */
static size_t after_last_opener(const char *text, size_t length) {
  bool may_open[2][256] = {{0}}; /* By an opener's first byte and its second. */
  for (const char *const *opener = fm_turn_openers; *opener; opener++)
    may_open[0][(uint8_t)(*opener)[0]] = may_open[1][(uint8_t)(*opener)[1]] = true;
  size_t after = 0;
  for (size_t at = length - MIN(length, 1); at-- && !after;) {
    if (!(may_open[0][(uint8_t)text[at]] & may_open[1][(uint8_t)text[at + 1]])) continue;
    for (const char *const *opener = fm_turn_openers; *opener; opener++)
      if (text[at] == **opener && length_if_at(text + at, length - at, *opener))
        after = at + strlen(*opener);
  }
  return after;
}

/* Where the text of an assistant's unfinished turn starts, or else the prompt's end. */
static flipmark_status find_turn(const prompt *given, size_t *start) {
  *start = given->count;
  if (!given->vocabulary) return FLIPMARK_OK;
  size_t first = given->count, after_bound = 0, length = 0;
  for (; first && !bounds_a_turn(given, first - 1); first--)
    after_bound += fm_spell(given->vocabulary, given->ids + first - 1).length;
  for (size_t i = first - MIN(first, OPENER_TOKENS); i < first; i++)
    length += fm_spell(given->vocabulary, given->ids + i).length;
  length += after_bound;
  char *text = malloc(length + 1);
  if (!text) return FAIL_MEMORY();
  spell_before(given, given->count, text, length);
  size_t turn = after_last_opener(text, length);
  size_t said = length - skip_preamble(given->vocabulary, text, turn, length);
  free(text);
  if (!turn || !said || said > after_bound) return FLIPMARK_OK;
  *start = count_back(given, given->count, said);
  /* Its first word may share a token with the space before it. */
  if (*start > first && count_back(given, given->count, said + 1) < *start &&
      !is_blank_token(given, *start - 1))
    --*start;
  return FLIPMARK_OK;
}

/* Later seeds need each token's own surprisal, and the open block needs its own seed. Both hold
 * only where the text is split as it was drawn. */
static flipmark_status inherit_seeded(flipmark_sampler *sampler, flipmark_token token, size_t left,
                                      fm_block_place block) {
  fm_history *history = &sampler->history;
  TRY(fm_transcript_push(&sampler->transcript, token));
  fm_ending then;
  bool known = length_so_far(sampler) > sampler->uncredited &&
               fm_memory_read(sampler->options.memory, hash_at(sampler, sampler->transcript.count),
                              0, &then) &&
               then.token == token;
  fm_transcript_cut(&sampler->transcript, history->count);
  TRY(fm_sampler_push(sampler, token, known ? then.own : 0, known && then.block.age));
  if (!block.seed_length || left != block.age || history->count < block.seed_length)
    return FLIPMARK_OK;
  fm_history_open_block(history, block.seed_length);
  if (fm_history_block(history).check != block.check) fm_history_end_block(history);
  return FLIPMARK_OK;
}

/* The ending that `credit` tells of came before token `end`. */
static flipmark_status inherit(flipmark_sampler *sampler, const prompt *given, size_t start,
                               size_t end, const fm_ending *credit) {
  char before[BEFORE];
  size_t length = spell_before(given, start, before, BEFORE);
  TRY(fm_transcript_start(&sampler->transcript, before + BEFORE - length, length));
  for (size_t i = start; i < given->count; i++) {
    fm_units units = fm_units_of(sampler);
    if (fm_marks_words(sampler)) TRY(fm_word_race_presume(&units, &sampler->clocks, i - start));
    bool seeded = sampler->key && sampler->key->info.seed_bits;
    TRY(seeded && credit->credited && i < end
            ? inherit_seeded(sampler, given->ids[i], end - 1 - i, credit->block)
            : fm_sampler_push(sampler, given->ids[i], seeded || i > start ? 0 : credit->total,
                              false));
  }
  sampler->inherited = sampler->history.count;
  return FLIPMARK_OK;
}

static flipmark_status read_prompt(flipmark_sampler *sampler, const prompt *given) {
  fm_ending credit = {0};
  size_t start = given->count, end = sampler->key ? find_ending(sampler, given, &credit) : 0;
  if (end) {
    start = count_back(given, end, credit.length);
    if (credit.heir && credit.heir != name_of(sampler)) credit = (fm_ending){0};
  } else if (sampler->key) {
    TRY(find_turn(given, &start));
    credit = (fm_ending){.total = (float)(PRESUMED_SURPRISAL * (double)(given->count - start))};
  }
  size_t bytes = 0;
  for (size_t i = start; i < (credit.credited ? end : given->count); i++)
    bytes += fm_spell(given->vocabulary, given->ids + i).length;
  sampler->uncredited = (uint32_t)(bytes - MIN(bytes, credit.credited));
  TRY(inherit(sampler, given, start, end, &credit));
  if (end || !sampler->inherited || !sampler->options.memory) return FLIPMARK_OK;
  /* Whoever sends this turn again wants another answer, and must warm up. */
  fm_ending ending = ending_of(sampler);
  ending.heir = name_of(sampler);
  fm_memory_write(sampler->options.memory, &ending);
  return FLIPMARK_OK;
}

flipmark_status flipmark_sampler_read_prompt(flipmark_sampler *sampler, const flipmark_token *ids,
                                             size_t count) {
  REQUIRE(sampler);
  if (count) REQUIRE(ids);
  if (sampler->history.count)
    return FAIL(ARGUMENT, "the prompt comes before the response; reset the sampler first");
  TRY(fm_check_ids(ids, count));
  fm_sampler_cut(sampler, 0);
  sampler->history.replays = true;
  flipmark_status status = read_prompt(sampler, &(prompt){sampler->options.vocabulary, ids, count});
  sampler->history.replays = false;
  if (!status) status = fm_ensure_read_prompt(&sampler->ensure, ids, count - sampler->inherited);
  if (status) fm_sampler_cut(sampler, sampler->inherited = sampler->uncredited = 0);
  return status;
}
