/* The rate limit for callers without the token. It counts texts, however they are batched. */
#pragma once

#include "reply.h"

#include <stdint.h>
#include <sys/socket.h>

typedef uint16_t caller_id;

/* Call it once, first. A caller may spend a minute's allowance at once. */
void limit_start(uint64_t texts_a_minute);
/* `forwarded` is a trusted X-Forwarded-For, or NULL. */
caller_id limit_identify(const struct sockaddr *peer, const char *forwarded);
/* Charges for a request's texts, of which `paid` were charged before. The reply's status is 0 if
 * they may be tested. */
reply limit_charge(caller_id caller, size_t texts, size_t paid);
