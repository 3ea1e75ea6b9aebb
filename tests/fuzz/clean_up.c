/* The clean-up and the detector, at an alpha that makes spans of nearly any text. */
#include "toy_model.h"

#include <stdlib.h>

enum { LONGEST = 1 << 16 };

static const char *encode_bytes(void *self, const char *text, size_t length, bool with_ends,
                                flipmark_tokens *out) {
  static flipmark_token ids[LONGEST];
  static uint32_t ends[LONGEST];
  (void)self;
  for (size_t i = 0; i < length; i++) {
    ids[i] = (unsigned char)text[i];
    ends[i] = (uint32_t)i + 1;
  }
  *out = (flipmark_tokens){ids, with_ends ? ends : NULL, length};
  return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const char *const schemes[] = {"pf", "green-red", "unigram", "pf"};
  if (!size || size > LONGEST) return 0;
  flipmark_key *key =
      seeded_key(*data, .scheme = schemes[*data % 4], .undetectable = *data == 255 && size < 200);
  flipmark_detector *detector;
  MUST(flipmark_detector_new(&(flipmark_detector_options){.size = sizeof(flipmark_detector_options),
                                                          .alpha = 0.999,
                                                          .whole = *data % 8 == 3,
                                                          .evidence = true},
                             &detector));
  MUST(flipmark_detector_add_key(
      detector, key, &(flipmark_tokenizer){sizeof(flipmark_tokenizer), NULL, encode_bytes}));
  const flipmark_result *result;
  if (!flipmark_detect_text(detector, (const char *)data + 1, size - 1, &result)) {
    if (!(result->p_value >= 0 && result->p_value <= 1)) abort();
    if ((result->verdict == FLIPMARK_MARKED) != (result->span_count > 0)) abort();
    size_t last = 0;
    for (size_t i = 0; i < result->span_count; last = result->spans[i++].end_byte)
      if (result->spans[i].start_byte < last || result->spans[i].end_byte >= size) abort();
  }
  flipmark_detector_free(detector);
  flipmark_key_free(key);
  return 0;
}
