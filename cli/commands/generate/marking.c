#include "marking.h"
#include "output.h"

#include <flipmark_llama.h>
#include <string.h>

bool marking_prepare(const arguments *given, flipmark_sampler_options *options,
                     flipmark_key **key) {
  const char *path = argument(given, "key"), *reasoning_end = argument(given, "reasoning-end");
  if (reasoning_end && strlen(reasoning_end) > FLIPMARK_LLAMA_REASONING_END_LIMIT) {
    fail("--reasoning-end takes %d bytes at most", FLIPMARK_LLAMA_REASONING_END_LIMIT);
    return false;
  }
  uint64_t payload = 0;
  if (!argument_integer(given, "payload", 0, INT32_MAX, &payload)) return false;
  if (argument(given, "payload")) options->payload = (int32_t)payload;

  flipmark_sampler *trial = NULL;
  bool usable =
      !(path && flipmark_key_load(path, key)) && !flipmark_sampler_new(*key, options, &trial);
  if (!usable) fail("%s", flipmark_last_error());
  flipmark_sampler_free(trial);
  return usable;
}
