#include "paths.h"

#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

const char *setting(const char *name) {
  const char *value = getenv(name);
  return value && *value ? value : NULL;
}

path_name expand_home(const char *base, const char *inside) {
  bool at_home = base[0] == '~' && (!base[1] || base[1] == '/');
  const char *home = at_home ? setting("HOME") : "";
  path_name path = {""};
  if (home && *base)
    FORMAT_PATH(path.text, "%s%s%s%s", home, base + at_home, *inside ? "/" : "", inside);
  return path;
}

path_name in_cache_home(const char *inside) {
  const char *chosen = setting("XDG_CACHE_HOME");
  return expand_home(chosen ? chosen : "~/.cache", inside);
}

static void make_folders(char *path) {
  for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
    *slash = '\0';
    mkdir(path, 0777);
  }
}

static bool write_new(const char *path, slice contents, mode_t mode) {
  int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (file < 0) return false;
  bool written = write(file, contents.bytes, contents.length) == (ssize_t)contents.length;
  written = written && !fsync(file);
  return !close(file) && written;
}

bool store_in_cache(const char *path, slice contents, mode_t mode) {
  static atomic_uint drafts;
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  path_name draft;
  FORMAT_PATH(draft.text, "%s.%d-%u-%ld.incomplete", path, (int)getpid(), drafts++, now.tv_nsec);
  /* A write past this limit would end the process with a signal. */
  struct rlimit largest;
  if (!*path || !*draft.text || getrlimit(RLIMIT_FSIZE, &largest) ||
      contents.length > largest.rlim_cur)
    return false;
  make_folders(draft.text);
  /* Ctrl-C waits, so that it leaves no draft behind. */
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  bool stored = write_new(draft.text, contents, mode) && !rename(draft.text, path);
  if (!stored) unlink(draft.text);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return stored;
}
