/* libzip asks OpenSSL for the seed of a hash table, and OpenSSL takes longer to start its generator
 * than a document takes to read. In the module, that call comes here. */
#include <sys/random.h>
#include <unistd.h>

__attribute__((visibility("default"))) int RAND_bytes(unsigned char *bytes, int count) {
  return getentropy(bytes, (size_t)count) == 0;
}
