/* A subcommand is one table, from which its parser and its help are both made. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

enum { EXIT_NONE_MARKED = 1, EXIT_ERROR = 2, EXIT_ALL_TOO_SHORT = 3 };

typedef struct {
  const char *name;  /* Without its dashes. */
  char letter;       /* Or 0. */
  const char *value; /* What the help calls its value. NULL for a switch. */
  const char *help;
  bool repeats; /* If not, giving it twice is an error. */
} option_spec;

typedef struct arguments arguments;

typedef struct {
  const char *name;
  const char *summary;        /* One line, for the list of commands. */
  const char *usage;          /* What follows "flipmark NAME". */
  const char *description;    /* Wrapped by hand. */
  const option_spec *options; /* Ends with a NULL name. */
  const char *examples;       /* Shell lines, each ending with a newline. */
  int (*run)(const arguments *given);
} command;

extern const command keygen_command, generate_command, wrap_command, detect_command,
    calibrate_command, tag_command, import_command, serve_command, verify_command, audit_command;

typedef struct {
  const option_spec *spec;
  const char *value; /* "" for a switch. */
} given_option;

struct arguments {
  const command *command;
  given_option *options;
  size_t option_count;
  char **operands; /* Ends with NULL. */
  size_t operand_count;
  bool help;
};

/* These print their own error when they return false. */
bool arguments_parse(const command *chosen, int argc, char **argv, arguments *given);
/* They leave `out` alone if the option was not given. The bounds are inclusive. */
bool argument_real(const arguments *given, const char *name, double least, double most,
                   double *out);
bool argument_integer(const arguments *given, const char *name, uint64_t least, uint64_t most,
                      uint64_t *out);
/* --threads, which is one for each core if it was not given. */
bool argument_threads(const arguments *given, uint64_t *out);

/* The option's value, or NULL if it was not given. */
const char *argument(const arguments *given, const char *name);
/* The same for occurrence number `index` of an option that repeats. */
const char *argument_at(const arguments *given, const char *name, size_t index);

void help_print_command(FILE *out, const command *chosen);
void help_print_overview(FILE *out, const command *const *commands);
/* `form` is man, bash, zsh or fish. Returns false for another. */
bool describe_commands(FILE *out, const char *form, const command *const *commands);
