#include "json.h"
#include "common.h"
#include "host.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MOST_VALUES = 1 << 24 };

const char *json_parse(json_tree *tree, const char *bytes, size_t length) {
  tree->count = tree->id_count = 0;
  return host_parse_json(tree, bytes, length);
}

void json_free(json_tree *tree) {
  if (tree->host) host_free_json(tree->host);
  free(tree->values);
  free(tree->ids);
  *tree = (json_tree){0};
}

bool json_is_named(const json_value *value, const char *name, size_t length) {
  return value->name_length == length && (!length || !strncasecmp(value->name, name, length));
}

const json_value *json_member(const json_value *object, const char *name) {
  if (!object || object->kind != VALUE_OBJECT) return NULL;
  size_t length = strlen(name);
  FOR_EACH_CHILD(child, object) {
    if (json_is_named(child, name, length)) return child;
  }
  return NULL;
}

bool json_is_among(const json_value *value, const char *words) {
  return value && value->kind == VALUE_STRING && is_listed(value->text, value->length, words);
}

const char *json_add(json_tree *tree, json_value value, unsigned depth) {
  if (depth > MOST_DEPTH) return TOO_DEEP;
  if (tree->count == MOST_VALUES) return TOO_MANY_VALUES;
  if (tree->count == tree->capacity &&
      !text_grow(&tree->values, &tree->capacity, tree->count + 1, sizeof value))
    return NO_MEMORY;
  value.size = 1;
  value.first_id = (uint32_t)tree->id_count;
  tree->values[tree->count++] = value;
  return NULL;
}

const char *json_add_id(json_tree *tree, uint32_t id) {
  if (tree->id_count == tree->id_capacity &&
      !text_grow(&tree->ids, &tree->id_capacity, tree->id_count + 1, sizeof *tree->ids))
    return NO_MEMORY;
  tree->ids[tree->id_count++] = (flipmark_token)id;
  tree->values[tree->count - 1].id_count++;
  return NULL;
}

void json_end(json_tree *tree, size_t place) {
  tree->values[place].size = (uint32_t)(tree->count - place);
}
