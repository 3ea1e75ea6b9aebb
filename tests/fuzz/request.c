/* Any bytes as the body of a request, for the key that the variable KEY names. */
#include "allocate.h"
#include "commands/serve/answer.h"
#include "documents/stream.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

static void start(void) {
  static const option_spec key = {.name = "key"};
  given_option option = {&key, getenv("KEY")};
  if (!option.value || sodium_init() < 0) abort();
  if (!keys_load(&(arguments){.options = &option, .option_count = 1},
                 &(key_settings){.alpha = 0.01}))
    abort();
  limit_start(1000000000);
}

static bool is_verdict_alone(const json_t *result) {
  return json_object_size(result) == 1 && json_object_get(result, "verdict");
}

static void check_reply(const reply *made, bool is_operator) {
  json_t *parsed = json_loadb(made->body, made->length, 0, NULL);
  if (!parsed || (made->status == STATUS_OK) == (json_object_get(parsed, "error") != NULL)) abort();
  if (made->status == STATUS_OK && !is_operator) {
    if (json_is_object(parsed) && !is_verdict_alone(parsed)) abort();
    for (size_t i = 0; i < json_array_size(parsed); i++)
      if (!is_verdict_alone(json_array_get(parsed, i))) abort();
  }
  json_decref(parsed);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
  static key_set *keys;
  if (!keys) {
    start();
    keys = keys_hold();
  }
  char *body = must_have(calloc(length + STREAM_PADDING, 1));
  memcpy(body, bytes, length);
  bool is_operator = length % 2;
  reply made = answer(&(question){.keys = keys,
                                  .is_operator = is_operator,
                                  .wants_signature = is_operator,
                                  .body = body,
                                  .length = length});
  check_reply(&made, is_operator);
  free(made.body);
  free(body);
  return 0;
}
