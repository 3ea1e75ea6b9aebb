/* The options that `detect` and `calibrate` share. */
#pragma once

#include "command.h"
#include "pipeline.h"

/* clang-format off */
#define JOB_OPTIONS                                                                                \
  {"key", 'k', "PATH", "a key, or a folder of keys; repeat it for more", true},                    \
  {"tokenizer", 0, "NAME", "use this copy of a key's tokenizer; may repeat", true},                \
  {"whole", 0, NULL, "the plain test: no search for spans, no clean-up", false},                   \
  {"field", 0, "NAME", "a column, or a JSON path such as a.b[].c (text)", false},                  \
  {"format", 0, "NAME", "text (as it is), jsonl, json, csv, html, eml, mbox, rtf", false},              \
  {"encoding", 0, "NAME", "of text with no byte-order mark (UTF-8)", false},               \
  {"model", 'm', "FILE", "a GGUF model that helps to find the mark sooner", false},                \
  {"prompt", 0, "TEXT", "what the model was asked, unless a row has 'prompt'", false},             \
  {"raw", 0, NULL, "give the model the prompt with no chat template", false},                      \
  {"threads", 'j', "N", "threads to use (one for each core)", false},                              \
  {"json", 0, NULL, "print JSON", false}
/* clang-format on */

/* The inputs that the operands name. On failure it prints the cause and returns NULL. */
document_reader *open_inputs(const arguments *given);
/* Loads the keys and opens the inputs, or prints why not. Call job_close either way. */
bool job_open(const arguments *given, pipeline_job *job);
void job_close(pipeline_job *job);
