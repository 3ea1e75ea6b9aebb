#include "process.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { EXIT_REFUSED = 2, MESSAGE_SIZE = 2048 };

/* The program's threads may still be writing when it exits, and the log is closed. */
typedef struct {
  pthread_mutex_t lock;
  audit_log *log;
} outlet;

static outlet audit_file = {PTHREAD_MUTEX_INITIALIZER, NULL};
static outlet standard_error = {PTHREAD_MUTEX_INITIALIZER, NULL};
static wrap_control *control;
static pid_t joined; /* A forked child has none of the threads. */
static char model_file[NAME_MAX + 1];

/* Returns the line's length. */
static size_t as_line(const char *before, const char *message, char line[MESSAGE_SIZE]) {
  char *whole = strdup(message);
  if (whole) flipmark_hide_secrets(whole);
  snprintf(line, MESSAGE_SIZE, "flipmark: %s%.1900s\n", before, whole ? whole : "out of memory");
  free(whole);
  return strlen(line);
}

static void write_to(outlet *out, const char *line, size_t length) {
  pthread_mutex_lock(&out->lock);
  if (out->log) audit_log_write(out->log, line, length);
  pthread_mutex_unlock(&out->lock);
}

void process_say(const char *message) {
  char line[MESSAGE_SIZE];
  write_to(&standard_error, line, as_line("", message, line));
}

void process_log(const char *line, size_t length) { write_to(&audit_file, line, length); }

/* llama.cpp calls exit from a signal handler, which may have interrupted the lock's holder. */
static void close_outlet(outlet *out) {
  struct timespec deadline;
  clock_gettime(CLOCK_REALTIME, &deadline);
  deadline.tv_sec++;
  if (pthread_mutex_timedlock(&out->lock, &deadline)) return;
  audit_log *closing = out->log;
  out->log = NULL;
  pthread_mutex_unlock(&out->lock);
  audit_log_close(closing);
}

__attribute__((destructor)) static void close_logs(void) {
  if (joined != getpid()) return;
  close_outlet(&audit_file);
  close_outlet(&standard_error);
}

void process_refuse_on(const char *error) {
  if (!error) return;
  char line[MESSAGE_SIZE];
  as_line("stopping, since the text would not be marked: ", error, line);
  close_logs();
  fputs(line, stderr);
  _exit(EXIT_REFUSED);
}

static void refuse_with_errno(const char *what, const char *path) {
  char message[PATH_MAX + 256];
  snprintf(message, sizeof message, "%s %s: %s", what, path, strerror(errno));
  process_refuse_on(message);
}

static void join(void) {
  const char *path = getenv(WRAP_CONTROL);
  process_refuse_on(path ? NULL
                         : "no key was given; start the program with 'flipmark wrap', and have a "
                           "launcher pass on " WRAP_CONTROL);
  control = control_join(path);
  if (!control) refuse_with_errno("'flipmark wrap' must be running, as this user, and hold", path);
  joined = getpid();
  standard_error.log = audit_log_on_stream(STDERR_FILENO);
  if (!standard_error.log) refuse_with_errno("cannot start a thread for", "the log");
  const char *log_path = control->settings.log_path;
  if (*log_path)
    audit_file.log = audit_log_open(log_path, &control->counters.lost_lines, process_say);
  if (*log_path && !audit_file.log) refuse_with_errno("cannot open the log", log_path);
  errno = control_serve(control, process_say);
  if (errno) refuse_with_errno("cannot start a thread for", "SIGHUP and the metrics");
}

wrap_control *process_control(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, join);
  return control;
}

const char *process_model_file(void) { return *model_file ? model_file : NULL; }

/* llama.cpp reads an underscore in an option as a dash. */
static bool option_starts_with(const char *argument, const char *start) {
  for (; *start; start++, argument++)
    if (*argument != *start && !(*argument == '_' && *start == '-')) return false;
  return true;
}

void process_read_arguments(char *const *arguments) {
  bool synthetic = getenv("LLAMA_ARG_SPEC_SYNTH_LEN") || getenv("LLAMA_ARG_SPEC_SYNTH_RATES");
  for (; *arguments; arguments++) {
    synthetic |= option_starts_with(*arguments, "--spec-synth-");
    if (!arguments[1] || (strcmp(*arguments, "-m") != 0 && strcmp(*arguments, "--model") != 0))
      continue;
    const char *slash = strrchr(arguments[1], '/');
    snprintf(model_file, sizeof model_file, "%s", slash ? slash + 1 : arguments[1]);
  }
  process_refuse_on(synthetic ? "--spec-synth-len and --spec-synth-rates accept draft tokens at "
                                "random; leave them out, and their LLAMA_ARG_ variables"
                              : NULL);
}
