#define _GNU_SOURCE
#include "inspect.h"

#include <control/control.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
  char text[64];
} proc_path;

static proc_path path_of(pid_t thread, const char *name) {
  proc_path path;
  snprintf(path.text, sizeof path.text, "/proc/%d/%s", thread, name);
  return path;
}

typedef struct {
  bool llama, library;
  bool control; /* The library maps it only once its hooks are in place. */
} mappings;

static mappings read_mappings(pid_t thread) {
  FILE *list = fopen(path_of(thread, "maps").text, "re");
  mappings found = {0};
  char *line = NULL;
  for (size_t size = 0; list && getline(&line, &size, list) > 0;) {
    found.llama |= strstr(line, "/libllama.so") != NULL;
    found.library |= strstr(line, "/" WRAP_LIBRARY) != NULL;
    found.control |= strstr(line, "/memfd:" WRAP_CONTROL_NAME) != NULL;
  }
  free(line);
  if (list) fclose(list);
  return found;
}

/* The sign is a message of llama.cpp's loader, which stripping leaves. It is put together here so
 * that flipmark's own file does not hold it. */
static bool has_llama_built_in(pid_t thread) {
  char sign[] = "%s: Loaded meta data with %d key-value pairs";
  *(volatile char *)strchr(sign, 'L') = 'l';
  int program = open(path_of(thread, "exe").text, O_RDONLY | O_CLOEXEC);
  if (program < 0) return false;
  size_t size = (size_t)lseek(program, 0, SEEK_END);
  void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, program, 0);
  close(program);
  if (bytes == MAP_FAILED) return false;
  bool found = memmem(bytes, size, sign, sizeof sign - 1);
  munmap(bytes, size);
  return found;
}

const char *inspect_newcomer(pid_t thread) {
  mappings loaded = read_mappings(thread);
  if (loaded.llama && !loaded.library)
    return "it was started without " WRAP_LIBRARY
           "; have the launcher pass on LD_PRELOAD and " WRAP_CONTROL;
  if (has_llama_built_in(thread))
    return "it has llama.cpp built in; use a llama.cpp that was built with -DBUILD_SHARED_LIBS=ON, "
           "or a release of the launcher that starts one";
  return NULL;
}

const char *inspect_listener(pid_t thread, pid_t launcher) {
  mappings loaded = read_mappings(thread);
  if (loaded.control) return NULL;
  const char *fault = inspect_newcomer(thread);
  if (fault) return fault;
  char task[32];
  snprintf(task, sizeof task, "task/%d", thread);
  if (!loaded.llama && access(path_of(launcher, task).text, F_OK) == 0) return NULL;
  return "it is a server, but not one of llama.cpp's that 'wrap' can mark. Only the launcher "
         "itself may listen unmarked, so a script must start one with 'exec'";
}

void inspect_name(pid_t thread, char program[PATH_MAX]) {
  memset(program, 0, PATH_MAX);
  if (readlink(path_of(thread, "exe").text, program, PATH_MAX - 1) < 0)
    snprintf(program, PATH_MAX, "process %d", thread);
}
