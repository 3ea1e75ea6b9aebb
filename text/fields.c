#include "fields.h"
#include "finding.h"

#include <math.h>

static field_value text(const char *value) { return (field_value){value != NULL, .text = value}; }
static field_value real(double value) { return (field_value){true, .real = value}; }
static field_value count(size_t value) { return (field_value){true, .integer = (int64_t)value}; }
static field_value only_if(bool is_set, field_value value) {
  return is_set ? value : (field_value){0};
}

static field_value page_at(const field_record *at, size_t byte) {
  return only_if(at->finding->page_count, count(finding_page(at->finding, byte)));
}

#define READER(name, value)                                                                        \
  static field_value read_##name(const field_record *at) { return value; }

READER(source, text(at->finding->source))
READER(verdict, text(flipmark_verdict_name(at->result->verdict)))
READER(p_value, real(at->result->p_value))
READER(log10_p, real(at->result->log10_p))
READER(alpha, real(at->result->alpha))
READER(key, text(flipmark_key_describe(at->result->key)->id))
READER(scheme, text(finding_scheme(at->finding, at->result)))
READER(tokens, count(at->result->tokens))
READER(scored, count(at->result->scored))
READER(score, real(at->result->score))
READER(payload, only_if(at->result->payload >= 0, count((size_t)at->result->payload)))
READER(share, real(round(1e4 * at->result->share) / 1e4))
READER(spans, count(at->result->span_count))
READER(keys, count(at->result->found_count))
READER(tag, text(tag_name(at->finding->tag)))
READER(words_verdict,
       only_if(at->finding->by_tag, text(flipmark_verdict_name(at->finding->words_verdict))))
READER(error, text(at->finding->error))
READER(skipped, text(at->finding->skipped))
READER(start, count(at->span->start))
READER(end, count(at->span->end))
READER(span_log10_p, real(at->span->log10_p))
READER(page, page_at(at, at->span->start_byte))
READER(last_page, page_at(at, at->span->end_byte - 1))

static field_record span_at(const field_record *list, size_t index) {
  return (field_record){list->finding, list->result, &list->result->spans[index]};
}

static field_record key_at(const field_record *list, size_t index) {
  return (field_record){list->finding, list->result->found[index], NULL};
}

#define NAMED(id) .name = #id, .name_length = sizeof #id - 1
#define FIELD(id, kind, ...) {NAMED(id), .read = read_##id, .type = FIELD_##kind, __VA_ARGS__}

static const field SPAN_FIELDS[] = {
    FIELD(start, INTEGER),
    FIELD(end, INTEGER),
    {NAMED(log10_p), .read = read_span_log10_p, .type = FIELD_REAL},
    FIELD(page, INTEGER, .presence = FIELD_IF_SET),
    FIELD(last_page, INTEGER, .presence = FIELD_IF_SET),
    {0},
};

static const field KEY_FIELDS[] = {
    FIELD(key, TEXT),
    FIELD(scheme, TEXT),
    FIELD(log10_p, REAL),
    FIELD(payload, INTEGER),
    FIELD(share, REAL),
    FIELD(spans, LIST, .members = SPAN_FIELDS, .record_at = span_at),
    {0},
};

const field FINDING_FIELDS[] = {
    FIELD(source, TEXT, .presence = FIELD_ANY_TIME),
    FIELD(verdict, TEXT),
    FIELD(p_value, REAL),
    FIELD(log10_p, REAL),
    FIELD(alpha, REAL),
    FIELD(key, TEXT),
    FIELD(scheme, TEXT),
    FIELD(tokens, INTEGER),
    FIELD(scored, INTEGER),
    FIELD(score, REAL),
    FIELD(payload, INTEGER),
    FIELD(spans, LIST, .members = SPAN_FIELDS, .record_at = span_at),
    FIELD(share, REAL),
    FIELD(keys, LIST, .members = KEY_FIELDS, .record_at = key_at),
    FIELD(tag, TEXT, .presence = FIELD_IF_SET),
    FIELD(words_verdict, TEXT, .presence = FIELD_IF_SET),
    FIELD(error, TEXT, .presence = FIELD_INSTEAD),
    FIELD(skipped, TEXT, .presence = FIELD_INSTEAD),
    {0},
};
