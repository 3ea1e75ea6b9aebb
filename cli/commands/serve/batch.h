/* Finds the items of a request: one object, or a list of them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { MOST_ITEMS = 1000 };

typedef enum {
  BATCH_OK,
  BATCH_NOT_UTF8,
  BATCH_NOT_JSON,
  BATCH_BAD_ITEM,
  BATCH_TOO_LONG
} batch_state;

typedef struct {
  batch_state state;
  bool is_list;
  size_t count; /* Of the good items, so also the index of a bad one. */
  struct {
    const char *start;
    size_t length;
  } items[MOST_ITEMS];
} batch;

typedef struct batch_parser batch_parser;

batch_parser *batch_parser_new(void);
/* A good item has one member, the string `text` or the array `ids`, whose value is left to the
 * parser of rows. STREAM_PADDING readable bytes must follow the body. The result lasts until the
 * next call. */
const batch *batch_split(batch_parser *parser, const char *body, size_t length);
void batch_parser_free(batch_parser *parser);

#ifdef __cplusplus
}
#endif
