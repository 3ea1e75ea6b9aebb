/* The loops that want vector instructions. Each back end compiles one body, simd/body.h. */
#pragma once

#include "noise/imported.h"
#include "simd/bets.h"
#include "simd/row.h"
#include "simd/runs.h"
#include "simd/symbols.h"
#include "simd/text.h"

/* ---- Reading a row ---- */

typedef struct {
  bool has_nan;
  bool ids_in_order; /* A candidate list is 0, 1, 2... */
  uint32_t id_bits;  /* The OR of its ids. */
} fm_survey;

typedef enum {
  FM_MASS,       /* Each entry weighs e^level. */
  FM_ROUGH_MASS, /* The same, in a third of the time. */
  FM_COUNT,      /* Each weighs 1. */
} fm_measure;

/* The relative error of a mass. */
#define FM_MASS_ERROR 2e-5
/* A rough mass is from the first to the second times the true one. */
#define FM_ROUGH_LEAST 0.9997
#define FM_ROUGH_MOST 1.062

typedef struct {
  double above; /* Of the entries greater than the split. */
  double rest;  /* Of those from the floor to the split; a lower bound unless `complete`. */
  bool complete;
} fm_weight;

typedef struct {
  size_t first, end; /* Of the groups. */
  float floor;
  float passed;       /* A group whose top is no greater is not read. */
  fm_measure measure; /* Either mass. */
  float *by_group;    /* NULL, or gets the mass of each group that is read. */
} fm_mass_query;

typedef struct {
  double read;
  double passed_tops; /* Of the whole row, and never rough. */
} fm_masses;

enum { FM_SHORTLIST = 128 };

/* ---- The race ---- */

typedef struct {
  flipmark_token token;
  float value;
} fm_entry;

enum { FM_MOST_STARTERS = 48 };

/* Tokens that have raced on other noise, and the best of them. */
typedef struct {
  const flipmark_token *tokens;
  size_t count; /* At most FM_MOST_STARTERS. */
  fm_entry leader;
  double score; /* Its level and bonus, or -inf if there is none. */
} fm_head_start;

enum { FM_RACE_BYTES_A_GROUP = 16 };

typedef struct {
  const fm_row *row;
  fm_stream noise;
  bool permute_and_flip;
  /* If not NULL, green tokens gain row->bias, and are looked up only when they could win. */
  const fm_stream *green;
  uint32_t green_limit;
  void *scratch; /* FM_RACE_BYTES_A_GROUP for each padded group. */
  bool prepared; /* The scratch holds the groups' noise, from a run with a floor no higher. */
  const fm_head_start *start; /* May be NULL. */
  double score;               /* Comes back as the winner's. */
} fm_race;

/* ---- Scoring ---- */

typedef struct {
  const fm_secret *secret;
  uint32_t variant, context;
  uint32_t green_limit;
  uint32_t bits, block_start;
  const fm_imported *imported;
} fm_scoring;

/* Scores the tokens at `positions`, each of which has a full context unless the recipe pads. */
typedef void fm_scorer(const fm_scoring *how, const flipmark_token *ids, const uint32_t *positions,
                       size_t count, double *scores);

/* Gives one name, below 2^31, to positions that have the same noise under every key. */
typedef void fm_noise_namer(const fm_scoring *how, const flipmark_token *ids,
                            const uint32_t *positions, size_t count, flipmark_token *names);

/* Decoys come in runs of this many or, for a table, of FM_TABLE_RUN neighbours. */
enum { FM_DECOY_RUN = 32 };

/* Adds, to the total of each decoy, the bits that a layer with its offset gives the positions. */
typedef void fm_decoy_counter(const fm_scoring *how, const flipmark_token *ids,
                              const uint32_t *positions, size_t count, const uint64_t *offsets,
                              size_t decoys, uint32_t *totals);

typedef struct {
  const char *name;
  bool (*runs_here)(void);

  /* Fills in the tops and peak of a row with no green list. */
  fm_survey (*survey)(fm_row *row);
  /* Corrects them once it has one. */
  void (*raise_tops)(fm_row *row);
  /* Unless it must be `whole`, it reads only the groups that hold something above the split. */
  fm_weight (*weigh)(const fm_row *row, float floor, float split, fm_measure measure, bool whole);
  fm_masses (*sum_masses)(const fm_row *row, const fm_mass_query *query);
  /* Each entry's weight, where the group's top weighs 1. */
  void (*list_weights)(const fm_row *row, size_t group, float floor, float weights[FM_GROUP]);
  /* Lists the entries from `least` to `most`, in order. Returns room + 1 if there are more. */
  size_t (*collect)(const fm_row *row, float least, float most, size_t room, float *values,
                    uint32_t *indices);
  /* The values are padded with -inf to a multiple of 64. */
  size_t (*count_reaching)(const float *values, size_t count, float least);
  /* The least of `values` whose greater ones weigh under `target`. */
  float (*select)(const float values[FM_SHORTLIST], const float *weights, size_t count,
                  float target);

  /* The winner among the entries from `floor` up. */
  fm_entry (*race)(fm_race *race, float floor);
  /* For each block of 64 tokens, a bit for each that is green. */
  void (*paint)(const fm_stream *stream, uint32_t limit, const uint32_t *blocks, size_t count,
                uint64_t *masks);

  fm_run_placer *place_runs;
  fm_run_adder *add_runs;
  fm_scorer *score_race, *score_green, *score_digits, *score_philox, *score_murmur,
      *score_hashed_layers, *score_table_layers;
  fm_noise_namer *name_murmur_noise;
  fm_decoy_counter *count_hashed_decoys, *count_table_decoys;
  /* The sub-keys of the seeds that end before `first` and the positions after it. Seeds that do not
   * fit in the text get no meaningful key. */
  void (*seed_keys)(const fm_secret *secret, const flipmark_token *ids, size_t count, size_t first,
                    fm_seed_keys keys);
  /* Shows a clue to the seats from `from` on, and removes those that fall below their floors.
   * Lists those that pass, and returns their number. */
  size_t (*sift)(const fm_clue *clue, fm_seats *seats, size_t from, uint16_t *risen);
  fm_symbol_weigher *weigh_symbols;

  fm_byte_counter *count_bytes;
  fm_sparse_decoder *decode_beyond_ascii;
  fm_trait_counter *count_traits;
  fm_line_scanner *scan_lines;
  fm_letter_folder *fold_letters;
  fm_word_namer *name_words;
} fm_backend;

/* The one that FLIPMARK_BACKEND names, or else the fastest. */
flipmark_status fm_backend_choose(const fm_backend **backend);
