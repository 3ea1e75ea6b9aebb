/* A result in plain words, the same for every interface. */
#include "base.h"

#include <math.h>
#include <stdio.h>

enum { RELIABLE_TOKENS = 200 };

const char *flipmark_verdict_name(flipmark_verdict verdict) {
  if (verdict == FLIPMARK_MARKED) return "marked";
  return verdict == FLIPMARK_TOO_SHORT ? "too-short" : "no-evidence";
}

static void explain_marked(const flipmark_result *result, char *text) {
  char odds[32], payload[96] = "";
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
           "The mark is there: unmarked text scores this high less than once in %s.%s%s%s", odds,
           payload,
           result->cleaned ? " It was clearest once disguises and reformatting were undone." : "",
           result->by_model ? " A model helped to find it." : "");
}

void flipmark_result_explain(const flipmark_result *result, char text[FLIPMARK_EXPLANATION_SIZE]) {
  if (result->verdict == FLIPMARK_MARKED) {
    explain_marked(result, text);
  } else if (result->verdict == FLIPMARK_TOO_SHORT) {
    snprintf(text, FLIPMARK_EXPLANATION_SIZE,
             "The text is too short, or too repetitive, to tell: %zu of its %zu tokens could be "
             "scored. Try a longer passage.",
             result->scored, result->tokens);
  } else {
    snprintf(text, FLIPMARK_EXPLANATION_SIZE,
             "No mark was found. This does not mean that a person wrote the text.%s",
             result->tokens < RELIABLE_TOKENS ? " In under 200 tokens, a mark is often missed."
                                              : "");
  }
}
