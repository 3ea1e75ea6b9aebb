#include "log_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* Reading is for the last byte. It also keeps a pipe with no reader from blocking the open. */
static int open_for_appending(const char *path) {
  return open(path, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC | O_NOCTTY, 0640);
}

bool log_file_open(log_file *file, const char *path) {
  /* Not realpath: a link may be what the operator rotates. */
  char folder[PATH_MAX] = "";
  if (*path != '/' && !getcwd(folder, sizeof folder)) return false;
  size_t size = strlen(folder) + strlen(path) + 2;
  *file = (log_file){malloc(size), -1};
  if (!file->path) return false;
  snprintf(file->path, size, "%s%s%s", folder, *folder ? "/" : "", path);
  file->descriptor = open_for_appending(file->path);
  if (file->descriptor < 0) free(file->path);
  return file->descriptor >= 0;
}

/* If no new file can be made, the one that was moved goes on, unless it has been deleted. */
static bool follow_rotation(log_file *file) {
  struct stat named, held;
  if (fstat(file->descriptor, &held)) return false;
  if (!stat(file->path, &named) && named.st_dev == held.st_dev && named.st_ino == held.st_ino)
    return true;
  int next = open_for_appending(file->path);
  if (next < 0) return held.st_nlink > 0;
  close(file->descriptor);
  file->descriptor = next;
  return true;
}

/* Returns how many bytes were written. */
static size_t write_all(int descriptor, const char *bytes, size_t count) {
  size_t written = 0;
  while (written < count) {
    ssize_t step = write(descriptor, bytes + written, count - written);
    if (step <= 0) break;
    written += (size_t)step;
  }
  return written;
}

static bool append_whole(int descriptor, const char *line, size_t length) {
  struct stat status;
  if (fstat(descriptor, &status)) return false;
  if (!S_ISREG(status.st_mode)) return write_all(descriptor, line, length) == length;
  /* A crash may have left half a line, which must not spoil this one. */
  char last = '\n';
  if (status.st_size && pread(descriptor, &last, 1, status.st_size - 1) < 0) return false;
  if (last != '\n' && !write_all(descriptor, "\n", 1)) return false;
  size_t written = write_all(descriptor, line, length);
  if (written == length) return true;
  int cause = errno;
  off_t end = lseek(descriptor, 0, SEEK_END);
  if (written && end >= (off_t)written && ftruncate(descriptor, end - (off_t)written)) return false;
  errno = cause;
  return false;
}

bool log_file_append(log_file *file, const char *line, size_t length) {
  if (!file->path) return write_all(file->descriptor, line, length) == length;
  if (!follow_rotation(file)) return false;
  flock(file->descriptor, LOCK_EX); /* Where there are no locks, O_APPEND has to do. */
  bool whole = append_whole(file->descriptor, line, length);
  int cause = errno;
  flock(file->descriptor, LOCK_UN);
  errno = cause;
  return whole;
}

void log_file_close(log_file *file) {
  if (file->path) close(file->descriptor);
  free(file->path);
}
