/* The pruned draw equals the full scan, on every back end. */
#include "full_scan.h"
#include "support.h"

#include <float.h>

enum { LARGEST = 262144, MOST_BACKENDS = 4 };

typedef enum {
  FLAT,
  NEARLY_FLAT,
  NORMAL,
  ZIPF,
  SORTED,
  PEAKED,
  TIED,
  HUGE_LOGITS,
  TINY,
  OFFSET,
  EXTREME,
  SHAPES
} shape;
typedef enum { PACKED, BACKWARDS, CANDIDATES, SHUFFLED, SPARSE, LAYOUTS } layout;

static float logit_of(rng *random, shape kind, size_t index, size_t count) {
  double uniform = rng_uniform(random), centred = uniform + rng_uniform(random) - 1;
  switch (kind) {
  case FLAT: return (float)(count % 3);
  case NEARLY_FLAT: return (float)(0.1 * centred);
  case NORMAL: return (float)(4 * rng_normal(random));
  case ZIPF: return (float)(-1.1 * log(1 + uniform * (double)count));
  case SORTED: return (float)-log(1 + (double)(count % 2 ? index : count - index));
  case PEAKED: return (float)(centred + (uniform * (double)count < 3 ? 20 : 0));
  case TIED: return (float)round(5 * centred);
  case HUGE_LOGITS: return (float)(1e30 * round(20 * centred));
  case TINY: return (float)(1e-40 * centred);
  case OFFSET: return (float)(1e7 + 8 * centred);
  default: return centred > 0 ? FLT_MAX : -FLT_MAX;
  }
}

/* Rounds towards zero, which is all that a test needs. */
static uint16_t half_of(float value, flipmark_type type) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  if (type == FLIPMARK_BF16) return (uint16_t)(bits >> 16);
  float size = fabsf(value);
  uint32_t low = isinf(size)       ? 0x7C00
                 : size > 65504    ? 0x7BFF
                 : size < 0x1p-14F ? (uint32_t)(size * 0x1p24F)
                                   : ((bits & 0x7FFFFFFF) - 0x38000000) >> 13;
  return (uint16_t)((bits >> 16 & 0x8000) | low);
}

static float value_of_half(uint16_t half, flipmark_type type) {
  int exponent_bits = type == FLIPMARK_F16 ? 5 : 8, fraction_bits = 15 - exponent_bits;
  int exponent = (half & 0x7FFF) >> fraction_bits, fraction = half & ((1 << fraction_bits) - 1);
  double size = ldexp(fraction + (exponent ? 1 << fraction_bits : 0),
                      MAX(exponent, 1) - (1 << exponent_bits) / 2 + 1 - fraction_bits);
  if (exponent == (1 << exponent_bits) - 1) size = INFINITY;
  return (float)(half >> 15 ? -size : size);
}

static void make_entries(rng *random, layout form, fm_entry *entries, size_t count) {
  shape kind = (shape)rng_below(random, SHAPES);
  double masked = (const double[]){0, 0, 0.5, 0.99}[rng_below(random, 4)];
  size_t spared = rng_below(random, count),
         room = form == SPARSE ? FLIPMARK_TOKEN_LIMIT / count : 1;
  for (size_t i = 0; i < count; i++) {
    bool is_masked = i != spared && rng_uniform(random) < masked;
    entries[i] = (fm_entry){(flipmark_token)(i * room + rng_below(random, room)),
                            is_masked ? -INFINITY : logit_of(random, kind, i, count)};
    size_t other = form >= SHUFFLED ? rng_below(random, i + 1) : i;
    flipmark_token token = entries[other].token;
    entries[other].token = entries[i].token;
    entries[i].token = token;
  }
}

/* Rounds the entries to the type. The memory is exactly as long as it must be, for ASan's sake. */
static flipmark_logits lay_out(fm_entry *entries, size_t count, layout form, flipmark_type type,
                               char **memory) {
  ptrdiff_t width = type == FLIPMARK_F32 ? 4 : 2, stride = form >= CANDIDATES ? 12 : width;
  char *first = *memory = must_allocate(count, (size_t)stride);
  flipmark_logits logits = {sizeof logits, first, count, type, 0, NULL, 0};
  if (form == BACKWARDS) {
    logits.values = first += (count - 1) * (size_t)stride;
    logits.stride = stride = -stride;
  } else if (form != PACKED) {
    logits = (flipmark_logits){sizeof logits,           first + 4, count, type, stride,
                               (flipmark_token *)first, stride};
  }
  for (size_t i = 0; i < count; i++) {
    char *at = first + (ptrdiff_t)i * stride;
    if (form >= CANDIDATES) memcpy(at, &entries[i].token, 4);
    uint16_t half = half_of(entries[i].value, type);
    if (type != FLIPMARK_F32) entries[i].value = value_of_half(half, type);
    memcpy(at + (form >= CANDIDATES ? 4 : 0),
           type == FLIPMARK_F32 ? (void *)&entries[i].value : &half, (size_t)width);
  }
  return logits;
}

