#include "ondemand.h"

#include "allocate.h"
#include "json_row.h"
extern "C" {
#include "content.h"
#include "stream.h"
}

#include <strings.h>

namespace json = simdjson::ondemand;

static_assert(STREAM_PADDING >= simdjson::SIMDJSON_PADDING, "simdjson reads past a line's end");

struct json_parser {
  json::parser parser;
  json::document document;
};

namespace {

bool is_named(std::string_view name, const char *wanted) {
  return name.size() == strlen(wanted) && strncasecmp(name.data(), wanted, name.size()) == 0;
}

/* Passes each member to `visit`, which may leave its value unread. */
template <typename Visit>
simdjson::error_code each_member(json_parser *self, const char *line, size_t length, Visit visit) {
  json::object object;
  SIMDJSON_TRY(self->parser.iterate(line, length, length + STREAM_PADDING).get(self->document));
  SIMDJSON_TRY(self->document.get_object().get(object));
  for (auto member : object) {
    std::string_view name;
    json::value value;
    SIMDJSON_TRY(name_of(member).get(name));
    SIMDJSON_TRY(member.value().get(value));
    SIMDJSON_TRY(visit(name, value));
  }
  return check_end(self->document);
}

simdjson::error_code read_ids(json::value value, row *out) {
  json::array array;
  SIMDJSON_TRY(value.get_array().get(array));
  size_t capacity = 0;
  out->ids = static_cast<flipmark_token *>(make_room(nullptr, &capacity, 256, sizeof *out->ids));
  for (auto element : array) {
    SIMDJSON_TRY(element.error());
    uint64_t id;
    if (element.get_uint64().get(id) || id >= FLIPMARK_TOKEN_LIMIT)
      return simdjson::NUMBER_OUT_OF_RANGE;
    if (out->length == capacity)
      out->ids = static_cast<flipmark_token *>(
          make_room(out->ids, &capacity, capacity + 1, sizeof *out->ids));
    out->ids[out->length++] = static_cast<flipmark_token>(id);
  }
  return simdjson::SUCCESS;
}

char *describe(simdjson::error_code error, size_t ids_read) {
  switch (error) {
  case simdjson::UTF8_ERROR: return formatted("%s", NOT_UTF8);
  case simdjson::NUMBER_OUT_OF_RANGE:
    return formatted("id number %zu is not a whole number from 0 to %d", ids_read + 1,
                     FLIPMARK_TOKEN_LIMIT - 1);
  case simdjson::INCORRECT_TYPE:
    return formatted("the line is not a JSON object; write one on each line, as "
                     "\"jq -c '.[]'\" does, or read the file whole with --format text");
  default:
    return formatted("the line is not one whole JSON object; write one on each line, as 'jq -c' "
                     "does, ending with LF or CRLF (%s)",
                     simdjson::error_message(error));
  }
}

} // namespace

json_parser *json_parser_new(void) {
  return static_cast<json_parser *>(must_have(new (std::nothrow) json_parser));
}

void json_parse_row(json_parser *parser, const char *line, size_t length,
                    const row_options *options, row *out) {
  const char *field = options->field, *wanted = field ? field : "text";
  std::string_view text, prompt;
  bool odd_prompt = false;
  unsigned texts = 0, arrays = 0, others = 0;
  auto error = each_member(parser, line, length, [&](std::string_view name, json::value value) {
    bool is_wanted = is_named(name, wanted);
    if (!is_wanted && options->with_prompts && is_named(name, "prompt")) {
      bool is_null = false;
      odd_prompt = (value.is_null().get(is_null) || !is_null) && string_of(value).get(prompt);
    }
    if (!is_wanted && (field || !is_named(name, "ids"))) return simdjson::SUCCESS;
    json::json_type type;
    SIMDJSON_TRY(value.type().get(type));
    if (type == json::json_type::array) return arrays++ ? simdjson::SUCCESS : read_ids(value, out);
    if (type == json::json_type::string && is_wanted) {
      texts++;
      return string_of(value).get(text);
    }
    others += is_wanted;
    return simdjson::SUCCESS;
  });
  if (error) {
    out->error = describe(error, out->length);
  } else if (odd_prompt) {
    out->error = formatted("'prompt' is not a string; make it one, or null");
  } else if (texts + others > 1 || arrays > 1) {
    out->error =
        formatted("the row has '%s' twice; keep one", arrays > 1 && !field ? "ids" : wanted);
  } else if (texts && !arrays) {
    out->text = static_cast<char *>(copy_of(text.data(), out->length = text.size()));
  } else if (others && !arrays) {
    out->error = formatted("'%s' is neither a string nor an array of ids", wanted);
  } else if (!arrays) {
    out->error = formatted("the row has no '%s'%s; name the right member with --field, or read the "
                           "file whole with --format text",
                           wanted, field ? "" : " and no array of 'ids'");
  }
  if (out->error) {
    free(out->ids);
    out->ids = nullptr;
    out->length = 0;
  } else if (!prompt.empty()) {
    out->prompt = static_cast<char *>(copy_of(prompt.data(), prompt.size()));
  }
}

bool json_is_object(json_parser *parser, const char *line, size_t length) {
  return !each_member(parser, line, length, [](auto, auto) { return simdjson::SUCCESS; });
}

void json_parser_free(json_parser *parser) { delete parser; }

bool is_utf8(const char *text, size_t length) { return simdjson::validate_utf8(text, length); }
