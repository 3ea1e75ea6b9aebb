/* Becomes another program, with the library that marks its text preloaded. */
#include "command.h"
#include "output.h"

#ifdef WRAP_LIBRARY
#include "allocate.h"
#include "generate/marking.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <preload/protocol.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PROBE_SECONDS = 60 };

static bool set_variable(const char *name, const char *value) {
  bool done = (value ? setenv(name, value, 1) : unsetenv(name)) == 0;
  if (!done) fail("cannot set %s: %s", name, strerror(errno));
  return done;
}

static bool pass_settings(const arguments *given) {
  const char *path = argument(given, "key");
  char absolute[PATH_MAX];
  struct stat status;
  if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
    fail("the program reads the key itself, so %s must be a plain file", path);
    return false;
  }
  flipmark_sampler_options options = FLIPMARK_SAMPLER_DEFAULTS;
  flipmark_key *key = NULL;
  bool usable = marking_prepare(given, &options, &key);
  flipmark_key_free(key);
  return usable && set_variable(WRAP_KEY_PATH, realpath(path, absolute) ? absolute : path) &&
         set_variable(WRAP_PAYLOAD, argument(given, "payload")) &&
         set_variable(WRAP_REASONING_END, argument(given, "reasoning-end")) &&
         set_variable(WRAP_PROBE, NULL);
}

/* It lies beside the command in a build folder, and in the library folder once installed. */
static bool find_library(char path[PATH_MAX]) {
  char self[PATH_MAX];
  if (!realpath("/proc/self/exe", self)) return false;
  *strrchr(self, '/') = '\0';
  const char *folders[] = {".", WRAP_LIBRARY_FOLDER};
  bool found = false;
  for (size_t i = 0; i < sizeof folders / sizeof *folders && !found; i++) {
    char *candidate = formatted("%s/%s/" WRAP_LIBRARY, self, folders[i]);
    found = realpath(candidate, path);
    free(candidate);
  }
  return found;
}

static bool preload_library(void) {
  char path[PATH_MAX];
  if (!find_library(path)) {
    fail(WRAP_LIBRARY " is neither beside the command nor in " WRAP_LIBRARY_FOLDER
                      " from it; install flipmark again");
    return false;
  }
  if (strpbrk(path, " :")) {
    fail("the loader cannot preload %s; install flipmark under a path with no space or colon",
         path);
    return false;
  }
  const char *others = getenv("LD_PRELOAD");
  char *list = formatted("%s%s%s", others ? others : "", others ? ":" : "", path);
  bool done = set_variable("LD_PRELOAD", list);
  free(list);
  return done;
}

/* The library answers before the program's own code starts. A program that ignores the library
 * starts with none of the user's arguments, so it serves nothing. */
static _Noreturn void become_probe(char *program, int answers) {
  int nothing = open("/dev/null", O_RDONLY);
  if (nothing >= 0 && dup2(nothing, STDIN_FILENO) >= 0 && dup2(answers, STDOUT_FILENO) >= 0 &&
      dup2(answers, STDERR_FILENO) >= 0 && setenv(WRAP_PROBE, "1", 1) == 0) {
    alarm(PROBE_SECONDS);
    execvp(program, (char *[]){program, "--version", NULL});
  }
  dprintf(answers, "%s", strerror(errno));
  _exit(127);
}

/* The loader goes on without a library that it cannot preload, so ask the library itself. */
static bool can_be_marked(char *program) {
  int ends[2];
  pid_t child = pipe(ends) == 0 ? fork() : -1;
  if (child < 0) {
    fail("cannot start %s: %s", program, strerror(errno));
    return false;
  }
  if (child == 0) become_probe(program, ends[1]);
  close(ends[1]);
  char reply[4096];
  size_t length = 0;
  for (ssize_t count; (count = read(ends[0], reply + length, sizeof reply - 1 - length)) > 0;)
    length += (size_t)count;
  reply[length] = '\0';
  close(ends[0]);
  int status = 0;
  waitpid(child, &status, 0);

  if (strstr(reply, WRAP_READY)) return true;
  if (WIFEXITED(status) && WEXITSTATUS(status) == 127) {
    fail("cannot run %s: %.*s", program, (int)strcspn(reply, "\n"), reply);
  } else {
    fail("%s was not started, because its text would not be marked. It must load libllama.so "
         "itself: a static build, a script or a set-user-id program will not do. Name the binary "
         "of a llama.cpp that was built with -DBUILD_SHARED_LIBS=ON",
         program);
  }
  return false;
}

static int run(const arguments *given) {
  if (!argument(given, "key") || given->operand_count == 0)
    return fail("give a key and a program, as in 'flipmark wrap -k my.key -- llama-server ...'");
  char *program = given->operands[0];
  if (!pass_settings(given) || !preload_library() || !can_be_marked(program)) return EXIT_ERROR;
  /* The program keeps this process, so signals and the exit status are its own. */
  execvp(program, given->operands);
  return fail("cannot run %s: %s", program, strerror(errno));
}
#else
static int run(const arguments *given) {
  (void)given;
  return fail(
      "'wrap' needs Linux, and a flipmark that was built with llama.cpp; this one lacks it");
}
#endif

static const option_spec options[] = {
    {"key", 'k', "FILE", "the key to mark with", false},
    {"payload", 0, "N", "the number to carry, for a key made with --variants", false},
    {"reasoning-end", 0, "TEXT", "the log judges what follows this (default </think>)", false},
    {NULL, 0, NULL, NULL, false},
};

const command wrap_command = {
    .name = "wrap",
    .summary = "run llama-server or llama-cli with its text marked",
    .usage = "-k KEY [OPTIONS] -- PROGRAM [ARGUMENTS]",
    .description =
        "Runs a stock llama.cpp program, and marks all that it writes. Each response leaves one\n"
        "line on stderr that says whether its mark can be detected, with no text and no secret.\n"
        "A program that cannot be marked is refused before it starts.",
    .options = options,
    .examples = "flipmark wrap -k my.key -- llama-server -m model.gguf --port 8080\n"
                "flipmark wrap -k sites.key --payload 3 -- llama-cli -m model.gguf\n",
    .run = run,
};
