/* A carrier's symbols. The loops have no branch, and are left to the compiler to vectorize. */
#pragma once

static int weigh_symbols(fm_weights *weights, uint32_t first, uint32_t stride) {
  enum { LAST = FM_SYMBOLS - 1, WEIGHT_BITS = 20 };
  uint32_t sum = weights->of[LAST] *= fm_rank_likelihood(fm_rank_of(first, stride, LAST));
  uint32_t greatest = sum;
  for (uint32_t i = 0; i < LAST; i++) {
    const uint32_t weight = weights->of[i] *= fm_rank_likelihood(fm_rank_of(first, stride, i));
    sum += weight;
    greatest = MAX(greatest, weight);
  }
  if (10 * (uint64_t)greatest >= 9 * (uint64_t)sum) {
    int symbol = 0;
    while (weights->of[symbol] != greatest) symbol++;
    return symbol;
  }
  const int shift = MAX(32 - __builtin_clz(sum) - WEIGHT_BITS, 0);
  for (size_t i = 0; i < FM_SYMBOLS; i++) weights->of[i] = (weights->of[i] >> shift) + 1;
  return -1;
}
