/* A result in plain words, the same for every interface. */
#include "base.h"

#include <math.h>
#include <stddef.h>
#include <stdio.h>

enum { RELIABLE_TOKENS = 200, RELIABLE_WORDS = 150 };

/* A program built on 0.1.0's header may pass a copy of a result, which ends before `found`. */
_Static_assert(offsetof(flipmark_result, found) - offsetof(flipmark_result, payload_unclear) == 8,
               "what is explained must lie in the first release's padding");

const char *flipmark_verdict_name(flipmark_verdict verdict) {
  if (verdict == FLIPMARK_MARKED) return "marked";
  return verdict == FLIPMARK_TOO_SHORT ? "too-short" : "no-evidence";
}

static void explain_share(double share, char text[96]) {
  if (share > 0.995) {
    snprintf(text, 96, " %s of the text is marked.", share == 1 ? "All" : "Nearly all");
  } else if (share >= 0.005) {
    snprintf(text, 96, " About %.0f%% of the text is marked, not counting what is doubtful.",
             100 * share);
  } else {
    snprintf(text, 96, "%s", share > 0 ? " Under 1% of the text is marked." : "");
  }
}

static void explain_marked(const flipmark_result *result, char *text) {
  char odds[32], share[96], payload[96] = "";
  explain_share(result->share, share);
  double power = floor(-result->log10_p);
  if (power < 3) {
    snprintf(odds, sizeof odds, "%.0f", floor(1 / result->p_value));
  } else {
    snprintf(odds, sizeof odds, "10^%.0f", power);
  }
  if (result->payload != FLIPMARK_NO_PAYLOAD) {
    snprintf(payload, sizeof payload, " It carries the payload %d.", result->payload);
  } else if (result->payload_unclear) {
    snprintf(payload, sizeof payload, " Its payload cannot be told, since more than one fits.");
  }
  snprintf(text, FLIPMARK_EXPLANATION_SIZE,
           "The mark is there: unmarked text scores this high less than once in %s.%s%s%s%s%s",
           odds, share, payload,
           result->cleaned ? " It was clearest once disguises and reformatting were undone." : "",
           result->by_model ? " A model helped to find it." : "",
           result->several_keys ? " Another key's mark is there too." : "");
}

void flipmark_result_explain(const flipmark_result *result, char text[FLIPMARK_EXPLANATION_SIZE]) {
  const char *units = result->words ? "words" : "tokens";
  size_t reliable = result->words ? RELIABLE_WORDS : RELIABLE_TOKENS;
  if (result->verdict == FLIPMARK_MARKED) {
    explain_marked(result, text);
  } else if (result->verdict == FLIPMARK_TOO_SHORT) {
    snprintf(text, FLIPMARK_EXPLANATION_SIZE,
             "The text is too short, or too repetitive, to tell: %zu of its %zu %s could be "
             "scored. Try a longer passage.",
             result->scored, result->tokens, units);
  } else {
    char caution[64] = "";
    if (result->tokens < reliable)
      snprintf(caution, sizeof caution, " In under %zu %s, a mark is often missed.", reliable,
               units);
    snprintf(text, FLIPMARK_EXPLANATION_SIZE,
             "No mark was found. This does not mean that a person wrote the text.%s", caution);
  }
}
