/* What rings and tags borrow. The library answers in native/, and the Python module with its own
 * runtime. A failure sets flipmark_last_error. */
#pragma once

#include <flipmark.h>

/* How the host's user gives a tokenizer, for messages. */
extern const char HOST_TOKENIZER_OPTION[];

/* Threads may share one. */
typedef struct host_tokenizer host_tokenizer;

flipmark_status host_open_tokenizer(const char *name, host_tokenizer **opened);
void host_close_tokenizer(host_tokenizer *opened);
/* An encoder is one thread's, and its tokenizer must outlive it. */
flipmark_status host_start_encoder(host_tokenizer *source, flipmark_tokenizer *started);
void host_end_encoder(const flipmark_tokenizer *started);

flipmark_status host_hmac_sha256(const uint8_t secret[32], const char *bytes, size_t length,
                                 uint8_t code[32]);
