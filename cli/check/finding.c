#include "finding.h"
#include "allocate.h"
#include "real_text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const struct {
  const char *name, *meaning;
} tags[] = {
    [TAG_ABSENT] = {NULL, ""},
    [TAG_VALID] = {"valid", " The tag is valid: a holder of the key tagged exactly this text."},
    [TAG_ALTERED] = {"altered", " The tag does not match: the text or the tag was altered, so the "
                                "tag counts for nothing."},
    [TAG_UNKNOWN_KEY] = {"unknown-key", " The tag names a key that was not given, so it counts "
                                        "for nothing."},
};

void finding_keep(finding *self, const flipmark_result *result) {
  self->result = *result;
  self->result.spans = result->span_count
                           ? copy_of(result->spans, result->span_count * sizeof(flipmark_span))
                           : NULL;
  if (result->evidence)
    self->result.evidence = copy_of(result->evidence, result->tokens * sizeof(flipmark_evidence));
}

void finding_free(finding *self) {
  free(self->error);
  free((void *)self->result.spans);
  free((void *)self->result.evidence);
}

const char *finding_scheme(const finding *self) {
  return self->by_tag ? "tag" : flipmark_key_describe(self->result.key)->scheme;
}

void finding_explain(const finding *self, char text[FINDING_EXPLANATION_SIZE]) {
  char words[FLIPMARK_EXPLANATION_SIZE] =
      "The verdict rests on the tag alone, and anyone can delete that line.";
  if (!self->by_tag) flipmark_result_explain(&self->result, words);
  snprintf(text, FINDING_EXPLANATION_SIZE, "%s%s", words, tags[self->tag].meaning);
}

const char *format_p_value(double log10_p, char text[P_VALUE_SIZE]) {
  if (log10_p > -300) {
    snprintf(text, P_VALUE_SIZE, "%.2g", pow(10, log10_p));
  } else {
    snprintf(text, P_VALUE_SIZE, "1e%.0f", ceil(log10_p));
  }
  return text;
}

void finding_print_facts(FILE *out, const finding *self) {
  const flipmark_result *result = &self->result;
  char p_value[P_VALUE_SIZE];
  fprintf(out, "p = %s", format_p_value(result->log10_p, p_value));
  if (result->verdict == FLIPMARK_MARKED) {
    const flipmark_key_info *key = flipmark_key_describe(result->key);
    fprintf(out, ", %s key %s", finding_scheme(self), key->id);
    if (result->payload != FLIPMARK_NO_PAYLOAD) {
      fprintf(out, ", payload %d", result->payload);
    } else if (result->payload_unclear) {
      fputs(", payload unclear", out);
    }
  }
  if (!self->by_tag) fprintf(out, ", %zu token%s", result->tokens, result->tokens == 1 ? "" : "s");
  if (result->cleaned && result->verdict == FLIPMARK_MARKED) fputs(", after clean-up", out);
  if (self->tag) fprintf(out, ", tag %s", tags[self->tag].name);
}

void print_json_string(FILE *out, const char *text) {
  flockfile(out);
  putc_unlocked('"', out);
  for (; *text; text++) {
    if (*text == '"' || *text == '\\') putc_unlocked('\\', out);
    if ((unsigned char)*text < ' ') {
      fprintf(out, "\\u%04x", *text);
    } else {
      putc_unlocked(*text, out);
    }
  }
  putc_unlocked('"', out);
  funlockfile(out);
}

static void print_json_result(FILE *out, const finding *self) {
  const flipmark_result *result = &self->result;
  fprintf(out,
          "\"verdict\": \"%s\", \"p_value\": %s, \"log10_p\": %s, \"alpha\": %s, "
          "\"key\": \"%s\", \"scheme\": \"%s\", \"tokens\": %zu, \"scored\": %zu, "
          "\"score\": %s, \"payload\": ",
          flipmark_verdict_name(result->verdict), text_of_real(result->p_value).text,
          text_of_real(result->log10_p).text, text_of_real(result->alpha).text,
          flipmark_key_describe(result->key)->id, finding_scheme(self), result->tokens,
          result->scored, text_of_real(result->score).text);
  if (result->payload == FLIPMARK_NO_PAYLOAD) {
    fputs("null", out);
  } else {
    fprintf(out, "%d", result->payload);
  }
  fputs(", \"spans\": [", out);
  for (size_t i = 0; i < result->span_count; i++)
    fprintf(out, "%s{\"start\": %zu, \"end\": %zu, \"log10_p\": %s}", i ? ", " : "",
            result->spans[i].start, result->spans[i].end,
            text_of_real(result->spans[i].log10_p).text);
  fputc(']', out);
}

void finding_print_members(FILE *out, const finding *self) {
  if (self->error) {
    fputs("\"error\": ", out);
    print_json_string(out, self->error);
  } else {
    print_json_result(out, self);
  }
  if (self->tag) fprintf(out, ", \"tag\": \"%s\"", tags[self->tag].name);
}

void finding_print_json(FILE *out, const char *source, const finding *self) {
  fputs("{\"source\": ", out);
  print_json_string(out, source);
  fputs(", ", out);
  finding_print_members(out, self);
  fputs("}\n", out);
}
