#include "prepared.h"
#include "paths.h"

#include <bpe/image.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#ifdef __APPLE__
#define st_ctim st_ctimespec
#define st_mtim st_mtimespec
#endif

/* Each file has one slot, so the cache never needs clearing. A small file is parsed as quickly. */
enum { SLOTS = 16, SMALLEST_FILE = 1 << 18, LARGEST_IMAGE = 1 << 26 };
/* A file could change again within one tick of its clock, and look the same. */
enum { SETTLING_SECONDS = 2 };

static bool prefers_mapping;

void prepared_prefer_mapping(void) { prefers_mapping = true; }

typedef struct {
  uint64_t device, inode, size, seconds, nanoseconds;
} origin;

/* Unlike the time of modification, that of the last change cannot be set back. */
static origin origin_of(const struct stat *file) {
  return (origin){file->st_dev, file->st_ino, (uint64_t)file->st_size,
                  (uint64_t)file->st_ctim.tv_sec, (uint64_t)file->st_ctim.tv_nsec};
}

static slice bytes_of(const origin *source) {
  return (slice){(const uint8_t *)source, sizeof *source};
}

uint64_t prepared_version(const struct stat *file) {
  origin source = origin_of(file);
  return slice_hash(bytes_of(&source));
}

/* Empty if the file is not to be cached. */
static path_name slot_of(const struct stat *file) {
  const char *chosen = setting("FLIPMARK_CACHE");
  path_name folder = chosen ? expand_home(chosen, "") : in_cache_home("flipmark"), path = {""};
  if (*folder.text && !(chosen && !strcmp(chosen, "off")) && file->st_size >= SMALLEST_FILE)
    FORMAT_PATH(path.text, "%s/tokenizer-%u", folder.text,
                (unsigned)(mix(file->st_dev, file->st_ino) % SLOTS));
  return path;
}

/* An image gets this as its time of modification, which any later write would change. So a file
 * that still has it is whole, and is of this origin and build. */
static struct timespec seal_of(const origin *source, size_t size) {
  uint64_t stamp = mix(image_stamp(bytes_of(source)), size);
  return (struct timespec){.tv_sec = (time_t)(stamp >> 34),
                           .tv_nsec = (long)((uint32_t)stamp % 1000000000)};
}

static void *map_sealed(int slot, const struct stat *status, const origin *source) {
  size_t size = (size_t)status->st_size;
  struct timespec seal = seal_of(source, size);
  if (status->st_mtim.tv_sec != seal.tv_sec || status->st_mtim.tv_nsec != seal.tv_nsec) return NULL;
  void *image = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE, slot, 0);
  return image == MAP_FAILED ? NULL : image;
}

static void *read_and_check(int slot, size_t size, const origin *source) {
  void *image = table_new(size);
  if (image && read(slot, image, size) == (ssize_t)size &&
      image_is_sound((slice){image, size}, bytes_of(source)))
    return image;
  table_free(image, size);
  return NULL;
}

tokenizer *prepared_find(const struct stat *file) {
  int slot = open(slot_of(file).text, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (slot < 0) return NULL;
  void *image = NULL;
  struct stat status;
  /* An image is trusted as code is, so it must be this user's own. */
  if (!fstat(slot, &status) && status.st_uid == geteuid() && status.st_size <= LARGEST_IMAGE) {
    origin source = origin_of(file);
    if (prefers_mapping) image = map_sealed(slot, &status, &source);
    if (!image) image = read_and_check(slot, (size_t)status.st_size, &source);
  }
  close(slot);
  return image ? image_open(image, (size_t)status.st_size) : NULL;
}

void prepared_store(const struct stat *file, const tokenizer *source) {
  path_name path = slot_of(file);
  origin from = origin_of(file);
  byte_array image = {0};
  if (*path.text && time(NULL) > file->st_ctim.tv_sec + SETTLING_SECONDS &&
      image_make(source, bytes_of(&from), &image) && image.count <= LARGEST_IMAGE &&
      store_in_cache(path.text, slice_of_array(&image), 0600)) {
    struct timespec times[2] = {{.tv_nsec = UTIME_OMIT}, seal_of(&from, image.count)};
    utimensat(AT_FDCWD, path.text, times, 0);
  }
  free(image.items);
}
