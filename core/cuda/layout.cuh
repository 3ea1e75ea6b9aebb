/* What the host hands to the kernels. python/flipmark/_cuda/layout.py mirrors each struct. */
#pragma once

#include "plan.h"
#include "row.cuh"

enum Marking { UNMARKED, BY_RACE, BY_GREEN_LIST };
enum Failure { NO_FAILURE, BAD_LOGITS, TOO_LONG, BAD_TOKEN };

struct Settings {
  u32 secret[8], fresh[8];
  double temperature, top_p, min_p, warm_up_bits;
  u32 top_k, variant, green_limit;
  float bias;
  int context, marking, permute_and_flip, min_p_first;
};

/* One position. Its draw counts only if that token is the one accepted. */
struct Step {
  int accepted, drawn;
  int marked;              /* The key helped to choose `drawn` from two or more. */
  float before, surprisal; /* Bits in the tokens before, and in `drawn`, during warm-up. */
};

/* A sampler's state. `capacity` steps follow it. */
struct Response {
  Settings settings;
  int inherited; /* The first steps, which came from the prompt. */
  int length, capacity;
  int chosen; /* The step at `length` holds a draw. */
  int failure;
  int arrivals;
};

/* A slot of an engine that keeps the tokens itself. */
struct Request {
  Settings settings;
  int active, counted;
  int inherited; /* The prompt's last tokens, which are the response's first. */
  int begun;     /* The position of the first draw here. */
  float before;  /* Bits in the tokens before that. */
  int tabled;    /* The positions in its table of contexts. */
};

/* Strides count elements. */
struct Batch {
  const Logit *logits;
  i64 row_stride, stride;
  u64 *scratch;
  i64 scratch_stride;
  float *isolated; /* NULL, or packed rows that get 0 at the token and -inf elsewhere. */
  int rows, vocabulary;
  int parts; /* Blocks for each row. */
};

struct Responses {
  Response *const *table;
  i64 *tokens;
  const i64 *ids; /* If `follows`, the `length` ids of its row replace what each has drawn. */
  i64 ids_stride;
  int length, follows, accepts;
};

struct Acceptance {
  Response *response;
  const i64 *token; /* NULL: `value`. */
  i64 value;
};

struct Listing {
  const fm_plan *plans;
  fm_shortlist *lists;
};

struct Tally {
  u64 marked_requests, failed_draws;
};

struct Engine {
  Request *requests;
  Step *steps; /* For each slot, a ring of its latest. */
  Tally *tally;
  int *arrivals;      /* For each row, while a row has several blocks. */
  u32 *contexts;      /* For each slot, a table. */
  const int *all_ids; /* For each slot, the prompt and the committed output. */
  i64 all_ids_stride;
  const int *prompt_lengths, *prefill_lengths;
  const int *slots, *offsets, *inputs; /* For each row. A request's drafts follow its first row. */
  const i64 *positions;
  int ring, table_size;
};
