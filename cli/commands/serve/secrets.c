#include "secrets.h"
#include "allocate.h"
#include "output.h"
#include "small_file.h"
#include "whole_file.h"

#include <ctype.h>
#include <errno.h>
#include <flipmark.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { LEAST_TOKEN = 20 };

typedef struct {
  const char *option, *what;
  const char *usual_name; /* Hidden, so that a walk over a folder of keys or texts skips it. */
  const char *preamble;   /* What precedes the random digits in a new file. */
  bool made_if_named;
  const char *(*parse)(const char *text, service_secrets *out); /* NULL, or the problem. */
} secret_file;

static const char *parse_token(const char *text, service_secrets *out) {
  size_t length = 0;
  while (isgraph((unsigned char)text[length])) length++;
  if (text[length] || length < LEAST_TOKEN || length > MOST_TOKEN)
    return "must hold one word of 20 to 512 ASCII characters, as 'openssl rand -hex 32' prints";
  memcpy(out->token, text, length + 1);
  return NULL;
}

#define SIGNING_HEADER "flipmark-signing-key = 1"

static const char *parse_signing_key(const char *text, service_secrets *out) {
  uint8_t seed[crypto_sign_SEEDBYTES], public_key[crypto_sign_PUBLICKEYBYTES];
  int start = 0;
  (void)sscanf(text, SIGNING_HEADER " secret = %n", &start);
  if (!start || !read_hex(text + start, seed, sizeof seed))
    return "is not a signing key; name a file that does not exist, and one is made";
  crypto_sign_seed_keypair(public_key, out->signer.secret, seed);
  sodium_bin2hex(out->signer.public_key, HEX_32_SIZE, public_key, sizeof public_key);
  sodium_memzero(seed, sizeof seed);
  return NULL;
}

static const secret_file files[] = {
    {"token-file", "the operator's token", ".flipmark-token.key", "", false, parse_token},
    {"signing-key", "the signing key", ".flipmark-signing.key", SIGNING_HEADER "\nsecret = ", true,
     parse_signing_key},
};

static char *beside_first_key(const arguments *given, const char *name) {
  char *key = formatted("%s", argument(given, "key"));
  struct stat status;
  const char *folder = stat(key, &status) == 0 && S_ISDIR(status.st_mode) ? key : dirname(key);
  char *path = formatted("%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/", name);
  free(key);
  return path;
}

static bool create(const secret_file *file, const char *path, char text[SMALL_FILE_SIZE]) {
  uint8_t random[32];
  char digits[HEX_32_SIZE];
  randombytes_buf(random, sizeof random);
  snprintf(text, SMALL_FILE_SIZE, "%s%s\n", file->preamble,
           sodium_bin2hex(digits, sizeof digits, random, sizeof random));
  sodium_memzero(random, sizeof random);
  sodium_memzero(digits, sizeof digits);
  return whole_file_of(path, FILE_PRIVATE, text, strlen(text)) || errno == EEXIST;
}

/* A file that was named after a secret would show it to whoever lists the folder. */
static bool may_create(const secret_file *file, const char *named) {
  if (!named) return true;
  char *last = formatted("%s", strrchr(named, '/') ? strrchr(named, '/') : named);
  bool is_secret = flipmark_hide_secrets(last);
  free(last);
  return file->made_if_named && !is_secret;
}

static bool load(const secret_file *file, const arguments *given, bool at_start,
                 service_secrets *out) {
  const char *named = argument(given, file->option), *problem = NULL;
  char *path = named ? formatted("%s", named) : beside_first_key(given, file->usual_name);
  char text[SMALL_FILE_SIZE];
  bool read = small_file_read(path, text);
  bool is_new = !read && errno == ENOENT && at_start && may_create(file, named);
  if (is_new) read = create(file, path, text) && small_file_read(path, text);
  if (!read) {
    /* A name that opens nothing may be the secret itself, given by mistake. */
    fail("cannot %s %s%s%s: %s; --%s names its file", is_new ? "create" : "read", file->what,
         named ? "" : " at ", named ? "" : path, strerror(errno), file->option);
  } else if ((problem = file->parse(text, out))) {
    fail("%s %s", path, problem);
  } else if (at_start) {
    say_plainly("%s %s %s %s", is_new ? "Made" : "Read", file->what, is_new ? "in" : "from", path);
  }
  sodium_memzero(text, sizeof text);
  free(path);
  return read && !problem;
}

bool secrets_load(const arguments *given, bool at_start, service_secrets *out) {
  return load(&files[0], given, at_start, out) && load(&files[1], given, at_start, out);
}

bool secrets_accept_token(const service_secrets *self, const char *token) {
  size_t length = strlen(self->token);
  return strlen(token) == length && sodium_memcmp(token, self->token, length) == 0;
}
