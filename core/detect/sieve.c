/* Each seed takes a seat, and gains or loses a rough log likelihood ratio at each clue, for one
 * hash. It leaves when it has lost too much, or passes. */
#include "detect/sieve.h"
#include "detect/clues.h"
#include "detect/costs.h"

/* A text of repeats gives no clues. Its oldest seeds make room, so that the time stays linear. */
enum { MOST_SEATS = 4096, OPENING_CLUES = 4 };

typedef struct {
  const fm_seeded_text *text;
  fm_seats seats;
  fm_blocks *passed;
  float floors[FM_SEED_COUNT];
  size_t since_rare;
  uint32_t opened[OPENING_CLUES]; /* A ring of the positions after the latest clues. */
  size_t clues;
} sieve;

/* The first block is all that a short response has, and its seed is the longest that fits. */
enum { LATEST_FIRST_BLOCK = 600 };
static const float FIRST_BLOCK_FLOOR = -6;

/* A seed's length tells the entropy of its text. Where that is high a block shows soon, and where
 * it is very low there is rarely enough to find. */
static float floor_of(const flipmark_key_info *key, size_t seed) {
  const float nats = (float)(key->seed_bits * M_LN2 / fm_seed_lengths[seed]),
              deepest = key->bits ? -4 : -3.25F;
  return deepest * (nats < 0.2F ? 0.6F : 1 / sqrtf(MAX(1, nats)));
}

static void seat_seeds(sieve *all, size_t start, fm_seed_keys keys, size_t lane) {
  fm_seats *seats = &all->seats;
  if (seats->count + FM_SEED_COUNT > MOST_SEATS) {
    seats->count -= MOST_SEATS / 8;
    for (int i = 0; i < FM_SEAT_COLUMNS; i++)
      memmove(seats->columns[i], seats->columns[i] + MOST_SEATS / 8,
              seats->count * sizeof(uint32_t));
  }
  for (size_t seed = all->text->repeated_seeds[start], fit = fm_seeds_that_fit(start); seed < fit;
       seed++) {
    size_t seat = seats->count++;
    for (int word = 0; word < 8; word++) seats->columns[word][seat] = keys[seed][word][lane];
    seats->columns[FM_SEAT_START][seat] = (uint32_t)start;
    seats->columns[FM_SEAT_SEED][seat] = fm_seed_lengths[seed];
    seats->columns[FM_SEAT_GAIN][seat] = 0;
    bool may_be_first = seed + 1 == fit && start < LATEST_FIRST_BLOCK;
    memcpy(&seats->columns[FM_SEAT_FLOOR][seat],
           may_be_first ? &FIRST_BLOCK_FLOOR : &all->floors[seed], sizeof(float));
  }
}

static size_t first_seat_from(const fm_seats *seats, uint32_t start) {
  size_t low = 0;
  for (size_t high = start ? seats->count : 0; low < high;) {
    size_t middle = (low + high) / 2;
    if (seats->columns[FM_SEAT_START][middle] < start) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

static flipmark_status show_clue(sieve *all, const fm_clue *clue, uint32_t least_start) {
  uint32_t *const *columns = all->seats.columns;
  uint16_t risen[MOST_SEATS];
  size_t count =
      all->text->backend->sift(clue, &all->seats, first_seat_from(&all->seats, least_start), risen);
  fm_blocks *passed = all->passed;
  TRY(fm_buffer_grow(&passed->buffer, (passed->count + count) * sizeof(fm_block)));
  for (size_t i = 0; i < count; i++) {
    fm_block *block = (fm_block *)passed->buffer.data + passed->count++;
    *block = (fm_block){.seed_length = columns[FM_SEAT_SEED][risen[i]],
                        .start = columns[FM_SEAT_START][risen[i]]};
    for (int word = 0; word < 8; word++) block->secret.words[word] = columns[word][risen[i]];
    memcpy(&columns[FM_SEAT_GAIN][risen[i]], &(float){-INFINITY}, sizeof(float));
  }
  return FLIPMARK_OK;
}

static flipmark_status show_token(sieve *all, uint32_t position) {
  const fm_seeded_text *text = all->text;
  const uint32_t least_start = fm_least_start_to_score(text, position);
  fm_clue clue;
  if (least_start > position) return FLIPMARK_OK;
  if (text->key->info.bits)
    return fm_digits_clue(text, position, &clue) ? show_clue(all, &clue, 0) : FLIPMARK_OK;
  if (!fm_own_clue(text, position, &all->since_rare, &clue)) return FLIPMARK_OK;
  TRY(show_clue(all, &clue, least_start));
  uint32_t *oldest = &all->opened[all->clues++ % OPENING_CLUES],
           youngest = MAX(*oldest, least_start);
  *oldest = position + 1;
  fm_leader_clue(text, position, &clue);
  return show_clue(all, &clue, youngest);
}

flipmark_status fm_sieve_seeds(const fm_seeded_text *text, fm_buffer *scratch, fm_blocks *passed) {
  const size_t room = MIN(MOST_SEATS, text->count * fm_seeds_that_fit(text->count)) + FM_SEAT_SLACK;
  TRY(fm_buffer_reserve(scratch, FM_SEAT_COLUMNS * room * sizeof(uint32_t)));
  sieve all = {text, {.passing_gain = text->key->info.bits ? 6 : 4}, passed, .clues = 0};
  for (size_t i = 0; i < FM_SEAT_COLUMNS; i++)
    all.seats.columns[i] = (uint32_t *)scratch->data + i * room;
  for (size_t seed = 0; seed < FM_SEED_COUNT; seed++)
    all.floors[seed] = floor_of(&text->key->info, seed);
  fm_seed_keys keys;
  passed->count = 0;
  for (uint32_t position = FM_SEED_RUN; position < text->count; position++) {
    size_t lane = (position - FM_SEED_RUN) % FM_SEED_BATCH;
    if (!lane) text->backend->seed_keys(&text->key->secret, text->ids, text->count, position, keys);
    seat_seeds(&all, position, keys, lane);
    TRY(show_token(&all, position));
    TRY(fm_progress_add(text->progress, fm_seeded_cost(text->key)));
  }
  return FLIPMARK_OK;
}
