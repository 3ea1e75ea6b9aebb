#include "rewrite.h"

#include <stdlib.h>

static size_t copied_so_far(const rewriter *self) {
  return self->anchors.count ? self->anchors.items[self->anchors.count - 1].resumes : 0;
}

static bool copy_up_to(rewriter *self, slice text, size_t end) {
  return append(&self->text, slice_between(text, copied_so_far(self), end));
}

static bool put_character(rewriter *self, uint32_t code, size_t source, size_t resumes) {
  uint8_t bytes[4];
  return append(&self->text, (slice){bytes, character_write(code, bytes)}) &&
         PUSH(self->anchors,
              (anchor){(uint32_t)self->text.count, (uint32_t)source, (uint32_t)resumes});
}

/* ---- NFC, a cluster at a time ----
 * A library's own keeps no offsets, and sorts a long run of marks in quadratic time. */

static int by_combining_order(const void *a, const void *b) {
  const cluster_item *left = a, *right = b;
  if (left->order != right->order) return left->order < right->order ? -1 : 1;
  return left->place < right->place ? -1 : 1;
}

static bool decompose(rewriter *self, slice cluster) {
  self->cluster.count = 0;
  for (size_t at = 0; at < cluster.length;) {
    character next = character_at(cluster, at);
    uint32_t parts[MOST_PARTS];
    for (size_t i = 0, count = normal_decompose(self->forms, next.code, parts); i < count; i++) {
      cluster_item item = {parts[i], normal_combining_class(self->forms, parts[i]), i == 0,
                           (uint32_t)self->cluster.count};
      if (!PUSH(self->cluster, item)) return false;
    }
    at += next.length;
  }
  cluster_item *items = self->cluster.items;
  for (size_t start = 0, end = 0; start < self->cluster.count; start = ++end) {
    while (end < self->cluster.count && items[end].order) end++;
    if (end - start > 1) qsort(items + start, end - start, sizeof *items, by_combining_order);
  }
  return true;
}

static void recompose(rewriter *self) {
  cluster_item *items = self->cluster.items, *starter = NULL;
  size_t kept = 0;
  for (size_t i = 0; i < self->cluster.count; i++) {
    if (starter && (starter == &items[kept - 1] || items[kept - 1].order < items[i].order)) {
      uint32_t composed = normal_compose(self->forms, starter->code, items[i].code);
      if (composed) {
        starter->code = composed;
        starter->consumes += items[i].consumes;
        continue;
      }
    }
    if (!items[i].order) starter = &items[kept];
    items[kept++] = items[i];
  }
  self->cluster.count = kept;
}

/* As in `tokenizers`, a new character stands for the first of the old ones that it consumes. */
static bool compose_cluster(rewriter *self, slice text, size_t start, size_t end) {
  if (!decompose(self, slice_between(text, start, end)) || !copy_up_to(self, text, start))
    return false;
  recompose(self);
  for (size_t i = 0, at = start; i < self->cluster.count; i++) {
    cluster_item item = self->cluster.items[i];
    size_t source = at;
    for (uint32_t taken = 0; taken < item.consumes && at < end; taken++) {
      at += character_at(text, at).length;
      if (!taken) source = at;
    }
    if (!put_character(self, item.code, source, end)) return false;
  }
  return true;
}

/* No character is unstable whose first byte is that of Latin, Cyrillic, Han or Hangul syllables. It
 * may stop within a character, whose last bytes then pass for stable ones. */
static size_t skip_stable(slice text, size_t at) {
  typedef uint8_t block __attribute__((vector_size(16)));
  for (block b; at + sizeof b <= text.length; at += sizeof b) {
    memcpy(&b, text.bytes + at, sizeof b);
    uint64_t halves[2];
    memcpy(halves, &b, sizeof halves);
    if (!((halves[0] | halves[1]) & 0x8080808080808080U)) continue;
    block doubtful = (block)((b >= 0xCC) & (b - 0xD0 > 1) & (b - 0xE4 > 5) & (b - 0xEB > 2));
    memcpy(halves, &doubtful, sizeof halves);
    if (halves[0] | halves[1]) break;
  }
  return at;
}

static size_t find_unstable(slice text, size_t at) {
  while ((at = skip_stable(text, at)) < text.length)
    for (size_t end = lesser(at + 32, text.length); at < end;) {
      character next = character_at(text, at);
      if (unicode_classes[next.code] & CLASS_UNSTABLE) return at;
      at += next.length;
    }
  return at;
}

/* Whether the cluster is one unstable character that nothing can change: marks in Thai or Hindi. */
static bool is_settled(const rewriter *self, slice text, size_t start, size_t end) {
  character only = character_at(text, start);
  uint32_t parts[MOST_PARTS];
  return start + only.length == end && normal_decompose(self->forms, only.code, parts) == 1 &&
         parts[0] == only.code;
}

static bool compose_from(rewriter *self, slice text, size_t start) {
  for (size_t end = 0; start < text.length; start = find_unstable(text, end)) {
    size_t before = start > end ? character_before(text, start) : start;
    bool has_base = before >= end && class_at(text, before) & CLASS_BASE;
    for (end = start; end < text.length && class_at(text, end) & CLASS_UNSTABLE;)
      end += character_at(text, end).length;
    if (has_base) start = before;
    if (!is_settled(self, text, start, end) && !compose_cluster(self, text, start, end))
      return false;
  }
  return true;
}

static bool compose(rewriter *self, slice text) {
  size_t first = find_unstable(text, 0);
  if (first == text.length) return true;
  self->forms = normal_forms_open();
  bool done = compose_from(self, text, first);
  return normal_forms_close(self->forms) && done;
}

/* ---- Spaces ---- */

static bool unmark_spaces(rewriter *self, slice text) {
  const uint8_t *found = text.bytes, *end = text.bytes + text.length;
  for (; (found = memchr(found, SPACE_MARK[0], (size_t)(end - found))); found++) {
    size_t at = (size_t)(found - text.bytes);
    if (slice_starts_with(slice_between(text, at, text.length), slice_of(SPACE_MARK)) &&
        !(copy_up_to(self, text, at) && put_character(self, ' ', at + 3, at + 3)))
      return false;
  }
  return true;
}

static bool needs_prefix(rewrite_rules rules, slice text) {
  if (rules.prefix != PREFIX_IF_MISSING) return rules.prefix == PREFIX_ALWAYS;
  return text.bytes[0] != ' ' &&
         !(rules.marks_spaces && slice_starts_with(text, slice_of(SPACE_MARK)));
}

bool rewrite(rewriter *self, rewrite_rules rules, slice text, slice *out) {
  self->text.count = self->anchors.count = 0;
  *out = text;
  if (!text.length) return true;
  if (needs_prefix(rules, text) && !put_character(self, ' ', character_at(text, 0).length, 0))
    return false;
  if (rules.compose ? !compose(self, text) : rules.marks_spaces && !unmark_spaces(self, text))
    return false;
  if (!self->anchors.count) return true;
  if (!copy_up_to(self, text, text.length)) return false;
  *out = slice_of_array(&self->text);
  return true;
}

void rewrite_restore(const rewriter *self, uint32_t *ends, size_t count) {
  anchor last = {0};
  for (size_t i = 0, next = 0; self->anchors.count && i < count; i++) {
    while (next < self->anchors.count && self->anchors.items[next].end <= ends[i])
      last = self->anchors.items[next++];
    ends[i] = ends[i] == last.end ? last.source : last.resumes + (ends[i] - last.end);
  }
}

void rewriter_free(rewriter *self) {
  free(self->text.items);
  free(self->anchors.items);
  free(self->cluster.items);
}
