/* Whatever opens as a key is written out as a text that opens as the same key. */
#include <flipmark.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  flipmark_key *key, *again;
  if (flipmark_key_parse((const char *)data, size, &key)) return 0;
  static char text[FLIPMARK_KEY_TEXT_SIZE];
  flipmark_key_export(key, text);
  if (flipmark_key_parse(text, strlen(text), &again)) abort();
  if (strcmp(flipmark_key_describe(key)->id, flipmark_key_describe(again)->id) != 0) abort();
  flipmark_key_free(key);
  flipmark_key_free(again);
  return 0;
}
