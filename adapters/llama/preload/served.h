/* The sampler that `wrap` puts in a program's chains. It logs one line for each response. */
#pragma once

#include <llama.h>

extern const char GREEDY_REFUSAL[];

/* Ends the program if its text could not be marked, since no caller could be told. */
struct llama_sampler *served_new(const struct llama_model *model);
/* Ends the program unless it has made one. */
void served_require_any(void);
bool is_served(const struct llama_sampler *sampler);
void served_add_step(struct llama_sampler *sampler, struct llama_sampler *added);
/* Whether the operator wants no text from a chain like this one. */
bool served_is_unwelcome(const struct llama_sampler *sampler);
void served_log_refusal(struct llama_sampler *sampler);
/* Whether a chain has drawn on this thread, and has yet to accept the token. */
bool served_has_just_drawn(void);
/* A grammar outside that chain has taken hold of its response. */
void served_note_grammar(void);
/* The program has a draft model. */
void served_expect_drafts(void);
/* A server's slot has just taken a request or finished one. */
void served_slot_changed(const struct llama_context *context, llama_seq_id slot);
