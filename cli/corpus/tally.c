#include "tally.h"
#include "command.h"
#include "output.h"

#include <stdlib.h>

void tally_add(tally *self, const checked_item *checked) {
  const flipmark_finding *found = checked->finding;
  if (found->result) {
    self->texts++;
    self->verdicts[found->result->verdict]++;
    self->altered_tags += found->tag == FLIPMARK_TAG_ALTERED;
    return;
  }
  fflush(stdout);
  if (found->skipped) {
    self->skipped++;
    say("%s: skipped: %s", found->source, found->skipped);
  } else {
    self->errors++;
    fail("%s%s%s", checked->is_fatal ? "" : found->source, checked->is_fatal ? "" : ": ",
         found->error);
  }
}

void tally_print(FILE *out, const tally *self, double alpha) {
  const size_t *count = self->verdicts;
  fprintf(out, "%zu of %zu text%s marked; chance alone would flag at most %.2g on average.\n",
          count[FLIPMARK_MARKED], self->texts, self->texts == 1 ? "" : "s",
          alpha * (double)self->texts);
  fprintf(out, "No evidence: %zu. Too short: %zu.", count[FLIPMARK_NO_EVIDENCE],
          count[FLIPMARK_TOO_SHORT]);
  if (self->logged) fprintf(out, " Logged responses: %zu.", self->logged);
  if (self->altered_tags) fprintf(out, " Altered since tagging: %zu.", self->altered_tags);
  if (self->errors) fprintf(out, " Not checked, because of an error: %zu.", self->errors);
  if (self->skipped) fprintf(out, " Skipped: %zu.", self->skipped);
  fputc('\n', out);
  if (count[FLIPMARK_NO_EVIDENCE])
    fputs("No evidence does not mean that a person wrote a text. Under 200 tokens, a mark is often "
          "missed.\n",
          out);
}

int tally_exit_status(const tally *self) {
  if (self->errors) return EXIT_ERROR;
  if (!self->texts) return fail("the input holds no text");
  if (self->verdicts[FLIPMARK_MARKED] || self->logged) return EXIT_SUCCESS;
  return self->verdicts[FLIPMARK_NO_EVIDENCE] ? EXIT_NONE_MARKED : EXIT_ALL_TOO_SHORT;
}
