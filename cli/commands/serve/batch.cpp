#include "documents/ondemand.h"

#include "allocate.h"
#include "batch.h"
extern "C" {
#include "documents/stream.h"
}

namespace json = simdjson::ondemand;

struct batch_parser {
  json::parser parser;
  batch found;
};

namespace {

/* Any other member is refused, so that a setting such as "alpha" is never silently ignored. */
simdjson::error_code add_item(json::object object, batch *found) {
  size_t members = 0;
  for (auto member : object) {
    std::string_view name;
    json::json_type type;
    SIMDJSON_TRY(name_of(member).get(name));
    SIMDJSON_TRY(member.value().type().get(type));
    bool fits = (name == "text" && type == json::json_type::string) ||
                (name == "ids" && type == json::json_type::array);
    if (!fits || members++) return simdjson::INCORRECT_TYPE;
  }
  if (!members) return simdjson::INCORRECT_TYPE;
  if (found->count == MOST_ITEMS) return simdjson::CAPACITY;
  std::string_view item;
  SIMDJSON_TRY(object.reset().error());
  SIMDJSON_TRY(object.raw_json().get(item));
  found->items[found->count++] = {item.data(), item.size()};
  return simdjson::SUCCESS;
}

simdjson::error_code split(batch_parser *self, const char *body, size_t length) {
  json::document document;
  json::json_type type;
  json::object object;
  SIMDJSON_TRY(self->parser.iterate(body, length, length + STREAM_PADDING).get(document));
  SIMDJSON_TRY(document.type().get(type));
  self->found.is_list = type == json::json_type::array;
  if (self->found.is_list) {
    json::array list;
    SIMDJSON_TRY(document.get_array().get(list));
    for (auto element : list) {
      SIMDJSON_TRY(element.get_object().get(object));
      SIMDJSON_TRY(add_item(object, &self->found));
    }
  } else {
    if (type != json::json_type::object) return simdjson::TAPE_ERROR;
    SIMDJSON_TRY(document.get_object().get(object));
    SIMDJSON_TRY(add_item(object, &self->found));
  }
  return check_end(document);
}

batch_state state_of(simdjson::error_code error) {
  switch (error) {
  case simdjson::SUCCESS: return BATCH_OK;
  case simdjson::UTF8_ERROR: return BATCH_NOT_UTF8;
  case simdjson::INCORRECT_TYPE: return BATCH_BAD_ITEM;
  case simdjson::CAPACITY: return BATCH_TOO_LONG;
  default: return BATCH_NOT_JSON;
  }
}

} // namespace

batch_parser *batch_parser_new(void) {
  return static_cast<batch_parser *>(must_have(new (std::nothrow) batch_parser));
}

const batch *batch_split(batch_parser *parser, const char *body, size_t length) {
  size_t start = byte_order_mark(body, length);
  parser->found.count = 0;
  parser->found.is_list = false;
  parser->found.state = state_of(split(parser, body + start, length - start));
  return &parser->found;
}

void batch_parser_free(batch_parser *parser) { delete parser; }
