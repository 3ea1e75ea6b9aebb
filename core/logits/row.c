#include "logits/row.h"

#include <math.h>

enum { MASKS_A_GROUP = FM_GROUP / 64 };

void *fm_row_scratch(const fm_row *row) { return row->tops + fm_padded_groups(row); }

static flipmark_status check_layout(const flipmark_logits *logits) {
  CHECK_SIZE(logits, flipmark_logits);
  if (!logits->count || logits->count > FLIPMARK_TOKEN_LIMIT)
    return FAIL(ARGUMENT, "a row needs 1 to %d logits, not %zu", FLIPMARK_TOKEN_LIMIT,
                logits->count);
  REQUIRE(logits->values);
  if ((unsigned)logits->type > FLIPMARK_BF16)
    return FAIL(ARGUMENT, "logits must be FLIPMARK_F32, FLIPMARK_F16 or FLIPMARK_BF16");
  return FLIPMARK_OK;
}

flipmark_status fm_row_open(fm_workspace *work, const flipmark_logits *logits, double temperature,
                            fm_row *row) {
  TRY(check_layout(logits));
  ptrdiff_t packed = logits->type == FLIPMARK_F32 ? 4 : 2;
  *row = (fm_row){
      .values = logits->values,
      .count = logits->count,
      .type = logits->type,
      .stride = logits->stride ? logits->stride : packed,
      .ids = (const char *)logits->ids,
      .id_stride = logits->id_stride ? logits->id_stride : (ptrdiff_t)sizeof(flipmark_token),
      .groups = (logits->count + FM_GROUP - 1) / FM_GROUP,
      .temperature = temperature,
      .upcoming = work->upcoming,
  };
  TRY(fm_buffer_reserve(&work->groups,
                        fm_padded_groups(row) * (sizeof(float) + FM_RACE_BYTES_A_GROUP) +
                            FM_CACHE_LINE));
  row->tops = (float *)((char *)work->groups.data + -(uintptr_t)work->groups.data % FM_CACHE_LINE);
  fm_survey found = work->backend->survey(row);
  if (found.has_nan || row->peak == INFINITY)
    return FAIL(ARGUMENT, "the logits hold %s; the model has overflowed, so try a wider type",
                found.has_nan ? "NaN" : "+inf");
  if (row->peak == -INFINITY)
    return FAIL(ARGUMENT, "every logit is -inf; leave at least one token unmasked");
  if (found.id_bits >= FLIPMARK_TOKEN_LIMIT)
    return FAIL(ARGUMENT, "a candidate's id is not from 0 to %d", FLIPMARK_TOKEN_LIMIT - 1);
  if (found.ids_in_order) row->ids = NULL;
  return FLIPMARK_OK;
}

flipmark_status fm_row_narrow(fm_workspace *work, fm_row *row, float least) {
  const size_t room = MIN(row->count / 32, 1024);
  if (!room) return FLIPMARK_OK;
  TRY(fm_buffer_reserve(&work->narrowed, room * (sizeof(float) + sizeof(uint32_t))));
  float *values = work->narrowed.data;
  uint32_t *ids = (uint32_t *)(values + room);
  const size_t count = work->backend->collect(row, least, row->peak, room, values, ids);
  if (count > room) return FLIPMARK_OK;
  for (size_t i = 0; row->ids && i < count; i++) ids[i] = (uint32_t)fm_row_id(row, ids[i]);
  const flipmark_logits list = {
      .size = sizeof list, .values = values, .count = count, .ids = (const flipmark_token *)ids};
  const float bias = row->bias;
  TRY(fm_row_open(work, &list, row->temperature, row));
  row->bias = bias;
  return FLIPMARK_OK;
}

static void paint_list_group(const fm_backend *backend, const fm_row *row, size_t group,
                             const fm_stream *stream, uint32_t limit, uint64_t *green) {
  size_t first = group * FM_GROUP, count = MIN(FM_GROUP, row->count - first);
  uint32_t blocks[FM_GROUP];
  uint64_t masks[FM_GROUP];
  for (size_t i = 0; i < count; i++) blocks[i] = (uint32_t)fm_row_id(row, first + i) / 64;
  backend->paint(stream, limit, blocks, count, masks);
  for (size_t i = 0; i < count; i++)
    green[(first + i) / 64] |= (masks[i] >> fm_row_id(row, first + i) % 64 & 1) << i % 64;
}

