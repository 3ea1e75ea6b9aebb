#include "allocate.h"
#include "corpus/job.h"
#include "extract.h"
#include "log.h"
#include "output.h"
#include "report.h"
#include "terminal.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
  bool json, color;
  html_report *page;
  response_log *log;
  tally count;
  bool is_corpus;
} detect_output;

/* `logged` is NULL unless a log was asked. */
static void print_json(const flipmark_finding *found, const log_match *logged) {
  char *json = must_have(flipmark_finding_json(found));
  fwrite(json, 1, strlen(json) - 1, stdout);
  if (logged) {
    fputs(", \"logged\": ", stdout);
    log_print_json(stdout, logged);
  }
  fputs("}\n", stdout);
  free(json);
}

static void report(void *context, const checked_item *checked) {
  detect_output *out = context;
  const flipmark_finding *found = checked->finding;
  if (out->count.texts || out->count.errors || (!checked->item.named && !found->error))
    out->is_corpus = true;
  bool asks_log = out->log && found->result;
  log_match logged = asks_log ? log_find(out->log, found) : (log_match){0};
  char *note = log_describe(&logged);
  if (out->json && !found->skipped) print_json(found, asks_log ? &logged : NULL);
  tally_add(&out->count, checked);
  out->count.logged += is_whole_response(&logged);
  if (!out->json && found->result) terminal_print(found, note, checked->item.named, out->color);
  if (out->page && !found->skipped) report_add(out->page, checked, note);
  free(note);
}

static bool read_color(const arguments *given, bool *color) {
  const char *when = argument(given, "color"), *unwanted = getenv("NO_COLOR");
  if (!when || strcmp(when, "auto") == 0) {
    *color = isatty(STDOUT_FILENO) && !(unwanted && *unwanted);
  } else if (!(*color = strcmp(when, "always") == 0) && strcmp(when, "never") != 0) {
    return !fail("--color takes auto, always or never, not '%s'", when);
  }
  return true;
}

static int detect(pipeline_job *job, detect_output *out) {
  job->options.evidence = out->page != NULL;
  job->report = report;
  job->context = out;
  if (!pipeline_run(job)) return EXIT_ERROR;
  if (out->is_corpus) tally_print(out->json ? stderr : stdout, &out->count, job->options.alpha);
  if (out->page && out->count.texts && !report_save(out->page, &out->count, job->options.alpha))
    return EXIT_ERROR;
  return tally_exit_status(&out->count);
}

static int run(const arguments *given) {
  detect_output out = {.json = argument(given, "json") != NULL};
  const char *html = argument(given, "html");
  if (argument(given, "extract"))
    return html ? fail("--extract tests nothing, so it has no page; leave out --html")
                : extract(given);
  pipeline_job job;
  bool ready = job_open(given, &job) && read_color(given, &out.color) &&
               (!argument(given, "log") || (out.log = log_load(given, job.ring))) &&
               (!html || (out.page = report_start(html, given->operands)));
  int status = ready ? detect(&job, &out) : EXIT_ERROR;
  report_free(out.page);
  log_free(out.log);
  job_close(&job);
  return status;
}

const command detect_command = {
    .name = "detect",
    .summary = "find the mark in texts, documents, folders or a corpus",
    .usage = "-k KEY [OPTIONS] INPUT...",
    .description =
        "Says whether each text carries the mark of one of the keys, and where. An input is a\n"
        "text, a document, a table, mail, an archive, JSON, a folder, or - for standard input.\n"
        "The verdict is marked, no-evidence or too-short, and never \"human\".\n"
        "\n"
        "Exit status: 0 if any text is marked or logged, 1 if none is, 2 after any error, and 3 "
        "if\n"
        "every text is too short.",
    .options =
        (const option_spec[]){
            JOB_OPTIONS,
            {"alpha", 0, "P", "the false-positive rate of a verdict (1e-6)", false},
            {"html", 0, "FILE", "also write a page with each token's evidence", false},
            {"log", 0, "FILE", "also recognise a server's logged responses; may repeat", true},
            {"extract", 0, NULL, "only print the text in which spans count; needs no key", false},
            {"color", 0, "WHEN", "auto, always or never (auto)", false},
            {0}},
    .examples = "flipmark detect -k my.key essay.txt\n"
                "flipmark detect -k keys/ submissions/ --html report.html\n"
                "flipmark detect -k my.key -k old.key corpus.jsonl --json > verdicts.jsonl\n"
                "flipmark detect -k my.key reviews.csv --field body\n"
                "flipmark detect -k my.key --model small.gguf --prompt \"Why?\" short-answer.txt\n"
                "flipmark detect --extract essay.txt\n",
    .run = run,
};
