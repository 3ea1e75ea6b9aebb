#include "file_memory.h"

#include <stdatomic.h>

static const size_t MOST_BYTES = (size_t)1 << 30;
static atomic_size_t in_use;

reply file_memory_take(size_t *held, size_t bytes) {
  size_t others = atomic_fetch_add(&in_use, bytes) - *held;
  *held += bytes;
  /* A request that is alone has its own limits, and waiting would not help it. */
  if (!others || others + *held <= MOST_BYTES) return (reply){0};
  return refusal_for_now("too many files are being checked");
}

void file_memory_give_back(size_t held) {
  if (held) in_use -= held;
}