flipmark_status fm_row_paint(fm_workspace *work, fm_row *row, const fm_stream *stream,
                             uint32_t limit, float floor) {
  size_t bytes = row->groups * MASKS_A_GROUP * sizeof(uint64_t), count = 0;
  TRY(fm_buffer_reserve(&work->green, bytes));
  uint64_t *green = memset(work->green.data, 0, bytes), masks[FM_GROUP];
  uint32_t blocks[FM_GROUP];
  for (size_t group = 0; group < row->groups; group++) {
    bool wanted = row->tops[group] + row->bias >= floor;
    if (wanted && row->ids) paint_list_group(work->backend, row, group, stream, limit, green);
    for (size_t i = 0; wanted && !row->ids && i < MASKS_A_GROUP; i++)
      blocks[count++] = (uint32_t)(group * MASKS_A_GROUP + i);
    if (count < COUNT_OF(blocks) && group + 1 < row->groups) continue;
    work->backend->paint(stream, limit, blocks, count, masks);
    for (size_t i = 0; i < count; i++) green[blocks[i]] = masks[i];
    count = 0;
  }
  row->green = green;
  return FLIPMARK_OK;
}

void fm_row_write_back(const fm_row *row) {
  const fm_row own = *row; /* The compiler can then see that no write changes it. */
  for (size_t first = 0; first < own.count; first += 64) {
    uint64_t bits = own.green[first / 64] & UINT64_MAX >> (64 - MIN(own.count - first, 64));
    for (; bits; bits &= bits - 1) {
      char *at =
          (char *)own.values + (ptrdiff_t)(first + (size_t)__builtin_ctzll(bits)) * own.stride;
      float value = fm_read_logit(at, FLIPMARK_F32) + own.bias;
      memcpy(at, &value, sizeof value);
    }
  }
}

float fm_row_below_peak(const fm_row *row, double nats) {
  return nextafterf((float)(row->peak - nats * row->temperature), -INFINITY);
}

flipmark_token fm_row_argmax(const fm_backend *backend, const fm_row *row) {
  float value;
  uint32_t first;
  bool tied = backend->collect(row, row->peak, row->peak, 1, &value, &first) > 1;
  flipmark_token token = fm_row_id(row, first);
  for (size_t i = first; tied && row->ids && i < row->count; i++)
    if (fm_row_value(row, i) == row->peak) token = MIN(token, fm_row_id(row, i));
  return token;
}

bool fm_row_has_two_from(const fm_backend *backend, const fm_row *row, float floor) {
  float value;
  uint32_t index;
  return backend->count_reaching(row->tops, row->groups, floor) > 1 ||
         backend->collect(row, floor, row->peak, 1, &value, &index) > 1;
}

bool fm_row_offers_id_between(const fm_row *row, size_t least, size_t beyond) {
  for (size_t i = row->ids ? 0 : least; i < (row->ids ? row->count : MIN(beyond, row->count));
       i++) {
    size_t id = (size_t)fm_row_id(row, i);
    if (id >= least && id < beyond && fm_row_value(row, i) > -INFINITY) return true;
  }
  return false;
}

void fm_row_look_up(const fm_row *row, const flipmark_token *tokens, size_t count, float *values) {
  for (size_t i = 0; i < count; i++)
    values[i] = !row->ids && (size_t)tokens[i] < row->count ? fm_row_value(row, (size_t)tokens[i])
                                                            : -INFINITY;
  for (size_t index = 0; row->ids && index < row->count; index++) {
    float value = fm_row_value(row, index);
    for (size_t i = 0; value > -INFINITY && i < count; i++)
      if (tokens[i] == fm_row_id(row, index)) values[i] = value;
  }
}

void fm_workspace_free(fm_workspace *work) {
  fm_buffer_free(&work->groups);
  fm_buffer_free(&work->green);
  fm_buffer_free(&work->narrowed);
}
