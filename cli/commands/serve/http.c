#include "http.h"
#include "allocate.h"
#include "answer.h"
#include "backlog.h"
#include "clock.h"
#include "documents/stream.h"
#include "file_memory.h"
#include "metrics.h"
#include "parameters.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define PAGE_POLICY                                                                                \
  "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "   \
  "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

typedef struct {
  watched *watch;
  question asked; /* Its keys are set once the headers are in. */
  size_t capacity, received, held;
  bool is_file, cut_off;
  double arrived;
  reply outcome; /* If the headers settle it, the body is read and dropped. */
  chore errand;
  effort work;
} request;

static http_settings settings;
static struct MHD_Daemon *server;
static atomic_bool stopping;

static const char *header(struct MHD_Connection *connection, const char *name) {
  return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

static enum MHD_Result note_forwarded(void *last, enum MHD_ValueKind kind, const char *name,
                                      const char *value) {
  (void)kind;
  if (strcasecmp(name, "X-Forwarded-For") == 0) *(const char **)last = value;
  return MHD_YES;
}

static caller_id identify(struct MHD_Connection *connection) {
  const char *forwarded = NULL;
  if (settings.proxied)
    MHD_get_connection_values(connection, MHD_HEADER_KIND, note_forwarded, &forwarded);
  return limit_identify(
      MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr,
      forwarded);
}

static reply admit_question(struct MHD_Connection *connection, bool is_file, question *asked) {
  reply refused = parameters_read(connection, is_file, asked);
  if (refused.status) return refused;
  /* A form's wrapping would be tested, and signed, in place of the file. */
  const char *type = is_file ? header(connection, "Content-Type") : NULL;
  if (type && strncasecmp(type, "multipart/form-data", strlen("multipart/form-data")) == 0)
    return refusal(STATUS_WRONG_TYPE, "send the file's own bytes as the body, not a form, as "
                                      "'curl --data-binary @FILE' does");
  if (asked->is_operator) return (reply){0};
  asked->caller = identify(connection);
  return limit_charge(asked->caller, 1, 0);
}

static reply wrong_method(const char *allowed) {
  reply refused = refusal(STATUS_WRONG_METHOD, "this path takes %s", allowed);
  refused.allowed_methods = allowed;
  return refused;
}

/* The reply's status is 0 if it depends on the body. */
static reply route(struct MHD_Connection *connection, const char *path, const char *method,
                   request *self) {
  question *asked = &self->asked;
  bool detects = self->is_file || strcmp(path, "/v1/detect") == 0;
  if (!detects && !page_exists(path))
    return refusal(STATUS_NOT_FOUND, "there is no such path; /openapi.json lists them");
  if (detects && strcmp(method, "POST") != 0) return wrong_method("POST");
  if (!detects && strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
    return wrong_method("GET, HEAD");
  /* Another scheme, such as Basic, is meant for a proxy. */
  const char *credentials = header(connection, "Authorization");
  if (credentials && strncasecmp(credentials, "Bearer", strlen("Bearer")) == 0) {
    const char *token = credentials + strlen("Bearer");
    asked->is_operator = secrets_accept_token(&asked->keys->secrets, token + strspn(token, " "));
    if (!asked->is_operator)
      return refusal(STATUS_NO_TOKEN, "the token is wrong; leave it out to get the verdict alone");
  }
  if (detects) return admit_question(connection, self->is_file, asked);
  return page_get(path, asked->keys, asked->is_operator, settings.sizes);
}

static size_t most_bytes(const request *self) {
  return self->is_file ? settings.sizes.file : settings.sizes.json;
}

static void cut_off(request *self) {
  self->cut_off = true;
  watch_refuse(self->watch,
               refusal(STATUS_TOO_LARGE, "the request is over %zu bytes; send less at once",
                       most_bytes(self)));
}

static void receive(request *self, const char *bytes, size_t count) {
  if (!self->cut_off && (self->received += count) > most_bytes(self)) cut_off(self);
  if (self->cut_off || self->outcome.status) return;
  if (self->is_file && (self->outcome = file_memory_take(&self->held, count)).status) return;
  question *asked = &self->asked;
  asked->body = make_room(asked->body, &self->capacity, self->received + STREAM_PADDING, 1);
  memcpy(asked->body + asked->length, bytes, count);
  memset(asked->body + (asked->length += count), 0, STREAM_PADDING);
}

static void work_out(void *context) {
  request *self = context;
  self->outcome = self->is_file ? answer_file(&self->asked) : answer(&self->asked);
  if (self->asked.work) self->outcome = effort_end(self->asked.work, self->outcome);
  /* libmicrohttpd may drop such a connection without asking for its response. */
  if (self->outcome.status == STATUS_HUNG_UP) metrics_count_response(STATUS_HUNG_UP);
  metrics_time_detection(clock_seconds(CLOCK_MONOTONIC) - self->arrived);
}

static enum MHD_Result respond(struct MHD_Connection *connection, request *self) {
  reply *outcome = &self->outcome;
  struct MHD_Response *response = must_have(
      MHD_create_response_from_buffer(outcome->length, outcome->body, MHD_RESPMEM_MUST_FREE));
  outcome->body = NULL;
  MHD_add_response_header(response, "Content-Type", outcome->type);
  MHD_add_response_header(response, "Cache-Control", "no-store");
  MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
  if (strncmp(outcome->type, "text/html", strlen("text/html")) == 0)
    MHD_add_response_header(response, "Content-Security-Policy", PAGE_POLICY);
  if (outcome->status == STATUS_NO_TOKEN)
    MHD_add_response_header(response, "WWW-Authenticate", "Bearer");
  if (outcome->allowed_methods)
    MHD_add_response_header(response, "Allow", outcome->allowed_methods);
  if (outcome->retry_seconds) {
    char seconds[16];
    snprintf(seconds, sizeof seconds, "%u", outcome->retry_seconds);
    MHD_add_response_header(response, "Retry-After", seconds);
  }
  if (stopping) MHD_add_response_header(response, "Connection", "close");
  if (outcome->status != STATUS_HUNG_UP) metrics_count_response(outcome->status);
  enum MHD_Result queued = MHD_queue_response(connection, outcome->status, response);
  MHD_destroy_response(response);
  return queued;
}

static bool is_quick(const request *self) {
  const question *asked = &self->asked;
  /* A signature costs what a few thousand bytes do, and a short list can ask for hundreds. */
  bool signs_many = asked->wants_signature && asked->body && *asked->body != '{';
  return !self->is_file && !asked->keys->helper &&
         asked->length * (signs_many ? 8 : 1) <= asked->keys->quick_bytes;
}

/* False if there is an outcome already. */
static bool hand_over(struct MHD_Connection *connection, const char *version, request *self) {
  question *asked = &self->asked;
  watch_allow_probe(self->watch, strcmp(version, MHD_HTTP_VERSION_1_1) == 0);
  self->work = (effort){.place = {.caller = asked->caller, .is_operator = asked->is_operator},
                        .watch = self->watch,
                        .most_seconds = asked->keys->outsiders_seconds};
  asked->work = &self->work;
  self->errand = (chore){.connection = connection, .run = work_out, .context = self};
  if (backlog_add(&self->errand)) return true;
  self->outcome = refusal_for_now("too many are waiting");
  return false;
}

static enum MHD_Result finish(struct MHD_Connection *connection, const char *version,
                              request *self) {
  if (!self->asked.body) receive(self, "", 0);
  if (!self->outcome.status && !self->is_file)
    self->outcome = question_check_cost(&self->asked, self->asked.length);
  if (!self->outcome.status) {
    if (!watch_enter(self->watch, PHASE_WORKING)) return MHD_NO;
    self->arrived = clock_seconds(CLOCK_MONOTONIC);
    if (is_quick(self)) {
      work_out(self);
    } else if (hand_over(connection, version, self)) {
      return MHD_YES;
    }
  }
  return watch_enter(self->watch, PHASE_SENDING) ? respond(connection, self) : MHD_NO;
}

/* Called for the headers, for each piece of the body, at its end, and again after a chore. */
static enum MHD_Result on_progress(void *unused, struct MHD_Connection *connection,
                                   const char *path, const char *method, const char *version,
                                   const char *bytes, size_t *count, void **context) {
  (void)unused;
  request *self = *context;
  if (!self->asked.keys) {
    self->asked.keys = keys_hold();
    self->is_file = strcmp(path, "/v1/detect-file") == 0;
    const char *length = header(connection, "Content-Length");
    if (length && strtoull(length, NULL, 10) > most_bytes(self)) {
      cut_off(self);
    } else {
      self->outcome = route(connection, path, method, self);
    }
  } else if (*count) {
    receive(self, bytes, *count);
    *count = 0;
  } else {
    return finish(connection, version, self);
  }
  return MHD_YES;
}

static void *on_first_line(void *unused, const char *target, struct MHD_Connection *connection) {
  (void)unused, (void)target;
  request *self = must_have(calloc(1, sizeof *self));
  self->watch =
      MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
  watch_enter(self->watch, PHASE_READING);
  return self;
}

static void on_done(void *unused, struct MHD_Connection *connection, void **context,
                    enum MHD_RequestTerminationCode code) {
  (void)unused, (void)connection, (void)code;
  request *self = *context;
  if (!self) return;
  watch_enter(self->watch, PHASE_IDLE);
  keys_release(self->asked.keys);
  file_memory_give_back(self->held);
  free(self->asked.body);
  free(self->outcome.body);
  free(self);
  *context = NULL;
}

static void on_connection(void *unused, struct MHD_Connection *connection, void **context,
                          enum MHD_ConnectionNotificationCode code) {
  (void)unused;
  if (code == MHD_CONNECTION_NOTIFY_STARTED) {
    *context = watch_add(
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd);
  } else {
    watch_remove(*context);
  }
}

bool http_start(const http_settings *given) {
  settings = *given;
  if (!watch_start(settings.timeout)) return false;
  /* clang-format off */
  server = MHD_start_daemon(
      MHD_USE_AUTO_INTERNAL_THREAD | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, on_progress, NULL,
      MHD_OPTION_LISTEN_SOCKET, settings.listener,
      MHD_OPTION_THREAD_POOL_SIZE, settings.threads > 1 ? (unsigned)settings.threads : 0,
      MHD_OPTION_CONNECTION_LIMIT, settings.most_connections,
      MHD_OPTION_PER_IP_CONNECTION_LIMIT, settings.proxied ? 0 : settings.most_connections / 4,
      MHD_OPTION_NOTIFY_CONNECTION, on_connection, NULL,
      MHD_OPTION_URI_LOG_CALLBACK, on_first_line, NULL,
      MHD_OPTION_NOTIFY_COMPLETED, on_done, NULL,
      MHD_OPTION_END);
  /* clang-format on */
  return server != NULL;
}

void http_stop(void) {
  stopping = true;
  MHD_quiesce_daemon(server);
  /* New callers are turned away now. The socket may be closed only after the threads end. */
  shutdown(settings.listener, SHUT_RDWR);
  watch_await_quiet();
  backlog_stop();
  MHD_stop_daemon(server);
  close(settings.listener);
  watch_stop();
}
