#include "log.h"
#include "allocate.h"
#include "documents/content.h"
#include "documents/json.h"
#include "documents/stream.h"
#include "output.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_LINE = 1 << 16 };

typedef struct {
  flipmark_digest digest;
  size_t carried;
  char *facts; /* The time, model and request, each with its NUL. */
} logged_response;

struct response_log {
  const flipmark_ring *ring;
  bool *wrote; /* For each key, whether it has a line. */
  logged_response *responses;
  size_t count, capacity;
  size_t of_ring, of_others;
};

static bool copy_string(const json_value *line, const char *name, char *out, size_t size) {
  const json_value *value = json_member(line, name);
  if (!value || value->kind != VALUE_STRING || value->length != size - 1) return false;
  memcpy(out, value->text, size - 1);
  out[size - 1] = '\0';
  return true;
}

/* A client chose the model's name and the request's, so they may not break a line. */
static char *facts_of(const json_value *line) {
  static const char *const names[] = {"time", "model", "request"};
  char *facts = NULL;
  size_t length = 0, capacity = 0;
  for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
    const json_value *value = json_member(line, names[i]);
    size_t count = value && value->kind == VALUE_STRING ? value->length : 0;
    facts = make_room(facts, &capacity, length + count + 1, 1);
    for (size_t at = 0; at < count; at++)
      facts[length++] = (char)((unsigned char)value->text[at] < ' ' ? ' ' : value->text[at]);
    facts[length++] = '\0';
  }
  return facts;
}

static bool note_key(response_log *self, const char *id) {
  const flipmark_key *key;
  for (size_t i = 0; (key = flipmark_ring_key(self->ring, i)); i++)
    if (strcmp(flipmark_key_describe(key)->id, id) == 0) return self->wrote[i] = true;
  return false;
}

/* The tree keeps no numbers. Within a string, the name's quotes would be escaped. */
static size_t carried_in(const char *line) {
  static const char name[] = "\"carried\"";
  while ((line = strstr(line, name))) {
    line += sizeof name - 1;
    while (*line == ' ') line++;
    if (*line == ':') return strtoull(line + 1, NULL, 10);
  }
  return 0;
}

/* False if it is no line of a log. */
static bool add_line(response_log *self, const json_value *line, const char *text) {
  if (!json_member(line, "time") || !(json_member(line, "result") || json_member(line, "lost")))
    return false;
  char id[17];
  if (!copy_string(line, "key", id, sizeof id)) return true;
  if (!note_key(self, id)) return ++self->of_others;
  self->of_ring++;
  flipmark_digest digest;
  if (!copy_string(line, "letters", digest.letters, sizeof digest.letters) ||
      !copy_string(line, "numbers", digest.numbers, sizeof digest.numbers))
    return true;
  self->responses =
      make_room(self->responses, &self->capacity, self->count + 1, sizeof *self->responses);
  self->responses[self->count++] = (logged_response){digest, carried_in(text), facts_of(line)};
  return true;
}

static bool add_file(response_log *self, const char *path) {
  FILE *file = fopen(path, "r");
  if (!file) return !fail("--log %s: %s", path, strerror(errno));
  char *line = must_have(calloc(LONGEST_LINE + STREAM_PADDING, 1));
  json_tree tree = {0};
  size_t good = 0, bad = 0, gaps = 0;
  while (fgets(line, LONGEST_LINE, file)) {
    const char *start = line + byte_order_mark(line, strlen(line));
    if (!start[strspn(start, " \t\r\n")]) continue;
    bool is_good = !json_parse(&tree, start, strlen(start)) && add_line(self, tree.values, start);
    ++*(is_good ? &good : &bad);
    gaps += is_good && json_member(tree.values, "lost");
  }
  const char *problem = ferror(file) ? strerror(errno) : NULL;
  if (!problem && bad && !good)
    problem = "it is no log of 'flipmark wrap' or vLLM; if it is compressed, give <(zcat FILE)";
  if (problem) {
    fail("--log %s: %s", path, problem);
  } else if (bad || gaps) {
    say("--log %s has %zu damaged lines and %zu gaps, so it lacks some responses", path, bad, gaps);
  }
  json_free(&tree);
  free(line);
  fclose(file);
  return !problem;
}

