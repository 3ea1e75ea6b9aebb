/* What `flipmark wrap` shares with every process that it marks: its settings, the current key, and
 * the counters. They lie in a memory file of the first process, which the others map. */
#pragma once

#include "../flipmark_llama.h"

#include <audit.h>
#include <limits.h>
#include <pthread.h>
#include <sys/types.h>

/* The variable that holds the file's path, and the file's name in a list of mappings. */
#define WRAP_CONTROL "FLIPMARK_WRAP_CONTROL"
#define WRAP_CONTROL_NAME "flipmark-wrap-control"
/* With this set, the library prints WRAP_READY if it can hook the program, and exits either way. */
#define WRAP_PROBE "FLIPMARK_WRAP_PROBE"
#define WRAP_READY "flipmark-hooks-ready"

/* Paths are absolute. Links in them are followed at each use, since an operator may swap those. */
typedef struct {
  char key_path[PATH_MAX];
  char log_path[PATH_MAX]; /* Or "". */
  flipmark_sampler_options options;
  bool refuses_greedy;
  bool has_reasoning_end;
  char reasoning_end[FLIPMARK_LLAMA_REASONING_END_LIMIT + 1];
  int metrics_socket; /* Listening, in the first process. Or -1. */
} wrap_settings;

typedef struct {
  wrap_settings settings;
  pid_t first_process;
  audit_counters counters;
  _Atomic uint64_t key_number; /* Grows with each key that is read. */
  pthread_mutex_t key_lock;
  char key_text[FLIPMARK_KEY_TEXT_SIZE];
} wrap_control;

/* These two return NULL, with errno, on failure. The first sets WRAP_CONTROL. */
wrap_control *control_create(const wrap_settings *settings, const flipmark_key *key);
wrap_control *control_join(const char *path);

/* The settings' options, with this process's own signer. */
flipmark_sampler_options control_options(const wrap_control *control);
/* A copy of the current key, and its number. */
flipmark_status control_key(wrap_control *control, flipmark_key **key, uint64_t *number);

/* Starts the threads that read the key again at SIGHUP and, in the first process, serve the
 * metrics. Call it once in a process. Returns 0, or an errno value. */
int control_serve(wrap_control *control, void (*say)(const char *message));

/* ---- metrics_server.c ---- */

/* Listens on "PORT", which is on loopback, or on "HOST:PORT". Returns NULL or why it cannot. */
const char *metrics_listen(const char *address, int *listener);
/* A thread's whole work. It takes the wrap_control. */
void *metrics_serve(void *control);
