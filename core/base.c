#include "base.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

static _Thread_local char last_error[1024];

const char *flipmark_last_error(void) { return last_error; }

void fm_set_error(const char *format, ...) {
  int cause = errno;
  char message[sizeof last_error]; /* The last message may be one of the values. */
  va_list values;
  va_start(values, format);
  int length = vsnprintf(message, sizeof message, format, values);
  va_end(values);
  /* A secret that was cut short would no longer look like one. */
  if (length >= (int)sizeof message)
    for (size_t end = sizeof message - 1; end && isxdigit((unsigned char)message[end - 1]);)
      message[--end] = 0;
  flipmark_hide_secrets(message);
  memcpy(last_error, message, strlen(message) + 1);
  errno = cause;
}

flipmark_status fm_buffer_reserve(fm_buffer *buffer, size_t bytes) {
  if (buffer->data && bytes <= buffer->capacity) return FLIPMARK_OK;
  void *data = realloc(buffer->data, MAX(bytes, 1));
  if (!data) return FAIL_MEMORY();
  *buffer = (fm_buffer){data, bytes};
  return FLIPMARK_OK;
}

flipmark_status fm_buffer_grow(fm_buffer *buffer, size_t bytes) {
  return fm_buffer_reserve(buffer, bytes <= buffer->capacity ? bytes : bytes + bytes / 2 + 256);
}

void fm_buffer_free(fm_buffer *buffer) {
  free(buffer->data);
  *buffer = (fm_buffer){0};
}

flipmark_status fm_random_bytes(void *out, size_t count) {
  if (getentropy(out, count) == 0) return FLIPMARK_OK;
  return FAIL(SYSTEM, "the operating system gave no random bytes: %s", strerror(errno));
}

void fm_wipe(void *secret, size_t count) {
  memset(secret, 0, count);
  __asm__ volatile("" : : "r"(secret) : "memory"); /* Or the compiler drops a dead store. */
}

flipmark_status fm_check_size(const void *given, size_t least, size_t most, const char *type) {
  if (!given) return FAIL(ARGUMENT, "the %s is NULL", type);
  size_t stated = *(const size_t *)given;
  if (stated >= least && stated <= most) return FLIPMARK_OK;
  return FAIL(ARGUMENT,
              "the %s has size %zu, not %zu; set its 'size' to sizeof(%s), and use a library no "
              "older than the header",
              type, stated, most, type);
}

flipmark_status fm_check_ids(const flipmark_token *ids, size_t count) {
  uint32_t all = 0;
  for (size_t i = 0; i < count; i++) all |= (uint32_t)ids[i];
  if (all < FLIPMARK_TOKEN_LIMIT) return FLIPMARK_OK;
  while ((uint32_t)*ids < FLIPMARK_TOKEN_LIMIT) ids++;
  return FAIL(ARGUMENT, "%d is not a token id, which lies from 0 to %d; remove any padding", *ids,
              FLIPMARK_TOKEN_LIMIT - 1);
}
