/* JSON for the encoder, by simdjson: jansson would take most of a second over a vocabulary. */
#define SIMDJSON_EXCEPTIONS 0
#include <simdjson.h>

extern "C" {
#include <bpe/host.h>
}

namespace {

namespace dom = simdjson::dom;

static_assert(sizeof(dom::element) == sizeof(node) && std::is_trivially_copyable_v<dom::element>);

node node_of(dom::element value) { return __builtin_bit_cast(node, value); }
dom::element element_of(node value) { return __builtin_bit_cast(dom::element, value); }

slice slice_from(std::string_view text) {
  return {reinterpret_cast<const uint8_t *>(text.data()), text.size()};
}

} // namespace

bool host_read_json(slice file, node_visitor *read, void *context, char *error) {
  dom::parser parser;
  dom::element root;
  simdjson::error_code cause = parser.parse(file.bytes, file.length).get(root);
  if (!cause) return read(context, {}, node_of(root));
  if (cause == simdjson::MEMALLOC) return FAILED(error, OUT_OF_MEMORY);
  return DAMAGED(error, "%s",
                 cause == simdjson::UTF8_ERROR ? "it is not UTF-8" : "it is not valid JSON");
}

node_kind node_kind_of(node value) {
  if (!value.owner) return NODE_NULL;
  dom::element element = element_of(value);
  bool flag;
  if (element.is_string()) return NODE_TEXT;
  if (element.is_number()) return NODE_NUMBER;
  if (element.is_array()) return NODE_LIST;
  if (element.is_object()) return NODE_OBJECT;
  if (element.get(flag)) return NODE_NULL;
  return flag ? NODE_TRUE : NODE_FALSE;
}

node node_member(node object, const char *name) {
  dom::element member;
  return object.owner && !element_of(object)[name].get(member) ? node_of(member) : node{};
}

slice node_text(node value) {
  std::string_view text;
  return value.owner && !element_of(value).get(text) ? slice_from(text) : slice_of("");
}

double node_number(node value) {
  double number;
  return value.owner && !element_of(value).get(number) ? number : 0;
}

bool node_each(node container, node_visitor *visit, void *context) {
  dom::array list;
  dom::object object;
  if (!container.owner) return true;
  if (!element_of(container).get(list)) {
    for (dom::element item : list)
      if (!visit(context, {}, node_of(item))) return false;
  } else if (!element_of(container).get(object)) {
    for (dom::key_value_pair member : object)
      if (!visit(context, slice_from(member.key), node_of(member.value))) return false;
  }
  return true;
}
