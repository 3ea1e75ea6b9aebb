/* Opening a caller's logits as a row, and painting a green list on it. */
#pragma once

#include "simd/backend.h"

/* What a draw needs beside the logits: under 64 bytes for each group, and a short list. */
typedef struct {
  const fm_backend *backend;
  fm_buffer groups, green, narrowed;
  fm_upcoming *upcoming; /* For the rows that it opens. */
} fm_workspace;

/* Checks the logits and finds the groups' tops. The row lasts until the workspace opens another. */
flipmark_status fm_row_open(fm_workspace *work, const flipmark_logits *logits, double temperature,
                            fm_row *row);
/* FM_RACE_BYTES_A_GROUP for each padded group, free for one use at a time. */
void *fm_row_scratch(const fm_row *row);

/* Makes the row a list of the entries from `least` up, if they are few. Like painting, this lasts
 * until the workspace does it again. */
flipmark_status fm_row_narrow(fm_workspace *work, fm_row *row, float least);

/* Makes green entries read as `row->bias` higher, in every group that could then reach `floor`.
 * The tops are left as they were. */
flipmark_status fm_row_paint(fm_workspace *work, fm_row *row, const fm_stream *stream,
                             uint32_t limit, float floor);
/* Writes a painted f32 row's values over the caller's. */
void fm_row_write_back(const fm_row *row);

/* A value that is at least `nats` below the peak. */
float fm_row_below_peak(const fm_row *row, double nats);
/* The greatest entry, with ties going to the lowest id. */
flipmark_token fm_row_argmax(const fm_backend *backend, const fm_row *row);
bool fm_row_has_two_from(const fm_backend *backend, const fm_row *row, float floor);
bool fm_row_offers_id_between(const fm_row *row, size_t least, size_t beyond);
/* A token that the row lacks gets -inf. */
void fm_row_look_up(const fm_row *row, const flipmark_token *tokens, size_t count, float *values);
void fm_workspace_free(fm_workspace *work);
