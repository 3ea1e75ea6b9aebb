#include "preload.h"
#include "allocate.h"
#include "output.h"

#include <control/control.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PROBE_SECONDS = 60 };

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

bool preload_library(void) {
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
  bool done = setenv("LD_PRELOAD", list, 1) == 0 && unsetenv(WRAP_PROBE) == 0;
  if (!done) fail("cannot set LD_PRELOAD: %s", strerror(errno));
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
bool loads_llama_itself(char *program) {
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
         "of a llama.cpp that was built with -DBUILD_SHARED_LIBS=ON. If it only starts such a "
         "binary, as a script, Ollama or llama-swap does, add --launcher",
         program);
  }
  return false;
}
