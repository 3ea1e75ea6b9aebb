/* The one list of a finding's fields. Its JSON, Python's Result and Ray's columns follow from it.
 */
#pragma once

#include <flipmark_text.h>

typedef enum { FIELD_TEXT, FIELD_INTEGER, FIELD_REAL, FIELD_LIST } field_type;

typedef enum {
  FIELD_ALWAYS,   /* It goes with every verdict, as null if it has no value. */
  FIELD_IF_SET,   /* It goes with a verdict, if it has a value. */
  FIELD_ANY_TIME, /* The same, with or without a verdict. */
  FIELD_INSTEAD   /* It may stand in place of a verdict. */
} field_presence;

/* A finding, one of its keys, or one span. */
typedef struct {
  const flipmark_finding *finding;
  const flipmark_result *result;
  const flipmark_span *span;
} field_record;

typedef struct {
  bool is_set;
  union {
    const char *text;
    int64_t integer; /* Of a list, its length. */
    double real;
  };
} field_value;

typedef struct field {
  const char *name;
  size_t name_length;
  field_type type;
  field_presence presence;
  field_value (*read)(const field_record *record);
  const struct field *members; /* Of a list's records. */
  field_record (*record_at)(const field_record *list, size_t index);
} field;

/* It ends, as each list of members does, with a NULL name. */
extern const field FINDING_FIELDS[];

static inline field_record record_of(const flipmark_finding *finding) {
  return (field_record){finding, finding->result, NULL};
}

static inline bool field_applies(const field *which, const field_record *record) {
  return which->presence == FIELD_ANY_TIME || (which->presence == FIELD_INSTEAD) == !record->result;
}
