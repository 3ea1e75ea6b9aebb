/* The kernels. They decide each position's noise as core/sample/sampler.c does.
 *
 * NVRTC compiles this at first use, with THREADS and LOGIT_TYPE defined. */
#include "contexts.cuh"
#include "layout.cuh"
#include "shortlist.cuh"

#define KERNEL extern "C" __global__ void

/* `table` may be NULL. */
template <class Tokens>
DEVICE bool context_repeats(const ContextTable *table, const Tokens &tokens, int position,
                            int width) {
  if (table && table_finds(*table, tokens, position, width, false)) return true;
  return scan_finds(tokens, table ? table->end : 0, position, width);
}

/* The step after `last`, with nothing drawn yet. */
DEVICE Step step_after(const Step &last, int accepted) {
  return Step{-1, -1, 0, last.before + (last.drawn == accepted ? last.surprisal : 0), 0};
}

DEVICE Step first_step(float before = 0) { return Step{-1, -1, 0, before, 0}; }

DEVICE Row &row_of(const Batch &batch, int index, double temperature) {
  return open_row(batch.logits + index * batch.row_stride, batch.stride, batch.vocabulary,
                  batch.scratch + index * batch.scratch_stride, temperature);
}

/* At small batches several blocks read each row, and the last of them to finish draws. A green
 * list moves the tops, so its row is left to one block. */
DEVICE bool is_shared(const Batch &batch, bool green) { return batch.parts > 1 && !green; }

DEVICE bool is_green(const Settings &settings) { return settings.marking == BY_GREEN_LIST; }

DEVICE int own_part(const Batch &batch) { return (int)blockIdx.x % batch.parts; }

/* Whether this block is the one to draw, of those that have any of these `rows`. */
DEVICE bool does_its_share(const Batch &batch, int index, int &arrivals, int rows = 1) {
  find_tops(row_of(batch, index, 1), own_part(batch), batch.parts);
  return arrives_last(arrivals, rows * batch.parts);
}

/* Fills in the step's draw, unless the row holds NaN or +inf, or nothing but -inf. */
template <class Tokens>
DEVICE void draw(Row &row, bool has_tops, const Settings &settings, const Tokens &tokens,
                 const ContextTable *table, int position, Step &step) {
  __shared__ Stream stream;
  const int width = settings.context;
  const bool biased = is_green(settings) && position >= width;
  if (biased) {
    open_stream(stream, settings.secret, GREEN_STREAM, settings.variant, tokens, position, width);
    paint(row, stream, settings.green_limit, settings.bias);
  }
  survey(row, has_tops);
  if (fabsf(row.peak) == INFINITE) return;
  if (biased) step.marked = has_two_from(row, LEAST_FINITE);
  if (settings.temperature == 0) {
    step.drawn = first_peak(row);
    return;
  }

  const bool warming = settings.marking == BY_RACE && step.before < settings.warm_up_bits;
  const bool keyed = settings.marking == BY_RACE && !warming && position >= width &&
                     !context_repeats(table, tokens, position, width);
  open_stream(stream, keyed ? settings.secret : settings.fresh, RACE_STREAM,
              keyed ? settings.variant : (u32)position, tokens, position, keyed ? width : 0);
  const Race race = {&stream, settings.permute_and_flip != 0, INFINITE};
  make_group_words(row, race);

  const Cut cut = cut_of(row, settings.top_k, settings.top_p, settings.min_p, settings.min_p_first);
  const Entry winner = race_within(row, race, cut);
  if (winner.token == row.count) return; /* Only a wrong bound could leave no winner. */
  step.drawn = winner.token;
  if (warming) step.surprisal = surprisal_of(row, cut, race.permute_and_flip, winner.value);
  if (keyed) step.marked = winner.value < row.peak || leaves_a_choice(row, cut);
}

/* It may overwrite the logits: every draw ends its reading with a barrier. */
DEVICE void isolate(const Batch &batch, int index, int token) {
  float *out = batch.isolated + (i64)index * batch.vocabulary;
  for (int i = thread(); i < batch.vocabulary; i += THREADS) out[i] = i == token ? 0 : -INFINITE;
}

DEVICE Step *steps_of(Response &response) { return (Step *)(&response + 1); }

DEVICE Step next_step(const Step *steps, int position) {
  return position ? step_after(steps[position - 1], steps[position - 1].accepted) : first_step();
}

DEVICE void accept(Response &response, int token) {
  Step *steps = steps_of(response);
  if (!response.chosen) steps[response.length] = next_step(steps, response.length);
  steps[response.length++].accepted = token;
  response.chosen = 0;
}

/* A row that fails gets the token -1, and accepts nothing. */
KERNEL __launch_bounds__(THREADS, 2) draw_responses(const Batch batch, const Responses responses) {
  const int index = (int)blockIdx.x / batch.parts;
  Response &response = *responses.table[index];
  const bool shared = is_shared(batch, is_green(response.settings));
  if (shared ? !does_its_share(batch, index, response.arrivals) : own_part(batch) != 0) return;
  Step *steps = steps_of(response);
  const int position = responses.follows ? response.inherited + responses.length : response.length;
  const bool fits = position < response.capacity;
  Step step = first_step();
  if (fits) {
    for (int i = thread(); responses.follows && i < responses.length; i += THREADS)
      steps[response.inherited + i].accepted = (int)responses.ids[index * responses.ids_stride + i];
    __syncthreads();
    step = next_step(steps, position);
    const auto tokens = [=](int i) { return steps[i].accepted; };
    draw(row_of(batch, index, response.settings.temperature), shared, response.settings, tokens,
         nullptr, position, step);
  }
  if (batch.isolated) isolate(batch, index, Greater()(step.drawn, 0));
  if (thread() != 0) return;

  responses.tokens[index] = step.drawn;
  if (step.drawn < 0) response.failure = fits ? BAD_LOGITS : TOO_LONG;
  if (!fits || (step.drawn < 0 && !responses.follows)) return;
  steps[position] = step;
  response.length = position;
  response.chosen = 1;
  if (responses.accepts) accept(response, step.drawn);
}

