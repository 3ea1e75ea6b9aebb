/* What the core asks of one row, and what the kernel answers. Both compile this very text. */
#pragma once

enum { FM_LISTED = 128, FM_STREAM_WORDS = 25 };

typedef struct {
  double temperature, top_p, min_p;
  unsigned noise[FM_STREAM_WORDS], green[FM_STREAM_WORDS];
  unsigned top_k, green_limit;
  float bias; /* 0: there is no green list. */
  int row, permute_and_flip, min_p_first;
  int wants_draw, wants_surprisal, wants_choice;
  int wants_list, wants_rest;
} fm_plan;

typedef struct {
  int arrivals; /* The kernel's own, and 0 at its launch. */
  int is_usable;
  int drawn, has_choice;
  float surprisal;
  float floor;      /* Of top-k and min-p. */
  float least_kept; /* Top-p keeps the listed values from here up. */
  /* The likeliest entries before any cut, by id. Then the race's winner among the rest, if that
   * could win the whole row. */
  int count;
  int tokens[FM_LISTED + 1];
  float values[FM_LISTED + 1];
} fm_shortlist;
