#include "whole_file.h"
#include "interrupt.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <sodium.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool name_draft(const char *path, char draft[PATH_MAX]) {
  const char *slash = strrchr(path, '/');
  int length =
      snprintf(draft, PATH_MAX, "%.*s.flipmark-%08x%08x", slash ? (int)(slash + 1 - path) : 0, path,
               randombytes_random(), randombytes_random());
  errno = *path ? ENAMETOOLONG : ENOENT;
  return *path && length < PATH_MAX;
}

static void make_folders(char *path) {
  for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
    *slash = '\0';
    mkdir(path, 0777);
  }
}

static bool write_draft(const char *draft, int flags, bool (*fill)(FILE *, const void *),
                        const void *context) {
  int file =
      open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, flags & FILE_PRIVATE ? 0600 : 0666);
  FILE *out = file < 0 ? NULL : fdopen(file, "w");
  bool written = out && fill(out, context) && !fflush(out) && !ferror(out) && !fsync(file);
  int cause = errno;
  if (out ? fclose(out) : file >= 0 && close(file)) return false;
  errno = cause;
  return written;
}

bool whole_file(const char *path, int flags, bool (*fill)(FILE *out, const void *context),
                const void *context) {
  static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
  static char draft[PATH_MAX]; /* A signal's handler may read it at any time. */
  pthread_mutex_lock(&turn);
  bool made = name_draft(path, draft);
  int cause = errno;
  if (made) {
    if (flags & FILE_MAKES_FOLDERS) make_folders(draft);
    interrupt_removes(draft);
    made = write_draft(draft, flags, fill, context) &&
           !(flags & FILE_REPLACES ? rename(draft, path) : link(draft, path));
    cause = errno;
    unlink(draft);
    interrupt_removes(NULL);
  }
  pthread_mutex_unlock(&turn);
  errno = cause;
  return made;
}

typedef struct {
  const void *bytes;
  size_t count;
} contents;

static bool write_contents(FILE *out, const void *context) {
  const contents *given = context;
  setvbuf(out, NULL, _IONBF, 0);
  return fwrite(given->bytes, 1, given->count, out) == given->count;
}

bool whole_file_of(const char *path, int flags, const void *bytes, size_t count) {
  return whole_file(path, flags, write_contents, &(contents){bytes, count});
}
