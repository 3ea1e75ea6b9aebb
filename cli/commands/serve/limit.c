#include "limit.h"
#include "clock.h"

#include <arpa/inet.h>
#include <math.h>
#include <pthread.h>
#include <sodium.h>
#include <stdbool.h>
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

static bool hash_written(const char *text, caller_id *caller) {
  struct in6_addr address;
  bool is_ipv4 = inet_pton(AF_INET, text, &address) == 1;
  if (!is_ipv4 && inet_pton(AF_INET6, text, &address) != 1) return false;
  *caller = is_ipv4 ? hash(&address, 4) : hash_ipv6(&address);
  return true;
}

/* The proxy adds the last address, and the caller may have made up the others. Proxies write
 * 192.0.2.1, 192.0.2.1:5678, 2001:db8::1 or [2001:db8::1]:5678. */
static bool hash_forwarded(const char *list, caller_id *caller) {
  const char *comma = strrchr(list, ','), *last = comma ? comma + 1 : list;
  last += strspn(last, " \t[");
  char text[64];
  snprintf(text, sizeof text, "%.*s", (int)strcspn(last, " \t]%"), last);
  if (hash_written(text, caller)) return true;
  char *port = strrchr(text, ':');
  if (port) *port = '\0';
  return hash_written(text, caller);
}

caller_id limit_identify(const struct sockaddr *peer, const char *forwarded) {
  caller_id caller;
  if (forwarded && hash_forwarded(forwarded, &caller)) return caller;
  if (peer->sa_family == AF_INET6)
    return hash_ipv6(&((const struct sockaddr_in6 *)peer)->sin6_addr);
  return hash(&((const struct sockaddr_in *)peer)->sin_addr, 4);
}

reply limit_charge(caller_id caller, size_t texts, size_t paid) {
  if (texts <= paid) return (reply){0};
  if (texts > allowance)
    return refusal(STATUS_TOO_LARGE,
                   "without the token, the limit is %zu texts a minute; send a shorter list, or a "
                   "file with fewer",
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
