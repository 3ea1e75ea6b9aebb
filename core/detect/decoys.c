#include "detect/decoys.h"
#include "detect/costs.h"

#include <math.h>
#include <string.h>

/* From one decoy to the next. Its low bits are 1, so an offset's low bits say where it is in its
 * class, and a table's decoys are neighbours. Its high bits keep small keys out of one class. */
static const uint64_t STRIDE = 0x9E3779B97F000001;

enum { POWERS = 256, BETWEEN_POLLS = 4096 };

static size_t class_size(const flipmark_key *key, size_t layers) {
  size_t size = key->imported.table ? FM_TABLE_RUN : FM_DECOY_RUN;
  while (size * layers < key->scheme->recipe->decoys) size *= 2;
  return size;
}

/* ln of the mean of e^(slope (total - own)). `powers` has the first powers of e^-slope. */
static double ln_mean_odds(const uint32_t *totals, size_t count, uint32_t own, double slope,
                           const double powers[POWERS]) {
  uint32_t top = 0;
  for (size_t i = 0; i < count; i++) top = MAX(top, totals[i]);
  double sum = 0;
  for (size_t i = 0; i < count; i++) {
    uint32_t gap = top - totals[i];
    sum += gap < POWERS ? powers[gap] : exp(-slope * gap);
  }
  return slope * (top - own) + log(sum / (double)count);
}

static void fill_powers(double slope, double powers[POWERS]) {
  double ratio = exp(-slope);
  powers[0] = 1;
  for (size_t i = 1; i < POWERS; i++) powers[i] = powers[i - 1] * ratio;
}

flipmark_status fm_bound_by_decoys(const fm_backend *backend, const flipmark_key *key,
                                   const flipmark_token *ids, const uint32_t *positions,
                                   size_t count, fm_progress *progress, fm_buffer *scratch,
                                   double *ln_p) {
  const fm_imported *mark = &key->imported;
  /* Layers with one key are one layer, of more weight. */
  struct {
    uint64_t offset;
    double weight;
  } layers[FM_MOST_LAYERS];
  size_t layer_count = 0;
  for (size_t i = 0; i < mark->layers; i++) {
    layers[layer_count].offset = mark->offsets[i];
    layers[layer_count].weight = (double)fm_layer_weight(mark, i);
    layer_count += layers[layer_count].weight > 0;
  }

  size_t size = class_size(key, layer_count), decoys = size * layer_count;
  size_t bytes = decoys * (sizeof(uint64_t) + sizeof(uint32_t));
  TRY(fm_buffer_reserve(scratch, bytes));
  uint64_t *offsets = scratch->data;
  uint32_t *totals = memset(offsets + decoys, 0, decoys * sizeof *totals);
  for (size_t layer = 0; layer < layer_count; layer++) {
    uint64_t first = layers[layer].offset - layers[layer].offset % size * STRIDE;
    for (size_t i = 0; i < size; i++) offsets[layer * size + i] = first + i * STRIDE;
  }
  fm_scoring how = fm_scoring_of(key, 0);
  flipmark_status status = FLIPMARK_OK;
  for (size_t first = 0; first < count && !status; first += BETWEEN_POLLS) {
    size_t run = MIN(BETWEEN_POLLS, count - first);
    key->scheme->recipe->decoy_counter(backend)(&how, ids, positions + first, run, offsets, decoys,
                                                totals);
    status = fm_progress_add(progress, (double)(run * decoys) * FM_DECOY_COST);
  }

  /* Any slope gives a bound. This one would be the best if the bits were independent. */
  double score = 0, squares = 0, powers[POWERS], last_slope = -1;
  for (size_t layer = 0; layer < layer_count; layer++) {
    score += layers[layer].weight * totals[layer * size + layers[layer].offset % size];
    squares += layers[layer].weight * layers[layer].weight;
  }
  fm_law law = fm_law_of(key);
  double slope = law.tilt(&law, MAX(score / (double)count, law.mean)).slope * law.shape / squares;
  *ln_p = 0;
  for (size_t layer = 0; layer < layer_count; layer++, totals += size) {
    double own_slope = slope * layers[layer].weight;
    if (own_slope != last_slope) fill_powers(last_slope = own_slope, powers);
    *ln_p += ln_mean_odds(totals, size, totals[layers[layer].offset % size], own_slope, powers);
  }
  fm_wipe(scratch->data, bytes);
  fm_wipe(layers, sizeof layers);
  return status;
}
