#include "marking.h"
#include "load_keys.h"
#include "output.h"

#include <flipmark_llama.h>
#include <flipmark_text.h>
#include <options.h>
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

  uint64_t ensure = 0;
  if (!argument_integer(given, "ensure", 1, FLIPMARK_TEXT_LIMIT, &ensure) ||
      !argument_real(given, "ensure-depth", 0.01, 100, &options->ensure_depth))
    return false;
  options->ensure = (uint32_t)ensure;
  if (options->ensure_depth > 0 && !ensure) {
    fail("--ensure-depth goes with --ensure");
    return false;
  }

  options->signer = flipmark_ed25519();
  if (path) *key = load_key(path);
  if (path && !*key) return false;
  const char *error = options_check(*key, options);
  if (error) fail("%s", error);
  return !error;
}
