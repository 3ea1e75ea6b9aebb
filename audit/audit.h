/* A server's account of its responses: a line for each in a log, and counters for Prometheus.
 * docs/audit-trail.md gives both formats. It needs only the core, libc and pthreads. */
#pragma once

#include <flipmark.h>
#include <stdatomic.h>

/* ---- One response ---- */

typedef struct {
  double temperature, top_p, min_p;
  uint32_t top_k, ensure;
  bool constrained; /* By a grammar or a schema. */
} audit_settings;

/* Any string may be NULL. Long ones are cut short. */
typedef struct {
  const flipmark_key *key;
  const char *model, *request;
  int32_t payload;
  audit_settings settings;
  bool refused; /* It could not be marked, and so was not served. */
  bool detectable;
  size_t tokens, marked, scored, moved;
  size_t carried; /* Of the tokens, those that earlier responses wrote. */
  double log10_p, nats_given_up;
  const char *text; /* What the reader got. Only its digest is kept. */
  size_t length;
  size_t failed_draws;
  const char *finish; /* How it ended, in the engine's word. */
  const char *reason; /* Why it is unmarked or refused, or why a draw failed. */
} audit_response;

typedef enum {
  AUDIT_DETECTABLE,
  AUDIT_TOO_WEAK,
  AUDIT_UNMARKED,
  AUDIT_REFUSED,
  AUDIT_RESULTS
} audit_result;

audit_result audit_result_of(const audit_response *response);
const char *audit_result_name(audit_result result);

/* These write one line of JSON, with its newline, and return its length. */
enum { AUDIT_LINE_SIZE = 4096 };
size_t audit_line(const audit_response *response, char line[AUDIT_LINE_SIZE]);
size_t audit_loss_line(uint64_t lost, char line[AUDIT_LINE_SIZE]);

/* ---- Counters ---- */

enum { AUDIT_BUCKETS = 9 };

/* Start with zeros. Threads may share them, and so may processes that map them. */
typedef struct {
  _Atomic uint64_t responses[AUDIT_RESULTS][2]; /* Short, then long. */
  _Atomic uint64_t tokens, moved, micronats_given_up, failed_draws, lost_lines;
  _Atomic uint64_t evidence[AUDIT_BUCKETS], evidence_thousandths;
} audit_counters;

void audit_count(audit_counters *counters, const audit_response *response);

/* Writes Prometheus's text format, and returns its length. */
enum { AUDIT_METRICS_SIZE = 4096 };
size_t audit_metrics(const audit_counters *counters, char text[AUDIT_METRICS_SIZE]);

/* ---- The log: threads may share one, and processes may each open one file ---- */

/* A thread of its own does the writing, so it does not survive a fork. */
typedef struct audit_log audit_log;

/* Appends to the file, and to a new one whenever that has been moved away. Lines that it loses are
 * counted in `lost`, and told to `say`, which any thread may call. NULL, with errno, on failure. */
audit_log *audit_log_open(const char *path, _Atomic uint64_t *lost, void (*say)(const char *));
/* The same queue in front of a stream that others write to as well, with no account of losses. */
audit_log *audit_log_on_stream(int descriptor);
/* Never waits for the file. The line ends with a newline. */
void audit_log_write(audit_log *log, const char *line, size_t length);
/* Waits two seconds at most for what is queued. `lost` is not used afterwards. It accepts NULL. */
void audit_log_close(audit_log *log);

/* Starts a detached thread that takes none of the host's signals. Returns 0, or an errno value. */
int audit_start_thread(void *(*run)(void *), void *argument);
