#include "command.h"
#include "output.h"
#include "processors.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_OPTIONS = 32, FIRST_LONG_CODE = 256 };

static int option_code(const option_spec *options, int index) {
  return options[index].letter ? options[index].letter : FIRST_LONG_CODE + index;
}

static bool record(arguments *given, int code) {
  const option_spec *options = given->command->options;
  int index = 0;
  while (option_code(options, index) != code) index++;
  if (!options[index].repeats && argument(given, options[index].name)) {
    fail("--%s was given twice; give it once", options[index].name);
    return false;
  }
  given->options[given->option_count++] = (given_option){&options[index], optarg ? optarg : ""};
  return true;
}

bool arguments_parse(const command *chosen, int argc, char **argv, arguments *given) {
  struct option longs[MOST_OPTIONS + 2] = {{"help", no_argument, NULL, 'h'}};
  char letters[2 * MOST_OPTIONS + 3] = ":h", *next = letters + 2;
  for (int i = 0; i < MOST_OPTIONS && chosen->options[i].name; i++) {
    const option_spec *spec = &chosen->options[i];
    longs[i + 1] = (struct option){spec->name, spec->value ? required_argument : no_argument, NULL,
                                   option_code(chosen->options, i)};
    if (spec->letter) *next++ = spec->letter;
    if (spec->letter && spec->value) *next++ = ':';
  }
  *given = (arguments){.command = chosen,
                       .options = calloc((size_t)argc + MOST_OPTIONS, sizeof(given_option))};
  if (!given->options) {
    fail("out of memory");
    return false;
  }
  for (int code; (code = getopt_long(argc, argv, letters, longs, NULL)) != -1;) {
    if (code == ':' || code == '?') {
      const char letter[] = {'-', (char)optopt, 0};
      bool is_letter = optopt > 0 && optopt < FIRST_LONG_CODE;
      const char *typed = is_letter ? letter : argv[optind - 1];
      /* What follows an equals sign may be a secret. */
      fail("%.*s %s; see 'flipmark %s --help'", (int)strcspn(typed, "="), typed,
           code == ':' ? "needs a value" : "is not an option here", chosen->name);
      return false;
    }
    if (code == 'h') {
      given->help = true;
    } else if (!record(given, code)) {
      return false;
    }
  }
  given->operands = argv + optind;
  given->operand_count = (size_t)(argc - optind);
  return true;
}

const char *argument_at(const arguments *given, const char *name, size_t index) {
  for (size_t i = 0; i < given->option_count; i++)
    if (strcmp(given->options[i].spec->name, name) == 0 && index-- == 0)
      return given->options[i].value;
  return NULL;
}

const char *argument(const arguments *given, const char *name) {
  return argument_at(given, name, 0);
}

bool argument_real(const arguments *given, const char *name, double least, double most,
                   double *out) {
  const char *text = argument(given, name);
  if (!text) return true;
  char *end;
  double value = strtod(text, &end);
  if (end == text || *end || !(value >= least && value <= most)) {
    fail("--%s takes a number from %g to %g, not '%s'", name, least, most, text);
    return false;
  }
  *out = value;
  return true;
}

bool argument_integer(const arguments *given, const char *name, uint64_t least, uint64_t most,
                      uint64_t *out) {
  const char *text = argument(given, name);
  if (!text) return true;
  char *end;
  errno = 0;
  uint64_t value = strtoull(text, &end, 10);
  if (!isdigit((unsigned char)*text) || *end || errno || value < least || value > most) {
    fail("--%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'", name, least, most,
         text);
    return false;
  }
  *out = value;
  return true;
}

bool argument_threads(const arguments *given, uint64_t *out) {
  enum { MOST = 256, MOST_BY_DEFAULT = 32 };
  unsigned allowed = processors_allowed();
  *out = allowed > MOST_BY_DEFAULT ? MOST_BY_DEFAULT : allowed;
  return argument_integer(given, "threads", 1, MOST, out);
}
