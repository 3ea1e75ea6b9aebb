/* Every kernel, written once. A back end defines LANES, BACKEND, runs_here and these operations:
 *
 *   greater(a, b)         the greater in each lane    greatest(v), total(v)    across lanes
 *   at_least(a, b)        a bit for each lane         rotate(v, turn)          to the right
 *   load_halves(p, type)  f16 or bf16 as floats
 *   greater_shorts(a, b), greater_ushorts(a, b), lesser_ushorts(a, b)    in lanes of 16 bits
 *
 * It may also replace at_least_of_32, of body_groups.h, and those of body_text.h. */

#include "simd/body_bets.h"
#include "simd/body_census.h"
#include "simd/body_gumbels.h"
#include "simd/body_layers.h"
#include "simd/body_lines.h"
#include "simd/body_masses.h"
#include "simd/body_race.h"
#include "simd/body_repeats.h"
#include "simd/body_rows.h"
#include "simd/body_scores.h"
#include "simd/body_symbols.h"
#include "simd/body_words.h"

#define PASTE(a, b) a##b
#define QUOTE(name) #name
#define DEFINE_BACKEND(backend)                                                                    \
  const fm_backend PASTE(fm_, backend) = {                                                         \
      .name = QUOTE(backend),                                                                      \
      .runs_here = runs_here,                                                                      \
      .survey = survey,                                                                            \
      .raise_tops = raise_tops,                                                                    \
      .weigh = weigh,                                                                              \
      .sum_masses = sum_masses,                                                                    \
      .list_weights = list_weights,                                                                \
      .collect = collect,                                                                          \
      .count_reaching = count_reaching,                                                            \
      .select = select_edge,                                                                       \
      .race = race,                                                                                \
      .paint = paint,                                                                              \
      .count_bytes = count_bytes,                                                                  \
      .decode_beyond_ascii = decode_beyond_ascii,                                                  \
      .count_traits = count_traits,                                                                \
      .scan_lines = scan_lines,                                                                    \
      .fold_letters = fold_letters,                                                                \
      .name_words = name_words,                                                                    \
      .place_runs = place_runs,                                                                    \
      .add_runs = add_runs,                                                                        \
      .score_race = score_race,                                                                    \
      .score_green = score_green,                                                                  \
      .score_digits = score_digits,                                                                \
      .score_philox = score_philox,                                                                \
      .score_murmur = score_murmur,                                                                \
      .score_hashed_layers = score_hashed_layers,                                                  \
      .score_table_layers = score_table_layers,                                                    \
      .name_murmur_noise = name_murmur_noise,                                                      \
      .count_hashed_decoys = count_hashed_decoys,                                                  \
      .count_table_decoys = count_table_decoys,                                                    \
      .seed_keys = seed_keys,                                                                      \
      .sift = sift,                                                                                \
      .weigh_symbols = weigh_symbols,                                                              \
  }

DEFINE_BACKEND(BACKEND);
