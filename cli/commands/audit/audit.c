#include "allocate.h"
#include "checker.h"
#include "commands/detect/page.h"
#include "commands/detect/report.h"
#include "finding.h"
#include "load_keys.h"
#include "output.h"
#include "summary.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { LONG_TOKENS = 200 };

typedef struct {
  flipmark_ring *ring;
  flipmark_checker *checker;
  double alpha, expected;
  const char *report_path;
  html_report *report;
  endpoint server;
  survey results;
} audit;

static bool read_temperatures(const char *list, survey *plan) {
  for (char *end = NULL; !end || *end; list = end + (*end == ',')) {
    double value = strtod(list, &end);
    bool is_good = end != list && (!*end || *end == ',') && value >= 0 && value <= 2;
    for (size_t i = 0; i < plan->temperature_count; i++) is_good &= plan->temperatures[i] != value;
    if (!is_good || plan->temperature_count == MOST_TEMPERATURES)
      return !fail("--temperatures takes up to %d different numbers from 0 to 2, such as 0.7,1",
                   MOST_TEMPERATURES);
    plan->temperatures[plan->temperature_count++] = value;
  }
  return true;
}

/* Whatever can fail here does so before a question is paid for. */
static bool prepare(const arguments *given, audit *self) {
  const char *temperatures = argument(given, "temperatures");
  if (given->operand_count != 1)
    return !fail("name one endpoint, such as http://127.0.0.1:8080/v1");
  if (!argument_real(given, "alpha", 1e-300, 0.5, &self->alpha) ||
      !argument_real(given, "expect", 0, 1, &self->expected) ||
      !argument_integer(given, "questions", 1, MOST_QUESTIONS, &self->results.questions) ||
      !argument_integer(given, "parallel", 1, 64, &self->results.threads) ||
      !read_temperatures(temperatures ? temperatures : "0.7,0.85,1", &self->results) ||
      !(self->ring = load_ring(given)))
    return false;
  flipmark_detector_options options = {
      .size = sizeof options, .alpha = self->alpha, .evidence = true};
  flipmark_detector *detector;
  if (flipmark_checker_new(self->ring, &options, &self->checker) ||
      flipmark_checker_detector(self->checker, true, &detector))
    return !fail("%s", flipmark_last_error());
  return (self->report = report_start(self->report_path, (char *const[]){NULL})) &&
         endpoint_open(given, &self->server);
}

/* The entry's finding stays NULL if the trial was never made. */
static void test_answer(audit *self, trial *made, checked_item *entry) {
  if (!made->text && !made->problem) return;
  entry->item = (document_item){.kind = made->text ? ITEM_TEXT : ITEM_ERROR,
                                .source = formatted("question %zu, temperature %g%s",
                                                    made->question + 1, made->request.temperature,
                                                    made->request.streamed ? ", streamed" : ""),
                                .text = made->text,
                                .length = made->text ? strlen(made->text) : 0,
                                .message = made->problem};
  const flipmark_finding *found;
  flipmark_finding failure = {.source = entry->item.source};
  if (check_item(self->checker, &entry->item, 0, &found)) {
    failure.error = flipmark_last_error();
    found = &failure;
  }
  entry->finding = must_have(finding_copy(found));
  if (!(made->is_tested = found->result != NULL)) return;
  /* A tag that a gateway adds is no sign that the words are marked. */
  made->is_found = found->words_verdict == FLIPMARK_MARKED;
  size_t units = found->by_tag ? entry->item.length / 4 : found->result->tokens;
  made->tokens = found->result->words ? units * 4 / 3 : units;
}

