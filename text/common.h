/* Errors and allocation for all of the text library, which never prints or aborts. */
#pragma once

#include <flipmark.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TEXT_TRY(call)                                                                             \
  do {                                                                                             \
    flipmark_status failure_ = (call);                                                             \
    if (failure_) return failure_;                                                                 \
  } while (0)

#define TEXT_REQUIRE(pointer)                                                                      \
  do {                                                                                             \
    if (!(pointer)) return TEXT_FAIL(ARGUMENT, "%s: '%s' is NULL", __func__, #pointer);            \
  } while (0)

/* Sets flipmark_last_error, which may be one of the values. It keeps errno. */
__attribute__((format(printf, 1, 2), cold)) void text_set_error(const char *format, ...);
#define TEXT_FAIL(kind, ...) (text_set_error(__VA_ARGS__), FLIPMARK_ERROR_##kind)
#define TEXT_FAIL_MEMORY() TEXT_FAIL(MEMORY, "out of memory")

/* These give memory to free, or NULL if there is none. A NUL follows a copy. */
__attribute__((format(printf, 1, 2))) char *text_format(const char *format, ...);
void *text_copy(const void *bytes, size_t count);
/* Makes room for `count` items. `items` is the address of the array's pointer. If memory runs out,
 * it returns false and leaves the array as it was. */
__attribute__((warn_unused_result)) bool text_grow(void *items, size_t *capacity, size_t count,
                                                   size_t item_size);
/* Copies a caller's struct, which starts with its size. Fields that it lacks become 0, as all do
 * for NULL. False if it is larger than ours, or has no size. */
bool text_adopt(void *own, size_t size, const void *given);
#define TEXT_FAIL_SIZE(type)                                                                       \
  TEXT_FAIL(ARGUMENT, "set the 'size' of the " #type " to its sizeof, and use a library no older " \
                      "than the header")
/* Zeroes a secret, even one that is never read again. */
void text_wipe(void *secret, size_t count);

#ifdef __cplusplus
}
#endif
