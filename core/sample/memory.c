#include "sample/memory.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

/* 11 MB. An ending lasts for about this many later tokens, and to lose one costs one warm-up. */
enum { ENDINGS = 1 << 18 };

struct flipmark_memory {
  atomic_bool locked;
  fm_ending endings[ENDINGS];
};

flipmark_status flipmark_memory_new(flipmark_memory **memory) {
  REQUIRE(memory);
  *memory = calloc(1, sizeof **memory);
  return *memory ? FLIPMARK_OK : FAIL_MEMORY();
}

void flipmark_memory_free(flipmark_memory *memory) { free(memory); }

static fm_ending *lock(flipmark_memory *memory, uint64_t hash) {
  while (atomic_exchange_explicit(&memory->locked, true, memory_order_acquire)) sched_yield();
  return &memory->endings[hash % ENDINGS];
}

static void unlock(flipmark_memory *memory) {
  atomic_store_explicit(&memory->locked, false, memory_order_release);
}

void fm_memory_write(flipmark_memory *memory, const fm_ending *ending) {
  *lock(memory, ending->hash) = *ending;
  unlock(memory);
}

bool fm_memory_read(flipmark_memory *memory, uint64_t hash, uint32_t heir, fm_ending *ending) {
  fm_ending *kept = lock(memory, hash);
  *ending = *kept;
  bool found = kept->length && kept->hash == hash;
  if (found && !kept->heir) kept->heir = heir;
  unlock(memory);
  return found;
}
