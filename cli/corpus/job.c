#include "job.h"
#include "load_keys.h"
#include "output.h"

#include <unistd.h>

document_reader *open_inputs(const arguments *given) {
  static struct stat output; /* It must outlive the reader. */
  uint64_t threads;
  if (!argument_threads(given, &threads)) return NULL;
  if (!given->operand_count) {
    fail("name the files or folders, or - for standard input");
    return NULL;
  }
  for (size_t i = 0; i < given->operand_count; i++) hide_secret_in_path(given->operands[i]);
  document_options options = {.format = argument(given, "format"),
                              .field = argument(given, "field"),
                              .encoding = argument(given, "encoding"),
                              .with_prompts = argument(given, "model") != NULL,
                              .threads = threads,
                              .output = fstat(STDOUT_FILENO, &output) == 0 ? &output : NULL};
  document_reader *reader;
  if (!documents_open((const char *const *)given->operands, given->operand_count, &options,
                      &reader))
    return reader;
  fail("%s", flipmark_last_error());
  return NULL;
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
  uint64_t threads;
  if (!argument_threads(given, &threads) ||
      !argument_real(given, "alpha", 1e-300, 0.5, &job->options.alpha))
    return false;
  job->threads = threads;
  return (job->ring = load_ring(given)) && (job->reader = open_inputs(given)) &&
         open_model_reader(given, job);
}

void job_close(pipeline_job *job) {
  model_reader_close(job->helper);
  if (job->reader) documents_close(job->reader);
  flipmark_ring_free(job->ring);
}