static flipmark_sampler_options random_options(rng *random, size_t count) {
  static const double temperatures[] = {1, 1, 0.7, 0.7, 0.2, 3, 1e-9, 1e-3, 1e9, 0};
  flipmark_sampler_options options = FLIPMARK_SAMPLER_DEFAULTS;
  options.temperature = temperatures[rng_below(random, COUNT_OF(temperatures))];
  if (!rng_below(random, 3)) options.top_k = (uint32_t)pow(2 * (double)count, rng_uniform(random));
  if (!rng_below(random, 3)) options.top_p = 1 - pow(rng_uniform(random), 3);
  if (!rng_below(random, 3)) options.min_p = pow(rng_uniform(random), 4);
  return options;
}

static void check_cases(uint64_t seed, size_t cases, size_t least, size_t most) {
  fm_workspace works[MOST_BACKENDS] = {{0}};
  size_t backends = 0;
  FOR_EACH_BACKEND () assert_ok(fm_backend_choose(&works[backends++].backend));
  fm_entry *entries = must_allocate(most, sizeof *entries);
  for (size_t number = 0; number < cases; number++) {
    rng random = {seed << 32 | number};
    size_t count =
        (size_t)((double)least * pow((double)(most + 1) / (double)least, rng_uniform(&random)));
    layout form = rng_below(&random, 2) ? PACKED : (layout)rng_below(&random, LAYOUTS);
    flipmark_type type =
        rng_below(&random, 2) ? FLIPMARK_F32 : (flipmark_type)rng_below(&random, 3);
    make_entries(&random, form, entries, count);
    char *memory;
    flipmark_logits logits = lay_out(entries, count, form, type, &memory);
    flipmark_sampler_options options = random_options(&random, count);

    fm_secret secret = {{(uint32_t)seed, (uint32_t)number}};
    fm_stream green = fm_stream_at(&secret, FM_GREEN, 0, NULL, 0);
    fm_draw draw = {.permute_and_flip = rng_below(&random, 2),
                    .noise = fm_stream_at(&secret, FM_RACE, 0, NULL, 0)};
    if (!draw.permute_and_flip && !rng_below(&random, 3)) {
      draw.green = green;
      draw.green_limit = 1 + (uint32_t)rng_below(&random, 255);
      draw.bias = (float)(8 * rng_uniform(&random));
    }
    draw.wants_surprisal = draw.wants_choice = draw.bias == 0 && !rng_below(&random, 8);
    flipmark_token wanted = full_scan(entries, count, &draw, &options);
    for (size_t i = 0; i < backends; i++) {
      fm_row row;
      fm_drawn drawn;
      MUST(fm_row_open(&works[i], &logits, options.temperature, &row));
      MUST(fm_draw_token(&works[i], &row, &draw, &options, &drawn));
      if (drawn.token != wanted || !(drawn.surprisal >= 0))
        fail_msg("case %zu on %s: %d, not %d; %zu logits, layout %d, type %d, T %g, k %u, p %g, "
                 "min %g, bias %g",
                 number, works[i].backend->name, drawn.token, wanted, count, form, type,
                 options.temperature, options.top_k, options.top_p, options.min_p, draw.bias);
    }
    free(memory);
  }
  free(entries);
  for (size_t i = 0; i < backends; i++) fm_workspace_free(&works[i]);
}

TEST(on_short_rows) { check_cases(1, CASES(900000), 1, 256); }
TEST(on_rows_of_several_groups) { check_cases(2, CASES(100000), 200, 1500); }
TEST(on_long_rows) { check_cases(3, CASES(1200), 1500, LARGEST); }
TEST(on_the_longest_rows) { check_cases(4, CASES(60), LARGEST, LARGEST); }

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(on_short_rows),
      cmocka_unit_test(on_rows_of_several_groups),
      cmocka_unit_test(on_long_rows),
      cmocka_unit_test(on_the_longest_rows),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
