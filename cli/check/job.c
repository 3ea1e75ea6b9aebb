#include "job.h"
#include "allocate.h"
#include "output.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool read_format(const arguments *given, row_format *format) {
  static const char *const names[] = {
      [FORMAT_TEXT] = "text", [FORMAT_JSON_LINES] = "jsonl", [FORMAT_CSV] = "csv"};
  const char *name = argument(given, "format");
  for (row_format each = FORMAT_TEXT; name && each <= FORMAT_CSV; each++)
    if (strcasecmp(name, names[each]) == 0) *format = each;
  if (name && *format == FORMAT_AUTO) fail("--format takes text, jsonl or csv, not '%s'", name);
  return !name || *format != FORMAT_AUTO;
}

key_ring *job_load_keys(const arguments *given) {
  const char **paths = must_have(calloc(2 * (given->option_count + 1), sizeof(char *)));
  const char **tokenizers = paths + given->option_count + 1;
  ring_options options = {.paths = paths, .tokenizers = tokenizers};
  while ((paths[options.path_count] = argument_at(given, "key", options.path_count)))
    options.path_count++;
  while ((tokenizers[options.tokenizer_count] =
              argument_at(given, "tokenizer", options.tokenizer_count)))
    options.tokenizer_count++;
  key_ring *ring = ring_load(&options);
  free(paths);
  return ring;
}

/* The threads are then the model's. */
static bool open_model_reader(const arguments *given, pipeline_job *job) {
  model_reader_options options = {argument(given, "model"), argument(given, "prompt"),
                                  argument(given, "raw"),
                                  argument(given, "threads") ? (unsigned)job->threads : 0};
  if (!options.path)
    return !(options.prompt || options.raw) || !fail("--prompt and --raw go with --model");
  job->threads = 1;
  return (job->helper = model_reader_open(&options)) != NULL;
}

bool job_open(const arguments *given, pipeline_job *job) {
  *job = (pipeline_job){.options = {.size = sizeof job->options,
                                    .alpha = FLIPMARK_DEFAULT_ALPHA,
                                    .whole = argument(given, "whole") != NULL}};
  row_options input = {.field = argument(given, "field"),
                       .encoding = argument(given, "encoding"),
                       .with_prompts = argument(given, "model")};
  uint64_t threads;
  if (!read_format(given, &input.format) || !argument_threads(given, &threads) ||
      !argument_real(given, "alpha", 1e-300, 0.5, &job->options.alpha) ||
      !(job->ring = job_load_keys(given)))
    return false;
  job->threads = threads;
  if (!given->operand_count) return !fail("name the files or folders, or - for standard input");
  job->reader = rows_open((const char *const *)given->operands, given->operand_count, &input);
  return job->reader && open_model_reader(given, job);
}

void job_close(pipeline_job *job) {
  model_reader_close(job->helper);
  rows_close(job->reader);
  ring_free(job->ring);
}

void tally_add(tally *self, const row *input, const finding *found) {
  if (found->error) {
    self->errors++;
    fflush(stdout);
    fail("%s%s%s", found->fatal ? "" : input->source, found->fatal ? "" : ": ", found->error);
    return;
  }
  self->texts++;
  self->verdicts[found->result.verdict]++;
  self->altered_tags += found->tag == TAG_ALTERED;
}

void tally_print(FILE *out, const tally *self, double alpha) {
  const size_t *count = self->verdicts;
  fprintf(out, "%zu of %zu text%s marked; chance alone would flag at most %.2g on average.\n",
          count[FLIPMARK_MARKED], self->texts, self->texts == 1 ? "" : "s",
          alpha * (double)self->texts);
  fprintf(out, "No evidence: %zu. Too short: %zu.", count[FLIPMARK_NO_EVIDENCE],
          count[FLIPMARK_TOO_SHORT]);
  if (self->altered_tags) fprintf(out, " Altered since tagging: %zu.", self->altered_tags);
  if (self->errors) fprintf(out, " Not checked, because of an error: %zu.", self->errors);
  fputc('\n', out);
  if (count[FLIPMARK_NO_EVIDENCE])
    fputs("No evidence does not mean that a person wrote a text. Under 200 tokens, a mark is often "
          "missed.\n",
          out);
}

int tally_exit_status(const tally *self) {
  if (self->errors) return EXIT_ERROR;
  if (!self->texts) return fail("the input holds no text");
  if (self->verdicts[FLIPMARK_MARKED]) return EXIT_SUCCESS;
  return self->verdicts[FLIPMARK_NO_EVIDENCE] ? EXIT_NONE_MARKED : EXIT_ALL_TOO_SHORT;
}
