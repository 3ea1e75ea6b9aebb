#include "config.h"
#include "allocate.h"

#include <cstdlib>
#include <simdjson.h>

namespace {

namespace json = simdjson::dom;

char *copy_text(std::string_view text) {
  return static_cast<char *>(copy_of(text.data(), text.size()));
}

bool append_whole(json::element value, config_field *field, size_t *capacity) {
  uint64_t whole;
  int64_t negative;
  if (!value.get(negative)) {
    whole = static_cast<uint64_t>(negative);
  } else if (value.get(whole)) {
    return false;
  }
  field->wholes = static_cast<uint64_t *>(
      make_room(field->wholes, capacity, field->whole_count + 1, sizeof whole));
  field->wholes[field->whole_count++] = whole;
  return true;
}

field_kind read_value(json::element value, config_field *field) {
  size_t capacity = 0;
  std::string_view text;
  json::array items;
  if (!value.get(field->real))
    return append_whole(value, field, &capacity) ? FIELD_WHOLE : FIELD_REAL;
  if (!value.get(text)) {
    field->text = copy_text(text);
    return FIELD_TEXT;
  }
  if (value.get(items)) return value.is_null() ? FIELD_NULL : FIELD_OTHER;
  for (json::element item : items)
    if (!append_whole(item, field, &capacity)) return FIELD_OTHER;
  return FIELD_WHOLES;
}

} // namespace

const char *config_parse(const char *text, size_t length, const char *section,
                         engine_config *config) {
  *config = {};
  json::parser parser;
  json::object members, inner;
  simdjson::error_code error = parser.parse(text, length).get(members);
  if (error) return "it is not one JSON object in UTF-8, with numbers that fit in 64 bits";
  if (!members[section].get(inner)) members = inner;
  size_t capacity = 0;
  for (auto [name, value] : members) {
    config->fields = static_cast<config_field *>(
        make_room(config->fields, &capacity, config->count + 1, sizeof(config_field)));
    config_field *field = &(config->fields[config->count++] = {});
    field->name = copy_text(name);
    field->kind = read_value(value, field);
  }
  return nullptr;
}

void config_free(engine_config *config) {
  for (size_t i = 0; i < config->count; i++) {
    free(config->fields[i].name);
    free(config->fields[i].wholes);
    free(config->fields[i].text);
  }
  free(config->fields);
}
