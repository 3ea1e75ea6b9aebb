#include "limit.h"
#include "clock.h"

#include <arpa/inet.h>
#include <math.h>
#include <pthread.h>
#include <sodium.h>
#include <string.h>

enum { MINUTE = 60 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t allowance;
static uint8_t hash_key[crypto_shorthash_KEYBYTES];
/* Callers whose hashes collide share a bucket. So no address is kept, memory is fixed, and a crowd
 * of addresses cannot push out a debt. */
static struct {
  double debt, when;
} buckets[UINT16_MAX + 1];

void limit_start(uint64_t texts_a_minute) {
  allowance = texts_a_minute;
  crypto_shorthash_keygen(hash_key);
}

static caller_id hash(const void *bytes, size_t count) {
  uint8_t digest[crypto_shorthash_BYTES];
  crypto_shorthash(digest, bytes, count, hash_key);
  return (caller_id)(digest[0] | digest[1] << 8);
}

/* One subscriber holds a whole /64. */
static caller_id hash_ipv6(const struct in6_addr *address) {
  return IN6_IS_ADDR_V4MAPPED(address) ? hash(address->s6_addr + 12, 4) : hash(address->s6_addr, 8);
}

caller_id limit_identify(const struct sockaddr *peer, const char *forwarded) {
  if (forwarded) {
    /* The proxy adds the last address. The caller may have made up the others. */
    const char *comma = strrchr(forwarded, ','), *last = comma ? comma + 1 : forwarded;
    last += strspn(last, " \t");
    struct in6_addr address;
    if (inet_pton(AF_INET, last, &address) == 1) return hash(&address, 4);
    if (inet_pton(AF_INET6, last, &address) == 1) return hash_ipv6(&address);
  }
  if (peer->sa_family == AF_INET6)
    return hash_ipv6(&((const struct sockaddr_in6 *)peer)->sin6_addr);
  return hash(&((const struct sockaddr_in *)peer)->sin_addr, 4);
}

reply limit_charge(caller_id caller, size_t texts, size_t paid) {
  if (texts <= paid) return (reply){0};
  if (texts > allowance)
    return refusal(STATUS_TOO_LARGE,
                   "without the token, the limit is %zu texts a minute; send a shorter list",
                   (size_t)allowance);
  double a_second = (double)allowance / MINUTE;
  pthread_mutex_lock(&lock);
  double now = clock_seconds(CLOCK_MONOTONIC);
  double debt = fmax(0, buckets[caller].debt - (now - buckets[caller].when) * a_second);
  double excess = debt + (double)(texts - paid) - (double)allowance;
  /* A refused list gets back what it paid, so that the wait it is told is long enough. */
  buckets[caller].debt = excess > 0 ? debt - (double)paid : debt + (double)(texts - paid);
  buckets[caller].when = now;
  pthread_mutex_unlock(&lock);
  if (excess <= 0) return (reply){0};
  unsigned wait = (unsigned)ceil(excess / a_second);
  reply refused = refusal(STATUS_TOO_MANY,
                          "without the token, the limit is %zu texts a minute; try again in %u s",
                          (size_t)allowance, wait);
  refused.retry_seconds = wait;
  return refused;
}
