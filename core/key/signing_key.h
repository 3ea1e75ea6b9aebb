#pragma once

#include "key/key.h"

/* Gives a new word key the public key that follows from its secret. */
flipmark_status fm_key_make_signing(flipmark_key *key, const flipmark_key_options *options);
/* A public file's secret is random, so that nothing could ever be made under a known one. */
flipmark_status fm_key_drop_secret(flipmark_key *key);
/* Fails unless the key can sign with this signer. */
flipmark_status fm_key_check_signer(const flipmark_key *key, const flipmark_signer *signer);
