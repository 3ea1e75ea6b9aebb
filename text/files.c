/* From a path to findings, on the caller's thread. */
#include "checker.h"
#include "common.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

void hide_secret_in_path(char *path) {
  struct stat status;
  if (lstat(path, &status) != 0) flipmark_hide_secrets(path);
}
