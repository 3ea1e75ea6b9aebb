#pragma once

/* Throws std::runtime_error. If llama-server is making a request's samplers, it answers that
 * request with status 400 and this message, and goes on. */
void throw_refusal(const char *message);
