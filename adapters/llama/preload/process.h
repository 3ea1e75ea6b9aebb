/* What the preloaded library keeps for its whole process: the link to `wrap`, and the logs. */
#pragma once

#include "../control/control.h"

/* Ends the program unless `error` is NULL, since no caller could be told. */
void process_refuse_on(const char *error);
/* Joins `wrap` at the first call. */
wrap_control *process_control(void);

/* These two never wait for a file. The first hides secrets, and prints a line on stderr. */
void process_say(const char *message);
void process_log(const char *line, size_t length);

/* What follows -m or --model, without its folders. Or NULL. */
const char *process_model_file(void);
/* Notes that, and refuses options under which llama.cpp would throw our draws away. */
void process_read_arguments(char *const *arguments);
