#include "detect/blocks.h"
#include "detect/costs.h"
#include "detect/view.h"

#include <math.h>

enum { HANDOVER = 16, LOOK_BEYOND = 64 };

/* A sampler starts a block just where the last one was proven, so a block there needs little
 * evidence. After an edit that place is known only roughly, and chance has more seeds to try. */
static const double LOOSE_SEQUEL_EVIDENCE = 12.2;

fm_bets fm_bets_of(const flipmark_key *key) {
  fm_law law = fm_law_of(key);
  fm_bets bets;
  for (int i = 0; i < FM_BET_COUNT; i++)
    bets.tilts[i] = law.tilt(&law, law.mean + key->scheme->least_excess * (1 << i));
  return bets;
}

void fm_score_block(const fm_seeded_text *text, const fm_block *block, const uint32_t *positions,
                    size_t count, double *scores) {
  fm_scoring how = fm_scoring_of(text->key, text->variant);
  how.secret = &block->secret;
  how.block_start = block->start;
  text->key->scheme->scorer(text->backend)(&how, text->ids, positions, count, scores);
}

/* Blocks whose seeds reach back into the one before. Each position has the score that the latest
 * block to start gives it. */
typedef struct {
  const fm_seeded_text *text;
  const fm_report *report;
  fm_law law;
  fm_block *blocks;
  size_t block_count;
  size_t scored;
  fm_buffer sums, positions;
  size_t proven_at; /* Where a sampler would have left the last block, or 0. */
} chain;

static double ln_p_alone(const chain *links, const fm_block *block) {
  return fm_ln_seed_price(links->text, block->start) - block->evidence;
}

static size_t seed_start(const fm_block *block) { return block->start - block->seed_length; }

static size_t scores_before(const chain *links, size_t position) {
  return fm_scores_before(
      &(fm_view){.scores.count = links->scored, .positions = links->positions.data}, position);
}

static void find_proof(chain *links, size_t first) {
  const double *sums = links->sums.data;
  fm_bets bets = fm_bets_of(links->text->key);
  links->proven_at = 0;
  for (size_t end = first + 1; end <= links->scored && !links->proven_at; end++)
    if (fm_block_is_proven(
            fm_block_evidence(&bets, (double)(end - first), sums[end] - sums[first])))
      links->proven_at = ((uint32_t *)links->positions.data)[end - 1] + 1;
}

/* Scores the block, and some way past it, to show where it ends. */
static flipmark_status add_block(chain *links, fm_block block) {
  const fm_seeded_text *text = links->text;
  size_t first = links->scored = scores_before(links, block.start);
  size_t end = MIN(block.end + LOOK_BEYOND, text->count), room = first + end - block.start + 1;
  TRY(fm_buffer_grow(&links->sums, room * sizeof(double)));
  TRY(fm_buffer_grow(&links->positions, room * sizeof(uint32_t)));
  uint32_t *positions = links->positions.data;
  double *sums = links->sums.data;
  for (uint32_t at = block.start; at < end; at++)
    if (fm_least_start_to_score(text, at) <= block.start) positions[links->scored++] = at;
  fm_score_block(text, &block, positions + first, links->scored - first, sums + first + 1);
  sums[0] = 0;
  for (size_t i = first; i < links->scored; i++) sums[i + 1] += sums[i];
  find_proof(links, first);
  links->blocks[links->block_count++] = block;
  return fm_progress_add(text->progress, (double)(end - block.start) * FM_SCORE_COST);
}

/* That of the best block that starts in the span, or else of its scores under any seed. */
static double ln_p_of_span(const chain *links, const fm_scores *scores, const fm_stretch *span,
                           size_t *next_block) {
  double ln_p = INFINITY;
  for (; *next_block < links->block_count && links->blocks[*next_block].start <= span->end;
       ++*next_block)
    ln_p = MIN(ln_p, ln_p_alone(links, &links->blocks[*next_block]));
  if (isfinite(ln_p)) return ln_p;
  size_t start = scores_before(links, span->start), end = scores_before(links, span->end);
  return fm_ln_p_of_range(scores, start, end) + fm_ln_seed_price(links->text, links->text->count);
}

