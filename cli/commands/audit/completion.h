/* The body of a chat completion: one JSON object, or a stream of server-sent events. */
#pragma once

/* The text that a reader gets, without reasoning that is sent apart. Or NULL, and then a `problem`.
 * The caller frees both. It overwrites the body. */
char *completion_text(char *body, char **problem);
/* The message in a refusal's body, to free. Empty if there is none. */
char *completion_error(const char *body);
