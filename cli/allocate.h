/* Allocation that ends the command with an error when memory runs out. */
#pragma once

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Returns `allocated`, unless it is NULL. */
__attribute__((returns_nonnull)) void *must_have(void *allocated);
/* A copy of the bytes, with a NUL after them. */
void *copy_of(const void *bytes, size_t count);
/* Grows an array, if need be, to hold `count` items. */
void *make_room(void *items, size_t *capacity, size_t count, size_t item_size);
__attribute__((format(printf, 1, 2))) char *formatted(const char *format, ...);

#ifdef __cplusplus
}
#endif
