/* JSON and the check of UTF-8, by simdjson. */
#include "../host.h"
#include "../ondemand.h"

namespace json = simdjson::ondemand;

static_assert(STREAM_PADDING >= simdjson::SIMDJSON_PADDING, "simdjson reads past a row's end");

namespace {

const char *fault_of(simdjson::error_code error) {
  switch (error) {
  case simdjson::SUCCESS: return nullptr;
  case simdjson::UTF8_ERROR: return NOT_UTF8;
  case simdjson::MEMALLOC: return NO_MEMORY;
  default: return NOT_JSON;
  }
}

const char *add_value(json_tree *tree, json::value value, std::string_view name, unsigned depth);

const char *add_elements(json_tree *tree, json::value list, unsigned depth) {
  json::array array;
  if (list.get_array().get(array)) return NOT_JSON;
  bool are_ids = true;
  for (auto each : array) {
    json::value element;
    uint64_t id = 0;
    if (each.get(element)) return NOT_JSON;
    are_ids = are_ids && !element.get_uint64().get(id) && id < FLIPMARK_TOKEN_LIMIT;
    const char *fault = are_ids ? json_add_id(tree, static_cast<uint32_t>(id))
                                : add_value(tree, element, {}, depth);
    if (fault) return fault;
  }
  return nullptr;
}

const char *add_members(json_tree *tree, json::value value, unsigned depth) {
  json::object object;
  if (value.get_object().get(object)) return NOT_JSON;
  for (auto member : object) {
    std::string_view name;
    json::value inner;
    if (name_of(member).get(name) || member.value().get(inner)) return NOT_JSON;
    if (const char *fault = add_value(tree, inner, name, depth)) return fault;
  }
  return nullptr;
}

/* A number is left unread, so NaN passes. */
template <typename Value> const char *describe(Value &value, json_value *out) {
  json::json_type type;
  std::string_view text;
  bool truth = false;
  out->kind = VALUE_OTHER;
  if (value.type().get(type)) return nullptr;
  if (type == json::json_type::string) {
    if (string_of(value).get(text)) return NOT_JSON;
    out->kind = VALUE_STRING;
    out->text = text.data();
    out->length = static_cast<uint32_t>(text.size());
  }
  if (type == json::json_type::array) out->kind = VALUE_LIST;
  if (type == json::json_type::object) out->kind = VALUE_OBJECT;
  if (type == json::json_type::null) out->kind = VALUE_NULL;
  if (type == json::json_type::boolean && !value.get_bool().get(truth) && truth)
    out->kind = VALUE_TRUE;
  return nullptr;
}

const char *add_value(json_tree *tree, json::value value, std::string_view name, unsigned depth) {
  json_value added{};
  added.name = name.data();
  added.name_length = static_cast<uint32_t>(name.size());
  size_t place = tree->count;
  const char *fault = describe(value, &added);
  if (fault || (fault = json_add(tree, added, depth))) return fault;
  if (added.kind == VALUE_LIST) fault = add_elements(tree, value, depth + 1);
  if (added.kind == VALUE_OBJECT) fault = add_members(tree, value, depth + 1);
  json_end(tree, place);
  return fault;
}

} // namespace

const char *host_parse_json(json_tree *tree, const char *bytes, size_t length) {
  if (!tree->host && !(tree->host = new (std::nothrow) json::parser)) return NO_MEMORY;
  auto *parser = static_cast<json::parser *>(tree->host);
  json::document document;
  json_value root{};
  const char *fault =
      fault_of(parser->iterate(bytes, length, length + STREAM_PADDING).get(document));
  if (fault || (fault = describe(document, &root))) return fault;
  if (root.kind == VALUE_STRING) return json_add(tree, root, 0);
  if (root.kind != VALUE_LIST && root.kind != VALUE_OBJECT) return NOT_JSON;
  json::value value;
  if (document.get_value().get(value)) return NOT_JSON;
  fault = add_value(tree, value, {}, 0);
  return fault ? fault : fault_of(check_end(document));
}

void host_free_json(void *state) { delete static_cast<json::parser *>(state); }

bool is_utf8(const char *text, size_t length) { return simdjson::validate_utf8(text, length); }