static int conclude(audit *self, const checked_item *entries, const tally *count) {
  /* Under a low limit, an answer that nearly fills it is as long as can be had. */
  size_t most = self->server.max_tokens * 3 / 4;
  summary shares = {&self->results, most < LONG_TOKENS ? most : LONG_TOKENS, self->expected};
  char date[32], *verdict;
  int status = summary_judge(&shares, &verdict);
  time_t now = time(NULL);
  strftime(date, sizeof date, "%Y-%m-%d %H:%M UTC", gmtime_r(&now, &(struct tm){0}));
  const char *model = self->server.model;
  char *heading = formatted("Audit of %s%s%s, %s\n", self->server.shown_url,
                            model ? ", model " : "", model ? model : "", date);
  flipmark_hide_secrets(heading);
  print_inert(stdout, heading, strlen(heading));
  summary_print_table(stdout, &shares, false);
  puts(verdict);
  fflush(stdout);
  page_print_paragraph(report_body(self->report), heading);
  page_print_paragraph(report_body(self->report), verdict);
  summary_print_table(report_body(self->report), &shares, true);
  free(heading);
  free(verdict);
  for (size_t i = 0; i < self->results.trial_count; i++)
    if (entries[i].finding) report_add(self->report, &entries[i], NULL);
  if (!report_save(self->report, count, self->alpha)) return EXIT_ERROR;
  say_plainly("The answers are in %s.", self->report_path);
  return status;
}

static int examine(audit *self) {
  survey_run(&self->results, &self->server);
  size_t trials = self->results.trial_count;
  checked_item *entries = must_have(calloc(trials + 1, sizeof *entries));
  tally count = {0};
  for (size_t i = 0; i < trials; i++) {
    test_answer(self, &self->results.trials[i], &entries[i]);
    if (entries[i].finding) tally_add(&count, &entries[i]);
  }
  int status = count.texts ? conclude(self, entries, &count) : EXIT_ERROR;
  for (size_t i = 0; i < trials; i++) {
    free(entries[i].item.source);
    free(entries[i].finding);
  }
  free(entries);
  return status;
}

static int run(const arguments *given) {
  audit self = {.alpha = FLIPMARK_DEFAULT_ALPHA,
                .expected = 0.8,
                .report_path = argument(given, "html"),
                .results = {.questions = 6, .threads = 4}};
  if (!self.report_path) self.report_path = "flipmark-audit.html";
  int status = prepare(given, &self) ? examine(&self) : EXIT_ERROR;
  survey_free(&self.results);
  endpoint_close(&self.server);
  report_free(self.report);
  flipmark_checker_free(self.checker);
  flipmark_ring_free(self.ring);
  return status;
}

static const option_spec options[] = {
    {"key", 'k', "PATH", "a key, or a folder of keys; repeat it for more", true},
    {"tokenizer", 0, "NAME", "use this copy of a key's tokenizer; may repeat", true},
    {"expect", 0, "SHARE", "of long answers, that must carry the mark (0.8)", false},
    {"model", 0, "NAME", "the model to ask for (the endpoint's only one)", false},
    {"token-file", 0, "FILE", "holds a bearer token (or set FLIPMARK_AUDIT_TOKEN)", false},
    {"html", 0, "FILE", "where to write the report (flipmark-audit.html)", false},
    {"questions", 0, "N", "how many of the 16 fixed questions to ask (6)", false},
    {"temperatures", 0, "LIST", "to ask each question at (0.7,0.85,1)", false},
    {"max-tokens", 0, "N", "the limit on each answer (400)", false},
    {"parallel", 'j', "N", "requests at once (4)", false},
    {"timeout", 0, "SECONDS", "how long the server may stay silent (300)", false},
    {"alpha", 0, "P", "the false-positive rate of a verdict (1e-6)", false},
    {NULL, 0, NULL, NULL, false},
};

const command audit_command = {
    .name = "audit",
    .summary = "check that a live endpoint's answers carry the mark",
    .usage = "URL -k KEY [OPTIONS]",
    .description =
        "Asks an OpenAI-style endpoint fixed questions, at each temperature, streamed and not,\n"
        "and tests the answers here. No key is sent. It waits as long as a 429 asks, up to five\n"
        "minutes a request. An answer is long from 200 tokens, or 3/4 of --max-tokens if less.\n"
        "\n"
        "Exit status: 0 if enough long answers carry the mark, 1 if too few do, or none that came\n"
        "in one of the two ways, 2 for an error or a failed request, and 3 if none was long.",
    .options = options,
    .examples = "flipmark audit http://127.0.0.1:8080 -k my.key --html audit.html\n",
    .run = run,
};
