#include "load_keys.h"
#include "output.h"

void warn_about_key(const flipmark_key *key) {
  const char *warning = flipmark_key_describe(key)->warning;
  if (warning) say("warning: %s", warning);
}

flipmark_key *load_key(const char *path) {
  flipmark_key *key;
  if (flipmark_key_load(path, &key)) {
    fail("%s", flipmark_last_error());
    return NULL;
  }
  warn_about_key(key);
  return key;
}

flipmark_ring *load_ring(const arguments *given) {
  if (!argument(given, "key")) {
    fail("name a key, or a folder of keys, with -k");
    return NULL;
  }
  flipmark_ring *ring = NULL;
  flipmark_status status = flipmark_ring_new(&ring);
  const char *name;
  for (size_t i = 0; !status && (name = argument_at(given, "key", i)); i++)
    status = flipmark_ring_add_path(ring, name);
  for (size_t i = 0; !status && (name = argument_at(given, "tokenizer", i)); i++)
    status = flipmark_ring_add_tokenizer(ring, name);
  if (status) {
    fail("%s", flipmark_last_error());
    flipmark_ring_free(ring);
    return NULL;
  }
  for (size_t i = 0; flipmark_ring_key(ring, i); i++) warn_about_key(flipmark_ring_key(ring, i));
  return ring;
}
