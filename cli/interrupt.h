/* What happens when a signal ends the command: it tidies up, says so, and dies of that signal. */
#pragma once

#include <flipmark.h>

void interrupt_start(void);
/* Names the file that a signal is to remove, or with NULL none. */
void interrupt_removes(const char *path);
/* flipmark_key_save, with any signal put off until the file is whole. */
flipmark_status save_key_uninterrupted(const flipmark_key *key, const char *path);
