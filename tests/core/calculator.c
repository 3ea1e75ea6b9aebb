/* Answers questions about the core's own functions, a line each, for test_oracles.py:
 *
 *   gamma COUNT SUM           binomial COUNT HITS CHANCE
 *   stream INDEX LENGTH, then 8 words of secret and LENGTH of message */
#include "stats/tails.h"
#include "toy_model.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

int main(void) {
  for (char line[1024]; fgets(line, sizeof line, stdin);) {
    double numbers[26];
    char *rest = line;
    while (*rest > ' ') rest++;
    for (size_t i = 0; i < COUNT_OF(numbers); i++) numbers[i] = strtod(rest, &rest);
    if (*line == 'g') printf("%.17g\n", fm_ln_gamma_tail((size_t)numbers[0], numbers[1]));
    if (*line == 'b')
      printf("%.17g\n", fm_ln_binomial_tail((size_t)numbers[0], (size_t)numbers[1], numbers[2]));
    if (*line != 's') continue;
    fm_stream stream = {.length = (unsigned)numbers[1]};
    for (size_t i = 0; i < 8; i++) stream.secret.words[i] = (uint32_t)numbers[2 + i];
    for (size_t i = 0; i < 16; i++) stream.message[i] = (uint32_t)numbers[10 + i];
    printf("%" PRIu64 "\n", fm_stream_word(&stream, (uint64_t)numbers[0]));
  }
  return 0;
}
