#include "commands.h"
#include "interrupt.h"
#include "output.h"

#include <string.h>

__attribute__((visibility("default"))) int flipmark_run_in_full(const arguments *given) {
  interrupt_start(); /* The program's handlers do not know this module's drafts. */
  for (const command *const *each = COMMANDS; *each; each++)
    if (strcmp((*each)->name, given->command->name) == 0) return (*each)->run(given);
  return fail("flipmark-full.so is of another release; install flipmark again");
}
