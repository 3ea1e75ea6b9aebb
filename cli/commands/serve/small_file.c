#include "small_file.h"
#include "documents/stream.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

bool small_file_read(const char *path, char text[SMALL_FILE_SIZE]) {
  int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  size_t end = 0;
  ssize_t got = 0;
  while (end < SMALL_FILE_SIZE && (got = read(file, text + end, SMALL_FILE_SIZE - end)) > 0)
    end += (size_t)got;
  int cause = got < 0 ? errno : end == SMALL_FILE_SIZE ? EFBIG : 0;
  close(file);
  if ((errno = cause)) return false;
  if (memchr(text, '\0', end)) end = 0; /* What follows a NUL would go unread. */
  size_t start = byte_order_mark(text, end);
  while (start < end && isspace((unsigned char)text[start])) start++;
  while (start < end && isspace((unsigned char)text[end - 1])) end--;
  memmove(text, text + start, end - start);
  text[end - start] = '\0';
  return true;
}
