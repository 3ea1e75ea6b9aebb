/* The sampler that `wrap` puts in a program's chains. It logs one line for each response. */
#pragma once

#include <llama.h>

/* Ends the program if its text could not be marked, since no caller could be told. */
struct llama_sampler *served_new(const struct llama_vocab *vocab);
/* Ends the program unless it has made one. */
void served_require_any(void);
bool is_served(const struct llama_sampler *sampler);
void served_add_step(struct llama_sampler *sampler, struct llama_sampler *step);
/* A server's slot has just taken a request or finished one. */
void served_slot_changed(const struct llama_context *context, llama_seq_id slot);
