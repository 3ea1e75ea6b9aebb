#include "detect/model/reading.h"
#include "detect/costs.h"
#include "logits/cut.h"

#include <math.h>

/* A gap below this makes a weight that cannot matter. */
static const float DEEPEST_GAP = -100;

static void make_shortlist(const fm_backend *backend, const fm_row *row, flipmark_token token,
                           fm_shortlist *list) {
  enum { ROOM = FM_RIVALS + 1 };
  flipmark_sampler_options cut = FLIPMARK_SAMPLER_DEFAULTS;
  cut.top_k = ROOM;
  float floor = fm_cut_of(backend, row, &cut).floor, values[ROOM];
  uint32_t ids[ROOM];
  /* Ties at the floor fill whatever room is left. */
  size_t above = backend->collect(row, nextafterf(floor, INFINITY), row->peak, ROOM, values, ids);
  above = MIN(above, ROOM);
  size_t count =
      above + backend->collect(row, floor, floor, ROOM - above, values + above, ids + above);
  size_t rivals = 0;
  for (size_t i = 0; i < MIN(count, ROOM); i++) {
    float value = values[i];
    uint32_t id = ids[i];
    if (id == (uint32_t)token) continue;
    size_t at = rivals++;
    for (; at && values[at - 1] < value; at--) {
      values[at] = values[at - 1];
      ids[at] = ids[at - 1];
    }
    values[at] = value;
    ids[at] = id;
  }
  list->count = (uint32_t)MIN(rivals, FM_RIVALS);
  float greatest = rivals ? values[0] : -INFINITY;
  for (size_t i = 0; i < list->count; i++) {
    list->rivals[i] = (flipmark_token)ids[i];
    list->gaps[i] = fmaxf(values[i] - greatest, DEEPEST_GAP);
  }
  list->own_gap =
      fminf(fmaxf(fm_row_value(row, (size_t)token) - greatest, DEEPEST_GAP), -DEEPEST_GAP);
}

double fm_chance_of(const fm_shortlist *list, float gap) {
  double mass = exp((double)FM_SHARPNESS * list->own_gap);
  for (size_t i = 0; i < list->count; i++) mass += exp((double)FM_SHARPNESS * list->gaps[i]);
  return exp((double)FM_SHARPNESS * gap) / mass;
}

static flipmark_status add_row(flipmark_reading *reading, const flipmark_logits *logits) {
  if (reading->next == reading->end)
    return FAIL(ARGUMENT, "the model gave more rows of logits than were asked for");
  fm_row row;
  TRY(fm_row_open(&reading->work, logits, 1, &row));
  flipmark_token token = reading->ids[reading->next];
  if (row.ids || (size_t)token >= row.count)
    return FAIL(ARGUMENT, "the model must give a logit for every id, in order, up to %d at least",
                token);
  make_shortlist(reading->work.backend, &row, token,
                 (fm_shortlist *)reading->shortlists.data + reading->next++);
  return fm_progress_add(reading->progress, FM_MODEL_COST);
}

flipmark_status flipmark_reading_add(flipmark_reading *reading, const flipmark_logits *logits) {
  REQUIRE(reading);
  if (!reading->failure) reading->failure = add_row(reading, logits);
  return reading->failure;
}

/* After the first window, a quarter of each is text that has been read, for the model to go on
 * from. */
flipmark_status fm_read_text(flipmark_reading *reading, const flipmark_model *model,
                             const flipmark_token *ids, size_t count) {
  for (size_t i = 0; i < count; i++)
    if ((uint32_t)ids[i] >= model->vocabulary)
      return FAIL(ARGUMENT, "the id %d is beyond the model's %u; use the model's tokenizer", ids[i],
                  model->vocabulary);
  TRY(fm_buffer_reserve(&reading->shortlists, MAX(count, 1) * sizeof(fm_shortlist)));
  *(fm_shortlist *)reading->shortlists.data = (fm_shortlist){0};
  reading->ids = ids;
  reading->count = count;
  reading->failure = FLIPMARK_OK;
  for (reading->next = 1; reading->next < count;) {
    size_t known = MIN(reading->next, MAX(model->window / 4, 1)), start = reading->next - known;
    reading->end = MIN(start + model->window, count);
    const char *failure =
        model->read(model->self, ids + start, reading->end - start, known, reading);
    TRY(reading->failure);
    if (failure) return FAIL(MODEL, "the model failed: %s", failure);
    if (reading->next < reading->end)
      return FAIL(ARGUMENT, "the model gave %zu rows of logits too few",
                  reading->end - reading->next);
  }
  return FLIPMARK_OK;
}

void fm_reading_free(flipmark_reading *reading) {
  fm_workspace_free(&reading->work);
  fm_buffer_free(&reading->shortlists);
}
