/* Any bytes as a signed result. Only the stored one's own fields may verify. */
#include "command.h"
#include "scratch_file.h"

#include <jansson.h>
#include <string.h>

#define STORED "tests/fixtures/signed/"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
  given_option key = {verify_command.options, STORED "service.pub"};
  char *operands[] = {scratch_file(bytes, length), STORED "text.txt", NULL};
  if (verify_command.run(&(arguments){&verify_command, &key, 1, operands, 2, false})) return 0;
  const uint8_t *start = memchr(bytes, '{', length);
  json_t *given = json_loadb((const char *)start, length - (size_t)(start - bytes),
                             JSON_DISABLE_EOF_CHECK, NULL);
  json_t *stored = json_load_file(STORED "text.json", 0, NULL);
  if (!json_equal(given, stored)) abort();
  json_decref(given);
  json_decref(stored);
  return 0;
}
