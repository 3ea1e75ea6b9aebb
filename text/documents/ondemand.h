/* simdjson, in the versions from 3.0. A lone surrogate becomes U+FFFD where it can do that, and is
 * an error where it cannot. */
#pragma once

#define SIMDJSON_EXCEPTIONS 0
#include <simdjson.h>

template <typename Value> auto string_of(Value &value) -> decltype(value.get_string(true)) {
  return value.get_string(true);
}
template <typename Value, typename... None> auto string_of(Value &value, None...) {
  return value.get_string();
}

template <typename Member> auto name_of(Member &member) -> decltype(member.unescaped_key(true)) {
  return member.unescaped_key(true);
}
template <typename Member, typename... None> auto name_of(Member &member, None...) {
  return member.unescaped_key();
}

inline simdjson::error_code check_end(simdjson::ondemand::document &document) {
  bool ended = document.current_location().error() == simdjson::OUT_OF_BOUNDS;
  return ended ? simdjson::SUCCESS : simdjson::TRAILING_CONTENT;
}
