/* What a program's calls of llama_sampler_init_* have shown of a chain, for the log. */
#pragma once

#include <audit.h>

#define PLAIN_SETTINGS ((audit_settings){.temperature = 1, .top_p = 1})

/* Adds what this thread's new samplers have shown since the last call. */
void settings_collect(audit_settings *chain);
/* Drops that instead: they were copies, or belong to another chain. */
void settings_forget(void);
