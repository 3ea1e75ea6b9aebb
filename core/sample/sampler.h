/* One response. Each of its parts keeps a state for every position, so rolling back is exact. */
#pragma once

#include "sample/ensure.h"
#include "sample/history.h"
#include "sample/word_race.h"

/* What has happened at the position that is being drawn. */
typedef struct {
  bool chosen;
  fm_drawn drawn;
  bool noise_used_up; /* It serves once, and its token has been masked. */
  bool biased, biased_a_choice;
} fm_open_position;

struct flipmark_sampler {
  const flipmark_key *key;
  flipmark_sampler_options options;
  fm_secret fresh;
  size_t inherited;    /* Tokens that were taken over from the prompt. */
  uint32_t uncredited; /* The bytes, from the first, whose surprisal does not count. */
  fm_history history;
  fm_transcript transcript;
  fm_clocks clocks;
  fm_ensure ensure;
  fm_sender sender;
  fm_open_position open;
  fm_word_race race;
  fm_workspace work;
};

/* Adds a token to every part. On failure the response is as it was. */
flipmark_status fm_sampler_push(flipmark_sampler *sampler, flipmark_token token, double surprisal,
                                bool marked);
void fm_sampler_cut(flipmark_sampler *sampler, size_t count);
/* The noise of the next draw. For a word key, that of the candidates that get no clock. */
void fm_sampler_plan(const flipmark_sampler *sampler, fm_draw *draw);
/* Leaves the draw to the word race, set up for this position. */
void fm_sampler_race_on_clocks(flipmark_sampler *sampler, fm_draw *draw);
/* Writes how the response now stands to its memory. */
void fm_sampler_remember(const flipmark_sampler *sampler);

static inline bool fm_marks_words(const flipmark_sampler *sampler) {
  return sampler->key && sampler->key->info.words;
}

static inline fm_units fm_units_of(const flipmark_sampler *sampler) {
  if (fm_marks_words(sampler))
    return (fm_units){sampler->key, sampler->transcript.word_ids.data,
                      fm_page_now(&sampler->transcript)->word_count};
  return (fm_units){sampler->key, fm_history_tokens(&sampler->history), sampler->history.count};
}

static inline fm_so_far fm_so_far_of(const flipmark_sampler *sampler) {
  return (fm_so_far){fm_units_of(sampler), fm_history_tokens(&sampler->history),
                     &sampler->transcript, fm_history_now(&sampler->history)->visible_start,
                     fm_marks_words(sampler) || fm_history_now(&sampler->history)->context_repeats};
}
