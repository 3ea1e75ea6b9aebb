#define _GNU_SOURCE
#include "installed.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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

static bool lies_in(const char *folder, const char *way, const char *name, char path[PATH_MAX]) {
  return snprintf(path, PATH_MAX, "%s/%s/%s", folder, way, name) < PATH_MAX &&
         access(path, F_OK) == 0;
}

/* An installation may have been moved, so the place that it was meant for comes last. */
bool installed_find(const char *name, char path[PATH_MAX]) {
  static const char *const ways[] = {".", LIBEXEC_FROM_PROGRAMS, LIBEXEC_FROM_LIBRARIES};
  char folder[PATH_MAX];
  bool knows_folder = find_own_folder(folder);
  for (size_t i = 0; knows_folder && i < sizeof ways / sizeof *ways; i++)
    if (lies_in(folder, ways[i], name, path)) return true;
  return lies_in(LIBEXEC_FOLDER, ".", name, path);
}

void *installed_load(const char *name, const char *entry, char error[MODULE_ERROR_SIZE]) {
  char file[NAME_MAX], path[PATH_MAX];
  snprintf(file, sizeof file, "flipmark-%s.so", name);
  bool is_there = installed_find(file, path);
  void *module = is_there ? dlopen(path, RTLD_LAZY) : NULL;
  void *address = module ? dlsym(module, entry) : NULL;
  if (!address)
    snprintf(error, MODULE_ERROR_SIZE, "it needs %s, which %s%.512s; install flipmark again", file,
             is_there ? "could not be loaded: " : "is missing", is_there ? dlerror() : "");
  return address;
}
