/* Preloaded, it presses Ctrl-C at the worst time: once a new file is there, and still empty. */
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>

int open(const char *path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  int mode = flags & O_CREAT ? va_arg(rest, int) : 0;
  va_end(rest);
  int file = openat(AT_FDCWD, path, flags, mode);
  if (file >= 0 && flags & O_EXCL) raise(SIGINT);
  return file;
}
