#include "commands.h"
#include "interrupt.h"
#include "native/installed.h"
#include "output.h"
#include "tokenizer/prepared.h"

#include <errno.h>
#include <flipmark.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int print_version(void) {
  printf("flipmark " FLIPMARK_VERSION "\nback ends:");
  for (size_t i = 0; flipmark_backend_name(i); i++) printf(" %s", flipmark_backend_name(i));
  putchar('\n');
  return EXIT_SUCCESS;
}

static bool needs_full(const arguments *given) {
  const command *chosen = given->command;
  if (chosen == &detect_command || chosen == &calibrate_command) return argument(given, "model");
  return chosen == &generate_command || chosen == &wrap_command || chosen == &serve_command;
}

static int run_in_full(const arguments *given) {
  char error[MODULE_ERROR_SIZE];
  __typeof__(&flipmark_run_in_full) run;
  *(void **)&run = installed_load("full", "flipmark_run_in_full", error);
  return run ? run(given) : fail("cannot run '%s': %s", given->command->name, error);
}

/* A pipe has no size, and most often brings one text. */
static bool has_little_to_read(const arguments *given) {
  enum { LITTLE = 1 << 21 };
  off_t total = 0;
  for (size_t i = 0; i < given->operand_count && total < LITTLE; i++) {
    const char *path = given->operands[i];
    struct stat input;
    if (strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &input) : stat(path, &input)) continue;
    total += S_ISDIR(input.st_mode) ? LITTLE : input.st_size;
  }
  return total < LITTLE;
}

static int run_here(const arguments *given) {
  if (has_little_to_read(given)) prepared_prefer_mapping();
  return given->command->run(given);
}

static int run_command(const command *chosen, int argc, char **argv) {
  arguments given;
  int status = EXIT_ERROR;
  if (arguments_parse(chosen, argc, argv, &given)) {
    if (given.help) help_print_command(stdout, chosen);
    status = given.help ? EXIT_SUCCESS : (needs_full(&given) ? run_in_full : run_here)(&given);
  }
  free(given.options);
  return status;
}

static int dispatch(int argc, char **argv) {
  if (argc < 2) {
    help_print_overview(stderr, COMMANDS);
    return EXIT_ERROR;
  }
  if (strcmp(argv[1], "--version") == 0) return print_version();
  if (strcmp(argv[1], "--describe") == 0)
    return argc == 3 && describe_commands(stdout, argv[2], COMMANDS)
               ? EXIT_SUCCESS
               : fail("--describe takes man, bash, zsh or fish");
  if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0) {
    help_print_overview(stdout, COMMANDS);
    return EXIT_SUCCESS;
  }
  for (const command *const *each = COMMANDS; *each; each++)
    if (strcmp(argv[1], (*each)->name) == 0) return run_command(*each, argc - 1, argv + 1);
  return fail("'%s' is not a command; see 'flipmark --help'", argv[1]);
}

int main(int argc, char **argv) {
  interrupt_start();
  int status = dispatch(argc, argv);
  if (fflush(stdout) != 0 || ferror(stdout))
    return fail("the output is incomplete: %s", strerror(errno));
  return status;
}
