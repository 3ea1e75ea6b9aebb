#include "toy_vocabulary.h"

#include <stdlib.h>

flipmark_vocabulary *toy_vocabulary(size_t words, const char *const *others, size_t other_count) {
  enum { LONGEST = 64 };
  size_t count = words + other_count, length = 0;
  char *bytes = must_allocate(count, LONGEST);
  uint32_t *ends = must_allocate(count, sizeof *ends);
  bool *controls = must_allocate(count, sizeof *controls);
  for (size_t id = 0; id < count; id++) {
    if (id < words) bytes[length++] = ' ';
    for (size_t rest = id, i = 0; id < words && (i < 3 || rest); i++, rest /= 26)
      bytes[length++] = (char)('a' + rest % 26);
    for (const char *at = id < words ? "" : others[id - words]; *at;) bytes[length++] = *at++;
    controls[id] = id >= words && strncmp(others[id - words], "<|", 2) == 0;
    ends[id] = (uint32_t)length;
  }
  flipmark_vocabulary_options options = {
      .size = sizeof options, .count = count, .bytes = bytes, .ends = ends, .controls = controls};
  flipmark_vocabulary *made;
  MUST(flipmark_vocabulary_new(&options, &made));
  free(bytes);
  free(ends);
  free(controls);
  return made;
}

flipmark_vocabulary *vocabulary_of(const char *const *spellings, size_t count) {
  return toy_vocabulary(0, spellings, count);
}