KERNEL __launch_bounds__(THREADS, 2) list_rows(const Batch batch, const Listing listing) {
  const fm_plan &plan = listing.plans[(int)blockIdx.x / batch.parts];
  fm_shortlist &list = listing.lists[(int)blockIdx.x / batch.parts];
  const bool shared = is_shared(batch, plan.bias != 0);
  if (shared ? !does_its_share(batch, plan.row, list.arrivals) : own_part(batch) != 0) return;
  const bool is_usable =
      make_shortlist(row_of(batch, plan.row, plan.temperature), shared, plan, list);
  if (thread() == 0) list.is_usable = is_usable;
}

/* One thread. */
KERNEL accept_token(const Acceptance acceptance) {
  Response &response = *acceptance.response;
  const i64 token = acceptance.token ? *acceptance.token : acceptance.value;
  if (token < 0 || token >= OWN_WORDS) {
    if (!response.failure) response.failure = BAD_TOKEN;
  } else if (response.length == response.capacity) {
    response.failure = TOO_LONG;
  } else {
    accept(response, (int)token);
  }
}

/* A request's tokens at one step. Those of this step are not yet in the engine's table. */
struct SlotTokens {
  const int *committed, *inputs;
  int start; /* The position of its first row. */

  /* Some models put pictures below 0. */
  __device__ int operator()(int i) const {
    return Greater()(i < start - 1 ? committed[i] : inputs[i - (start - 1)], 0);
  }
};

DEVICE Step &step_in_ring(const Engine &engine, int slot, int position) {
  return engine.steps[(i64)slot * engine.ring + position % engine.ring];
}

DEVICE int rows_from(const Batch &batch, const Engine &engine, int first) {
  int rows = 0;
  while (first + rows < batch.rows && engine.offsets[first + rows] == rows) rows++;
  return rows;
}

/* Where a request lies. It is kept in shared memory, to spare registers. */
struct Place {
  int slot, first, rows;
};

DEVICE void draw_in_slot(const Batch &batch, const Engine &engine, const Place &place,
                         const SlotTokens &tokens, const ContextTable &table, int offset) {
  const Settings &settings = engine.requests[place.slot].settings;
  Row &row = row_of(batch, place.first + offset, settings.temperature); /* Also a barrier. */
  const int position = tokens.start + offset;
  Step step = position > engine.requests[place.slot].begun
                  ? step_after(step_in_ring(engine, place.slot, position - 1), tokens(position - 1))
                  : first_step(engine.requests[place.slot].before);
  draw(row, is_shared(batch, is_green(settings)), settings, tokens, &table, position, step);
  if (step.drawn >= 0) isolate(batch, place.first + offset, step.drawn);
  if (thread() != 0) return;
  Request &request = engine.requests[place.slot];
  step_in_ring(engine, place.slot, tokens.start + offset) = step;
  if (step.drawn < 0) atomicAdd(&engine.tally->failed_draws, 1ULL);
  if (step.marked && offset == 0 && tokens.start > request.inherited && !request.counted) {
    request.counted = 1;
    atomicAdd(&engine.tally->marked_requests, 1ULL);
  }
}

/* One block draws all of a request's rows, since warm-up at one depends on the draw before. A row
 * that fails is left as it is. */
KERNEL __launch_bounds__(THREADS, 2) draw_requests(const Batch batch, const Engine engine) {
  __shared__ Place place;
  __shared__ SlotTokens tokens;
  __shared__ ContextTable table;
  const int own = (int)blockIdx.x / batch.parts, first = own - engine.offsets[own];
  const int slot = engine.slots[own];
  if (slot < 0 || first < 0) return;
  Request &request = engine.requests[slot];
  const int seen = (int)engine.positions[first] + 1;
  if (!request.active || seen < engine.prefill_lengths[slot]) return;
  if (is_shared(batch, is_green(request.settings))
          ? !does_its_share(batch, own, engine.arrivals[first], rows_from(batch, engine, first))
          : own != first || own_part(batch) != 0)
    return;
  if (thread() == 0) {
    place = {slot, first, rows_from(batch, engine, first)};
    const int prompt = engine.prompt_lengths[slot] - request.inherited;
    tokens = {engine.all_ids + slot * engine.all_ids_stride + prompt, engine.inputs + first,
              seen - prompt};
    table = {engine.contexts + (i64)slot * engine.table_size, engine.table_size,
             room_for(tokens.start, engine.table_size), request.settings.fresh[0]};
  }
  const int tabled = request.tabled;
  __syncthreads();
  /* Drafts never enter the table, so nothing need be taken out of it. */
  if (request.settings.marking == BY_RACE)
    fill_table(table, tokens, tabled <= table.end ? tabled : 0, request.settings.context);
  if (thread() == 0) request.tabled = table.end;

  for (int offset = 0; offset < place.rows; offset++)
    draw_in_slot(batch, engine, place, tokens, table, offset);
}
