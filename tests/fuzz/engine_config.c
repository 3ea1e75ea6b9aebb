/* Any bytes as each engine's configuration. One that is accepted makes a key that detects. */
#include "commands/import/engines.h"
#include "commands/import/fields.h"

#include <stdlib.h>

static void import_and_detect(imported_mark *found) {
  static const flipmark_token ids[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 1, 2, 3, 4, 5, 6, 7, 8, 9};
  found->mark.size = sizeof found->mark;
  found->mark.secret = found->secret;
  flipmark_key_options options = {
      .size = sizeof options, .scheme = found->scheme, .context = found->context};
  flipmark_key *key;
  flipmark_detector *detector;
  const flipmark_result *result;
  if (flipmark_key_import(&options, &found->mark, &key)) return;
  if (flipmark_detector_new(NULL, &detector) || flipmark_detector_add_key(detector, key, NULL) ||
      flipmark_detect_ids(detector, ids, sizeof ids / sizeof *ids, &result) ||
      !(result->p_value >= 0 && result->p_value <= 1))
    abort();
  flipmark_detector_free(detector);
  flipmark_key_free(key);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
  static const char *const names[] = {"vllm", "sglang", "transformers"};
  for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
    const engine *source = find_engine(names[i]);
    engine_config config;
    imported_mark found;
    if (!config_parse((const char *)bytes, length, source->section, &config) &&
        !find_field(&config, "key_file") && /* It would open any path. */
        source->read(&config, &found))
      import_and_detect(&found);
    config_free(&config);
  }
  return 0;
}
