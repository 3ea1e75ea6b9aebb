/* How well spans fit marked passages: bench_spans [TRIALS [KEY]]. */
#include "pastes.h"

#include <stdio.h>

static const struct {
  const char *name;
  flipmark_key_options options;
  bool by_model;
  size_t length;
  size_t rarer; /* Slow keys get this many times fewer trials. */
} keys[] = {
    {"pf", {.scheme = "pf"}, false, 250, 1},
    {"gumbel", {.scheme = "gumbel"}, false, 250, 1},
    {"green-red", {.scheme = "green-red"}, false, 400, 1},
    {"unigram", {.scheme = "unigram"}, false, 400, 1},
    {"undetectable", {.undetectable = true}, false, 400, 4},
    {"cgz", {.scheme = "cgz", .vocabulary = PASTE_VOCABULARY}, false, 1000, 20},
    {"pf+model", {.scheme = "pf"}, true, 150, 4},
};

static double percent(double sum, paste_tally tally) { return 100 * sum / MAX(tally.found, 1); }

static void report(const char *name, paste_setting setting, size_t trials) {
  paste_tally pasted = try_pastes(&setting, trials);
  setting.shape = WHOLE;
  paste_tally whole = try_pastes(&setting, trials / 4);
  setting.shape = INTERRUPTED;
  paste_tally interrupted = try_pastes(&setting, trials / 4);
  printf("| %s | %zu | %.2f | %.0f of %zu | %.0f | %.1f%% | %.0f%% | %.0f%% | %.0f%% | %.0f%% |\n",
         name, setting.length, pasted.nats, pasted.found, trials,
         percent(pasted.log10_p, pasted) / 100, percent(pasted.spilled, pasted),
         percent(pasted.covered, pasted), percent(whole.covered, whole),
         percent(whole.split, whole), percent(interrupted.split, interrupted));
  fflush(stdout);
}

int main(int argc, char **argv) {
  size_t trials = argc > 1 ? strtoul(argv[1], NULL, 10) : 2000;
  const double spacings[] = {5.2, 3.2, 1};
  printf("| Key | Marked tokens | Nats a token | Pastes found | Mean log10 p | Spill over %d | "
         "Covered | "
         "Alone: covered | Alone: split | Split at a sentence |\n"
         "|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|\n",
         SPILL);
  for (size_t i = 0; i < COUNT_OF(keys); i++) {
    if (argc > 2 && strcmp(argv[2], keys[i].name) != 0) continue;
    flipmark_key_options options = keys[i].options;
    options.size = sizeof options;
    flipmark_key *key = make_seeded_key(0, options);
    for (size_t j = 0; j < COUNT_OF(spacings); j++)
      report(keys[i].name,
             (paste_setting){key, keys[i].by_model, spacings[j], keys[i].length, PASTED},
             trials / keys[i].rarer);
    flipmark_key_free(key);
  }
  return 0;
}
