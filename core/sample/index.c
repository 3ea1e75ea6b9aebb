#include "sample/index.h"

typedef struct {
  uint64_t hash;
  size_t older; /* The item before in the same bucket. */
} link;

static link *link_at(const fm_index *index, size_t item) {
  return (link *)index->links.data + item;
}

static size_t *head_of(const fm_index *index, uint64_t hash) {
  return (size_t *)index->heads.data + (hash & (index->head_count - 1));
}

static void attach(fm_index *index, size_t item) {
  size_t *head = head_of(index, link_at(index, item)->hash);
  link_at(index, item)->older = *head;
  *head = item;
}

flipmark_status fm_index_push(fm_index *index, uint64_t hash) {
  TRY(fm_buffer_grow(&index->links, (index->count + 1) * sizeof(link)));
  if (index->count == index->head_count) {
    size_t head_count = MAX(2 * index->head_count, 256);
    TRY(fm_buffer_reserve(&index->heads, head_count * sizeof(size_t)));
    index->head_count = head_count;
    memset(index->heads.data, 0xFF, head_count * sizeof(size_t));
    for (size_t item = 0; item < index->count; item++) attach(index, item);
  }
  link_at(index, index->count)->hash = hash;
  attach(index, index->count++);
  return FLIPMARK_OK;
}

void fm_index_cut(fm_index *index, size_t count) {
  while (index->count > count) {
    const link *last = link_at(index, --index->count);
    *head_of(index, last->hash) = last->older;
  }
}

static size_t find_from(const fm_index *index, size_t item, uint64_t hash) {
  while (item != FM_ABSENT && link_at(index, item)->hash != hash)
    item = link_at(index, item)->older;
  return item;
}

size_t fm_index_find(const fm_index *index, uint64_t hash) {
  return index->count ? find_from(index, *head_of(index, hash), hash) : FM_ABSENT;
}

size_t fm_index_find_older(const fm_index *index, size_t item) {
  return find_from(index, link_at(index, item)->older, link_at(index, item)->hash);
}
