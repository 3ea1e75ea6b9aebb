/* The part of a key that another engine defined (docs/other-engines.md). */
#pragma once

#include "noise/stream.h"

enum { FM_MOST_LAYERS = 64, FM_MOST_WORDS = FM_MOST_LAYERS + 1 };
/* A table is read in runs of this many entries, so it goes on for one run past its end. */
enum { FM_TABLE_RUN = 256 };

/* SynthID hashes a number in as (hash + number) * this + 1. */
#define FM_LAYER_MULTIPLIER 6364136223846793005ULL

typedef struct {
  uint64_t words[FM_MOST_WORDS]; /* The secret. */
  size_t word_count;
  double mix;
  uint32_t history, table_size, source_bits;

  /* SynthID. A layer's bit depends on the hash of the tokens plus the layer's offset. */
  size_t layers;
  uint64_t start, offsets[FM_MOST_LAYERS];
  double chance;    /* That a bit is 1. */
  uint8_t *table;   /* Its bits, if they come from a table. */
  uint8_t *by_hash; /* The sum over the layers, for each hash. */
} fm_imported;

/* Stands for the secret and its settings in the key's id. */
void fm_imported_digest(const fm_imported *mark, fm_secret *digest);
/* The bits that someone would have to guess. */
unsigned fm_imported_secret_bits(const fm_imported *mark);
void fm_imported_free(fm_imported *mark);

/* How many layers have this one's offset, or 0 if an earlier one has it. */
size_t fm_layer_weight(const fm_imported *mark, size_t layer);
