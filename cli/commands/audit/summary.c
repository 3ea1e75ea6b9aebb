#include "summary.h"
#include "allocate.h"

#include <stdlib.h>

enum { LENGTHS = 3, CELL_SIZE = 64, ENOUGH_TO_MISS = 4 };

typedef enum { EITHER_WAY, WHOLE, STREAMED } delivery;
static const char *const DELIVERY_NAMES[] = {"All", "Not streamed", "Streamed"};

typedef struct {
  const double *temperature; /* NULL: any. */
  delivery way;
  size_t least, limit; /* Of tokens. */
} selection;

typedef struct {
  size_t found, answers;
} share;

static share count(const summary *self, selection wanted) {
  share sum = {0};
  for (size_t i = 0; i < self->results->trial_count; i++) {
    const trial *each = &self->results->trials[i];
    if (!each->is_tested || each->tokens < wanted.least || each->tokens >= wanted.limit) continue;
    if (wanted.temperature && *wanted.temperature != each->request.temperature) continue;
    if (wanted.way != EITHER_WAY && (wanted.way == STREAMED) != each->request.streamed) continue;
    sum.answers++;
    sum.found += each->is_found;
  }
  return sum;
}

/* Rounded down, so that a share below the expected one never reads as equal to it. */
static size_t percent(share of) { return 100 * of.found / of.answers; }

static void print_row(FILE *out, const char *name, char cells[LENGTHS][CELL_SIZE], bool as_html) {
  fprintf(out, as_html ? "<tr><th scope=row align=left>%s" : "%-18s", name);
  for (size_t i = 0; i < LENGTHS; i++)
    fprintf(out, as_html ? "<td align=right>%s" : "%20s", cells[i]);
  fputc('\n', out);
}

static void print_shares(FILE *out, const summary *self, const char *name, selection wanted,
                         bool as_html) {
  const size_t bounds[] = {0, self->long_tokens / 2, self->long_tokens, SIZE_MAX};
  char cells[LENGTHS][CELL_SIZE] = {"-", "-", "-"};
  for (size_t i = 0; i < LENGTHS; i++) {
    wanted.least = bounds[i];
    wanted.limit = bounds[i + 1];
    share part = count(self, wanted);
    if (part.answers)
      snprintf(cells[i], CELL_SIZE, "%zu of %zu (%zu%%)", part.found, part.answers, percent(part));
  }
  print_row(out, name, cells, as_html);
}

void summary_print_table(FILE *out, const summary *self, bool as_html) {
  char heads[LENGTHS][CELL_SIZE], name[CELL_SIZE];
  snprintf(heads[0], CELL_SIZE, "under %zu tokens", self->long_tokens / 2);
  snprintf(heads[1], CELL_SIZE, "%zu to %zu", self->long_tokens / 2, self->long_tokens - 1);
  snprintf(heads[2], CELL_SIZE, "%zu or more", self->long_tokens);
  if (as_html) fputs("<table width=100% cellpadding=4 style=\"margin-bottom: 1rem\">\n", out);
  print_row(out, "Mark found in", heads, as_html);
  for (size_t i = 0; i < self->results->temperature_count; i++) {
    const double *temperature = &self->results->temperatures[i];
    snprintf(name, sizeof name, "Temperature %g", *temperature);
    print_shares(out, self, name, (selection){.temperature = temperature}, as_html);
  }
  for (int way = STREAMED; way >= EITHER_WAY; way--)
    print_shares(out, self, DELIVERY_NAMES[way], (selection){.way = (delivery)way}, as_html);
  if (as_html) fputs("</table>\n", out);
}

static share count_long(const summary *self, delivery way) {
  return count(self, (selection){.way = way, .least = self->long_tokens, .limit = SIZE_MAX});
}

int summary_judge(const summary *self, char **sentence) {
  size_t asked = self->results->trial_count;
  size_t tested = count(self, (selection){.limit = SIZE_MAX}).answers;
  share all = count_long(self, EITHER_WAY);
  if (tested < asked) {
    *sentence =
        formatted("INCOMPLETE: only %zu of %zu requests gave an answer to test.", tested, asked);
    return EXIT_ERROR;
  }
  if (!all.answers) {
    *sentence = formatted("UNDECIDED: no answer reached %zu tokens. If the model spends its tokens "
                          "on reasoning, raise --max-tokens.",
                          self->long_tokens);
    return EXIT_ALL_TOO_SHORT;
  }
  bool passes = (double)all.found / (double)all.answers >= self->expected;
  /* A path that drops the mark is a fault, however well the other does. */
  const char *blind = "";
  for (delivery way = WHOLE; way <= STREAMED && all.found && self->expected > 0; way++) {
    share part = count_long(self, way);
    if (!part.found && part.answers >= ENOUGH_TO_MISS)
      blind = way == STREAMED ? " No streamed one has it." : " Only streamed ones have it.";
  }
  passes &= !*blind;
  *sentence =
      formatted("%s: the mark is in %zu of %zu long answers (%zu%%), and %g%% is expected.%s",
                passes ? "PASSED" : "FAILED", all.found, all.answers, percent(all),
                100 * self->expected, blind);
  return passes ? EXIT_SUCCESS : EXIT_NONE_MARKED;
}
