/* What every part of the core needs: errors, buffers, secrets and structs that can grow. */
#pragma once

#include <flipmark.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

#define TRY(call)                                                                                  \
  do {                                                                                             \
    flipmark_status failure_ = (call);                                                             \
    if (failure_) return failure_;                                                                 \
  } while (0)

/* Sets this thread's message, and keeps errno. */
__attribute__((format(printf, 1, 2), cold)) void fm_set_error(const char *format, ...);
#define FAIL(kind, ...) (fm_set_error(__VA_ARGS__), FLIPMARK_ERROR_##kind)
#define FAIL_MEMORY() FAIL(MEMORY, "out of memory")
#define REQUIRE(pointer)                                                                           \
  do {                                                                                             \
    if (!(pointer)) return FAIL(ARGUMENT, "%s: '%s' is NULL", __func__, #pointer);                 \
  } while (0)

/* Memory that is reused from call to call. */
typedef struct {
  void *data;
  size_t capacity;
} fm_buffer;

/* Makes room for `bytes`, keeping the contents. On failure the buffer is as it was. */
flipmark_status fm_buffer_reserve(fm_buffer *buffer, size_t bytes);
/* The same with room to spare, for a buffer that grows a little at a time. */
flipmark_status fm_buffer_grow(fm_buffer *buffer, size_t bytes);
void fm_buffer_free(fm_buffer *buffer);

flipmark_status fm_random_bytes(void *out, size_t count);
void fm_wipe(void *secret, size_t count);

/* Checks the `size` that starts a caller's struct. */
flipmark_status fm_check_size(const void *given, size_t least, size_t most, const char *type);
/* For a struct that is as it was first released. */
#define CHECK_SIZE(given, type) TRY(fm_check_size(given, sizeof(type), sizeof(type), #type))
/* For one that has grown, by fields from `first_added` on. That one may not lie in old padding. */
#define CHECK_GROWN_SIZE(given, type, first_added)                                                 \
  TRY(fm_check_size(given, offsetof(type, first_added), sizeof(type), #type))
/* Copies a caller's struct over `own`, which keeps its defaults for what an older header lacks. */
#define TAKE_STRUCT(own, given, type, first_added)                                                 \
  do {                                                                                             \
    CHECK_GROWN_SIZE(given, type, first_added);                                                    \
    memcpy(own, given, (given)->size);                                                             \
    (own)->size = sizeof(type);                                                                    \
  } while (0)

flipmark_status fm_check_ids(const flipmark_token *ids, size_t count);
