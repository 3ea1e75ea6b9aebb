/* A finding as JSON. Python needs none of this, since it has the same fields as a dict. */
#include "json.h"
#include "common.h"
#include "fields.h"
#include "real_text.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
  char *bytes;
  size_t length, capacity;
  bool failed;
} writer;

__attribute__((noinline)) static bool grow(writer *out, size_t count) {
  enum { USUAL_LENGTH = 400 };
  out->failed |= !text_grow(&out->bytes, &out->capacity, out->length + count + USUAL_LENGTH, 1);
  return !out->failed;
}

/* These two are inlined, so that a constant becomes one store. */
static inline void put(writer *out, const char *bytes, size_t count) {
  if (out->length + count >= out->capacity && !grow(out, count)) return;
  memcpy(out->bytes + out->length, bytes, count);
  out->length += count;
}

static inline void put_text(writer *out, const char *text) { put(out, text, strlen(text)); }

static void put_string(writer *out, const char *text, size_t length) {
  put_text(out, "\"");
  const char *end = text + length;
  for (const char *at = text; at < end; at++) {
    unsigned char byte = (unsigned char)*at;
    if (byte >= ' ' && byte != '"' && byte != '\\') continue;
    put(out, text, (size_t)(at - text));
    if (byte < ' ') {
      put_text(out, byte < 16 ? "\\u000" : "\\u001");
      put(out, &"0123456789abcdef"[byte % 16], 1);
    } else {
      put(out, (const char[]){'\\', *at}, 2);
    }
    text = at + 1;
  }
  put(out, text, (size_t)(end - text));
  put_text(out, "\"");
}

static void put_count(writer *out, uint64_t value) {
  char digits[20], *start = digits + sizeof digits;
  do *--start = (char)('0' + value % 10);
  while (value /= 10);
  put(out, start, (size_t)(digits + sizeof digits - start));
}

/* Formatting takes a tenth of a short text's check, and most results share these values. */
static void put_real(writer *out, double value) {
  if (value == FLIPMARK_DEFAULT_ALPHA) {
    put_text(out, "1e-06");
  } else if (value == 0 || value == 1) {
    put(out, value ? "1" : "0", 1);
  } else {
    put_text(out, text_of_real(value).text);
  }
}

static void put_record(writer *out, const field *fields, const field_record *record);

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than the table. */
static void put_value(writer *out, const field *which, const field_record *record,
                      field_value value) {
  switch (which->type) {
  case FIELD_TEXT: put_string(out, value.text, strlen(value.text)); break;
  case FIELD_INTEGER: put_count(out, (uint64_t)value.integer); break;
  case FIELD_REAL: put_real(out, value.real); break;
  case FIELD_LIST:
    put_text(out, "[");
    for (size_t i = 0; i < (size_t)value.integer; i++) {
      field_record inner = which->record_at(record, i);
      if (i) put_text(out, ", ");
      put_record(out, which->members, &inner);
    }
    put_text(out, "]");
  }
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static void put_record(writer *out, const field *fields, const field_record *record) {
  bool is_first = true;
  put_text(out, "{");
  for (const field *each = fields; each->name; each++) {
    if (!field_applies(each, record)) continue;
    field_value value = each->read(record);
    if (!value.is_set && each->presence != FIELD_ALWAYS) continue;
    if (is_first) put_text(out, "\"");
    if (!is_first) put_text(out, ", \"");
    is_first = false;
    put(out, each->name, each->name_length);
    put_text(out, "\": ");
    if (value.is_set) put_value(out, each, record, value);
    if (!value.is_set) put_text(out, "null");
  }
  put_text(out, "}");
}

static char *finish(writer *out) {
  put(out, "", 1);
  if (!out->failed) return out->bytes;
  free(out->bytes);
  return NULL;
}

char *flipmark_finding_json(const flipmark_finding *finding) {
  writer out = {0};
  field_record record = record_of(finding);
  put_record(&out, FINDING_FIELDS, &record);
  return finish(&out);
}

char *json_string_of(const char *text, size_t length) {
  writer out = {0};
  put_string(&out, text, length);
  return finish(&out);
}
