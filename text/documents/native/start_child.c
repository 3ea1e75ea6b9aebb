/* Finds flipmark-reader beside the program or library that holds this code, in a build folder or in
 * an installation that may have been moved, or else where it was meant to be installed. */
#define _GNU_SOURCE
#include "../host.h"
#include "../programs.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define READER "flipmark-reader"

static bool find_own_folder(char folder[PATH_MAX]) {
  static const char anchor;
  Dl_info own;
  bool is_found = dladdr(&anchor, &own) && own.dli_fname;
  /* For a program, Linux gives only the name that it was called by. */
  bool is_library = is_found && strstr(own.dli_fname, ".so");
  if ((is_library || !realpath("/proc/self/exe", folder)) &&
      !(is_found && realpath(own.dli_fname, folder)))
    return false;
  *strrchr(folder, '/') = '\0';
  return true;
}

const char *host_start_child(int socket, pid_t *child) {
  static const char *const ways[] = {".", READER_FROM_PROGRAMS, READER_FROM_LIBRARIES};
  char folder[PATH_MAX], path[2 * PATH_MAX];
  const char *found = NULL;
  for (size_t i = 0; i < sizeof ways / sizeof *ways && !found && find_own_folder(folder); i++) {
    snprintf(path, sizeof path, "%s/%s/" READER, folder, ways[i]);
    if (access(path, X_OK) == 0) found = path;
  }
  if (!found)
    found = access(READER_FOLDER "/" READER, X_OK) == 0 ? READER_FOLDER "/" READER : READER;
  if (!spawn_program((const char *[]){found, NULL}, socket, false, child)) return NULL;
  return "it needs the program " READER ", which could not be started; install flipmark again, or "
         "put that program on the PATH";
}
