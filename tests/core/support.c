#include "support.h"
#include "stats/tails.h"

bool use_backend(size_t index) {
  const char *name = flipmark_backend_name(index);
  setenv("FLIPMARK_BACKEND", name ? name : "", 1);
  return name;
}

const flipmark_result *detect(flipmark_detector *detector, const flipmark_token *ids,
                              size_t count) {
  const flipmark_result *result;
  MUST(flipmark_detect_ids(detector, ids, count, &result));
  return result;
}

flipmark_receipt receipt_of(const flipmark_sampler *sampler) {
  flipmark_receipt receipt = {.size = sizeof receipt};
  MUST(flipmark_sampler_receipt(sampler, &receipt));
  return receipt;
}

/* With an odd number of degrees of freedom this adds one, which errs towards a fit. */
static double ln_chi_square_tail(double statistic, size_t cells) {
  return fm_ln_gamma_tail(cells / 2, statistic / 2);
}

double ln_p_of_fit(const double *counts, const double *chances, size_t cells) {
  double total = 0, statistic = 0;
  size_t possible = 0;
  for (size_t i = 0; i < cells; i++) total += counts[i];
  for (size_t i = 0; i < cells; i++) {
    if (chances[i] == 0 && counts[i] > 0) return -INFINITY;
    if (chances[i] == 0) continue;
    statistic += pow(counts[i] - total * chances[i], 2) / (total * chances[i]);
    possible++;
  }
  return ln_chi_square_tail(statistic, possible);
}

double ln_p_of_sameness(const double *counts, const double *others, size_t cells) {
  double statistic = 0;
  size_t seen = 0;
  for (size_t i = 0; i < cells; i++) {
    if (counts[i] + others[i] == 0) continue;
    statistic += pow(counts[i] - others[i], 2) / (counts[i] + others[i]);
    seen++;
  }
  return ln_chi_square_tail(statistic, seen);
}

flipmark_key *key_of_kind(size_t kind, uint64_t seed) {
  static const char *const schemes[KEY_KINDS] = {"pf",  "gumbel", "green-red", "unigram",
                                                 "cgz", "gumbel", "pf"};
  return seeded_key(seed, .scheme = schemes[kind], .undetectable = kind >= 5);
}
