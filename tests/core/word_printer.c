/* For test_every_character.py: splits each line of its input, and prints the words' ids. */
#include "toy_model.h"
#include "units/words.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

int main(void) {
  const fm_backend *backend;
  MUST(fm_backend_choose(&backend));
  fm_words words = {0};
  for (char line[256]; fgets(line, sizeof line, stdin); putchar('\n')) {
    MUST(fm_words_split(&words, backend, line, strlen(line)));
    for (size_t i = 0; i < words.count; i++)
      printf("%" PRIu32 " ", ((uint32_t *)words.ids.data)[i]);
  }
  fm_words_free(&words);
  return 0;
}
