/* One JSON value and all within it, laid out in the order of the text. */
#pragma once

#include "documents.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
  VALUE_NULL,
  VALUE_TRUE,
  VALUE_OTHER,
  VALUE_STRING,
  VALUE_LIST,
  VALUE_OBJECT
} json_kind;

typedef struct {
  json_kind kind;
  uint32_t size;           /* It and all within it, which follow it. */
  const char *name, *text; /* Valid UTF-8, with no NUL after them. */
  uint32_t name_length, length;
  /* A list's first elements, for as long as they can be token ids. They are not its children. */
  uint32_t first_id, id_count;
} json_value;

/* Zeros are an empty tree. It is reused from row to row. */
typedef struct {
  json_value *values;
  size_t count, capacity;
  flipmark_token *ids;
  size_t id_count, id_capacity;
  void *host; /* It owns the strings. */
} json_tree;

#define FOR_EACH_CHILD(child, parent)                                                              \
  for (const json_value *(child) = (parent) + 1; (child) < (parent) + (parent)->size;              \
       (child) += (child)->size)

/* Returns NULL or a fault. STREAM_PADDING readable bytes must follow. The root is values[0]. */
const char *json_parse(json_tree *tree, const char *bytes, size_t length);
void json_free(json_tree *tree);
/* Names match in any letter case. */
bool json_is_named(const json_value *value, const char *name, size_t length);
/* NULL if there is none, or if `object` is NULL or no object. */
const json_value *json_member(const json_value *object, const char *name);
/* Whether it is a string, and one of the words that spaces part. */
bool json_is_among(const json_value *value, const char *words);
/* The first item of one row, with no reader. STREAM_PADDING readable bytes must follow the row.
 * False if memory ran out. */
bool json_row_read(json_tree *tree, const char *line, size_t length, document_item *item);

/* For hosts. The first two return NULL or a fault. json_end follows a container's last child. */
const char *json_add(json_tree *tree, json_value value, unsigned depth);
const char *json_add_id(json_tree *tree, uint32_t id);
void json_end(json_tree *tree, size_t place);

#ifdef __cplusplus
}
#endif