/* A seed is the writer's to the last token, or it would not have given the block's sub-key. */
static flipmark_status draw_chain(const chain *links, const fm_view *seen, size_t scores,
                                  fm_stretches *spans) {
  fm_stretches drawn = {0};
  flipmark_status status =
      scores ? fm_view_add_passage(seen, (fm_stretch){0, scores, 0}, &drawn) : FLIPMARK_OK;
  for (size_t i = 0, j = 0; !status && (i < links->block_count || j < drawn.count);) {
    const fm_block *block = &links->blocks[i];
    bool is_seed = j == drawn.count ||
                   (i < links->block_count && block->start < fm_stretches_at(&drawn, j)->end);
    fm_stretch next =
        is_seed ? (fm_stretch){seed_start(block), block->start, 0} : *fm_stretches_at(&drawn, j);
    status = fm_stretches_join(spans, next);
    i += is_seed;
    j += !is_seed;
  }
  fm_buffer_free(&drawn.buffer);
  fm_stretches_bridge(spans, FM_SHORTEST_GAP);
  return status;
}

static flipmark_status report_chain(chain *links) {
  if (!links->block_count) return FLIPMARK_OK;
  const fm_seeded_text *text = links->text;
  const fm_view seen = {
      .scores = {links->law, links->sums.data, links->scored, NULL},
      .positions = links->positions.data,
      .start = links->blocks->start,
      .end = MIN(links->blocks[links->block_count - 1].end + LOOK_BEYOND, text->count),
      .text_length = text->count,
      .context = text->key->info.context,
      .is_anchored = true,
      .is_unbroken = text->key->scheme->scores_repeats};
  size_t scores = scores_before(links, links->blocks[links->block_count - 1].end);
  flipmark_evidence *evidence = links->report->evidence;
  for (size_t i = 0; evidence && i < scores; i++)
    fm_note_evidence(&links->law, fm_sum_of(&seen.scores, i, i + 1), &evidence[seen.positions[i]]);

  fm_stretches spans = {0};
  flipmark_status status = draw_chain(links, &seen, scores, &spans);
  for (size_t i = 0, next_block = 0; i < spans.count && !status; i++) {
    fm_stretch *span = fm_stretches_at(&spans, i);
    span->ln_p =
        ln_p_of_span(links, &seen.scores, span, &next_block) + (spans.count > 1 ? M_LN2 : 0);
    /* A text's first seed need not reach back to its start, nor its last block show by its end. */
    if (span->start <= FM_LONGEST_BARE_END) span->start = 0;
    if (text->count - span->end <= FM_LONGEST_BARE_END) span->end = text->count;
    status = fm_stretches_join(links->report->spans, *span);
  }
  fm_buffer_free(&spans.buffer);
  links->blocks += links->block_count;
  links->block_count = links->scored = 0;
  return status;
}

static bool is_sequel(const chain *links, const fm_block *block) {
  if (!links->block_count) return false;
  size_t end = links->blocks[links->block_count - 1].end;
  return (block->evidence >= FM_NOTABLE_EVIDENCE && block->start == links->proven_at) ||
         (block->evidence >= LOOSE_SEQUEL_EVIDENCE && block->start <= end + HANDOVER &&
          end <= block->start + HANDOVER);
}

static flipmark_status report_chains(chain *links, const fm_block *all, size_t count) {
  double greatest = 0;
  for (size_t i = 0; i < count; i++) greatest = MAX(greatest, all[i].evidence);
  for (size_t i = 0; i < count; i++) {
    fm_block block = all[i];
    if (block.evidence < greatest && ln_p_alone(links, &block) > links->report->most_ln_p &&
        !is_sequel(links, &block))
      continue;
    if (links->block_count && seed_start(&block) > links->blocks[links->block_count - 1].end)
      TRY(report_chain(links));
    TRY(add_block(links, block));
  }
  return report_chain(links);
}

flipmark_status fm_report_blocks(const fm_seeded_text *text, fm_blocks *blocks,
                                 const fm_report *report) {
  fm_block *all = blocks->buffer.data;
  chain links = {.text = text, .report = report, .law = fm_law_of(text->key), .blocks = all};
  flipmark_status status = report_chains(&links, all, blocks->count);
  fm_buffer_free(&links.sums);
  fm_buffer_free(&links.positions);
  return status;
}
