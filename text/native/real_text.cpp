#include "real_text.h"

#include <charconv>

real_text text_of_real(double value) {
  real_text made = {};
  std::to_chars(made.text, made.text + sizeof made.text - 1, value, std::chars_format::general, 12);
  return made;
}
