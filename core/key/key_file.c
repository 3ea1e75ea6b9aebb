/* Key files on disk. Raw descriptors keep the secret out of stdio's buffers. */
#include "key/key_text.h"
#include "key/secrets.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The absolute folder of a file, to be freed, or NULL. */
static char *folder_of(const char *path) {
  const char *slash = strrchr(path, '/');
  char *folder = slash ? strndup(path, (size_t)(slash - path) + 1) : strdup(".");
  char *absolute = folder ? realpath(folder, NULL) : NULL;
  free(folder);
  return absolute;
}

static bool read_file(const char *path, char *text, size_t most, size_t *length) {
  int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  ssize_t got;
  do {
    got = read(file, text + *length, most - *length);
    if (got > 0) *length += (size_t)got;
  } while (got > 0 ? *length < most : got < 0 && errno == EINTR);
  int cause = errno;
  close(file);
  errno = cause;
  return got >= 0;
}

static void warn_if_exposed(const char *path, flipmark_key *key) {
  struct stat file;
  if (stat(path, &file) == 0 && S_ISREG(file.st_mode) && file.st_mode & (S_IRGRP | S_IROTH))
    fm_key_warn(key, "Others can read the key %s; 'chmod 600' on the file mends that.", path);
}

flipmark_status flipmark_key_load(const char *path, flipmark_key **key) {
  REQUIRE(path);
  REQUIRE(key);
  *key = NULL;
  char *text = malloc(FM_MOST_KEY_FILE + 1);
  if (!text) return FAIL_MEMORY();
  size_t length = 0;
  flipmark_status status;
  if (read_file(path, text, FM_MOST_KEY_FILE + 1, &length)) {
    char *folder = folder_of(path);
    status = fm_key_from_text(text, length, folder, key);
    if (status) fm_set_error("%s: %s", path, flipmark_last_error());
    if (!status && !(*key)->info.is_public) warn_if_exposed(path, *key);
    free(folder);
  } else {
    /* A key's text given in place of its path must not reach a log. */
    status = strpbrk(path, "\r\n") || strstr(path, " = ") || fm_is_only_digits(path)
                 ? FAIL(SYSTEM, "the key's path looks like a key; give a file's name, not its text")
                 : FAIL(SYSTEM, "cannot read the key %s: %s%s", path, strerror(errno),
                        errno == ENOENT ? "; 'flipmark keygen' makes one" : "");
  }
  fm_wipe(text, length);
  free(text);
  return status;
}

static bool write_all(int file, const char *text) {
  for (size_t left = strlen(text); left;) {
    ssize_t wrote = write(file, text, left);
    if (wrote < 0 && errno == EINTR) continue;
    if (wrote < 0) return false;
    text += wrote;
    left -= (size_t)wrote;
  }
  return fsync(file) == 0;
}

static flipmark_status create_file(const char *path, const char *text, mode_t mode) {
  int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (file < 0 && errno == EEXIST)
    return FAIL(SYSTEM, "%s exists, and a key is never overwritten; choose another name", path);
  if (file < 0) return FAIL(SYSTEM, "cannot create %s: %s", path, strerror(errno));
  int cause = write_all(file, text) ? 0 : errno;
  if (close(file) != 0 && !cause) cause = errno;
  if (!cause) return FLIPMARK_OK;
  unlink(path);
  errno = cause;
  return FAIL(SYSTEM, "cannot write %s: %s; no key was saved", path, strerror(cause));
}

flipmark_status flipmark_key_save(const flipmark_key *key, const char *path) {
  REQUIRE(key);
  REQUIRE(path);
  char text[FLIPMARK_KEY_TEXT_SIZE], *folder = folder_of(path);
  fm_key_to_text(key, folder, text);
  free(folder);
  flipmark_status status = create_file(path, text, key->info.is_public ? 0644 : 0600);
  fm_wipe(text, sizeof text);
  return status;
}
