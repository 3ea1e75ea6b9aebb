/* A JSON object as a list of fields. It keeps whole numbers of 64 bits, which jansson cannot, and
 * its errors quote none of the text. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
  FIELD_NULL,
  FIELD_WHOLE,
  FIELD_REAL,
  FIELD_TEXT,
  FIELD_WHOLES,
  FIELD_OTHER
} field_kind;

typedef struct {
  char *name;
  field_kind kind;
  uint64_t *wholes; /* One, or a list of them, in two's complement. */
  size_t whole_count;
  double real; /* Of any number. */
  char *text;
} config_field;

typedef struct {
  config_field *fields;
  size_t count;
} engine_config;

/* If the object has one named `section`, that is read in its place. Returns NULL, or the problem.
 */
const char *config_parse(const char *text, size_t length, const char *section,
                         engine_config *config);
void config_free(engine_config *config);

#ifdef __cplusplus
}
#endif
