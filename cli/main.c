#include "command.h"
#include "interrupt.h"
#include "output.h"

#include <errno.h>
#include <flipmark.h>
#include <stdlib.h>
#include <string.h>

static const command *const commands[] = {&keygen_command,
                                          &generate_command,
                                          &wrap_command,
                                          &detect_command,
                                          &calibrate_command,
                                          &tag_command,
                                          &import_command,
                                          &serve_command,
                                          &verify_command,
                                          &audit_command,
                                          NULL};

static int print_version(void) {
  printf("flipmark " FLIPMARK_VERSION "\nback ends:");
  for (size_t i = 0; flipmark_backend_name(i); i++) printf(" %s", flipmark_backend_name(i));
  putchar('\n');
  return EXIT_SUCCESS;
}

static int run_command(const command *chosen, int argc, char **argv) {
  arguments given;
  int status = EXIT_ERROR;
  if (arguments_parse(chosen, argc, argv, &given)) {
    if (given.help) help_print_command(stdout, chosen);
    status = given.help ? EXIT_SUCCESS : chosen->run(&given);
  }
  free(given.options);
  return status;
}

static int dispatch(int argc, char **argv) {
  if (argc < 2) {
    help_print_overview(stderr, commands);
    return EXIT_ERROR;
  }
  if (strcmp(argv[1], "--version") == 0) return print_version();
  if (strcmp(argv[1], "--describe") == 0)
    return argc == 3 && describe_commands(stdout, argv[2], commands)
               ? EXIT_SUCCESS
               : fail("--describe takes man, bash, zsh or fish");
  if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0) {
    help_print_overview(stdout, commands);
    return EXIT_SUCCESS;
  }
  for (const command *const *each = commands; *each; each++)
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