static int by_letters(const void *left, const void *right) {
  const logged_response *a = left, *b = right;
  return strcmp(a->digest.letters, b->digest.letters);
}

static int by_digest(const void *left, const void *right) {
  const logged_response *a = left, *b = right;
  int order = by_letters(a, b);
  return order ? order : strcmp(a->digest.numbers, b->digest.numbers);
}

static int by_all(const void *left, const void *right) {
  const logged_response *a = left, *b = right;
  int order = by_digest(a, b);
  return order ? order : (a->carried > b->carried) - (a->carried < b->carried);
}

response_log *log_load(const arguments *given, const flipmark_ring *ring) {
  size_t keys = 1;
  while (flipmark_ring_key(ring, keys)) keys++;
  response_log *self = must_have(malloc(sizeof *self));
  *self = (response_log){.ring = ring, .wrote = must_have(calloc(keys, sizeof(bool)))};
  bool loaded = true;
  const char *path;
  for (size_t i = 0; loaded && (path = argument_at(given, "log", i)); i++)
    loaded = add_file(self, path);
  if (loaded && self->of_others && !self->of_ring)
    loaded = !fail("--log: every response there is under another key; give the server's with -k");
  if (!loaded) {
    log_free(self);
    return NULL;
  }
  if (self->of_others)
    say("--log: %zu responses are under keys that were not given, so they cannot be recognised",
        self->of_others);
  if (self->count) qsort(self->responses, self->count, sizeof *self->responses, by_all);
  return self;
}

static const logged_response *search(const response_log *self, const logged_response *wanted,
                                     int (*order)(const void *, const void *)) {
  return bsearch(wanted, self->responses, self->count, sizeof *wanted, order);
}

log_match log_find(const response_log *self, const flipmark_finding *found) {
  log_match match = {0};
  const flipmark_key *key;
  if (!found->text || !self->count) return match;
  for (size_t i = 0; !is_whole_response(&match) && (key = flipmark_ring_key(self->ring, i)); i++) {
    logged_response wanted = {.carried = 0};
    if (!self->wrote[i] || !flipmark_key_digest(key, found->text, found->length, &wanted.digest))
      continue;
    const logged_response *hit = search(self, &wanted, by_all);
    if (!hit) hit = search(self, &wanted, by_digest);
    if (!hit && !match.time) hit = search(self, &wanted, by_letters);
    if (!hit) continue;
    const char *model = strchr(hit->facts, '\0') + 1;
    match = (log_match){hit->facts, model, strchr(model, '\0') + 1, by_digest(hit, &wanted) == 0,
                        hit->carried};
  }
  return match;
}

void log_free(response_log *self) {
  if (!self) return;
  for (size_t i = 0; i < self->count; i++) free(self->responses[i].facts);
  free(self->responses);
  free(self->wrote);
  free(self);
}

static void print_member(FILE *out, const char *name, const char *value) {
  fprintf(out, "\"%s\": ", name);
  if (*value) print_json_string(out, value);
  fputs(*value ? ", " : "null, ", out);
}

void log_print_json(FILE *out, const log_match *match) {
  fputs(match->time ? "{" : "null", out);
  if (!match->time) return;
  print_member(out, "time", match->time);
  print_member(out, "model", match->model);
  print_member(out, "request", match->request);
  fprintf(out, "\"same_numbers\": %s, \"carried\": %zu}", match->same_numbers ? "true" : "false",
          match->carried);
}

char *log_describe(const log_match *match) {
  if (!match->time) return NULL;
  char carried[96] = "";
  if (match->carried)
    snprintf(carried, sizeof carried, " (%zu of its tokens came with the request)", match->carried);
  return formatted("%s the response logged at %s%s%s%s%s%s",
                   match->same_numbers ? "it is, whole," : "its numbers differ, but its words are",
                   match->time, carried, *match->model ? ", model " : "", match->model,
                   *match->request ? ", request " : "", match->request);
}
