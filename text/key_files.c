/* Which files of a folder are keys. */
#include "common.h"
#include "documents/content.h"
#include "documents/walk.h"
#include "ring.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static bool is_public_file(const char *path) {
  static const char ending[] = ".key.pub";
  size_t length = strlen(path), own = sizeof ending - 1;
  return length >= own && strcmp(path + length - own, ending) == 0;
}

/* A folder of keys may hold their tokenizers and notes too. A file that cannot be read counts as a
 * key, so that the failure is reported. */
static bool is_meant_as_key(const found_file *file) {
  if (!file->in_folder || has_extension(file->path, "key") || is_public_file(file->path))
    return true;
  int descriptor = open(file->path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return true;
  char start[FLIPMARK_KEY_TEXT_SIZE + 1] = "";
  bool is_key = read(descriptor, start, sizeof start - 1) < 0 || holds_secret(start);
  text_wipe(start, sizeof start);
  close(descriptor);
  return is_key;
}

flipmark_status each_key_file(const char *path, key_file_visitor *visit, void *context) {
  struct stat status;
  if (stat(path, &status) != 0 || !S_ISDIR(status.st_mode)) return visit(context, path);
  file_walk walk = walk_start(&path, 1);
  flipmark_status failure = FLIPMARK_OK;
  bool any = false;
  for (const found_file *file; !failure && (file = walk_next(&walk));) {
    if (file->problem) {
      failure = TEXT_FAIL(KEY, "cannot read the key %s: %s", file->path, file->problem);
    } else if (is_meant_as_key(file)) {
      any = true;
      failure = visit(context, file->path);
    }
  }
  walk_end(&walk);
  if (failure || any) return failure;
  return TEXT_FAIL(KEY, "the folder %s holds no key; 'flipmark keygen' makes one", path);
}
