#include "serve.h"
#include "allocate.h"
#include "http.h"
#include "keys.h"
#include "limit.h"
#include "metrics.h"
#include "output.h"

#include <errno.h>
#include <netdb.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { MOST_FILES = 10240 };

/* A name would be sent to a name server. */
static bool looks_secret(const char *host) {
  char *copy = formatted("%s", host);
  bool found = flipmark_hide_secrets(copy);
  free(copy);
  return found;
}

static int listen_on(const char *host, uint64_t port) {
  char service[8];
  snprintf(service, sizeof service, "%u", (unsigned)port);
  struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV}, *found;
  if (looks_secret(host)) hints.ai_flags |= AI_NUMERICHOST;
  int error = getaddrinfo(host, service, &hints, &found);
  if (error) {
    fail("--host %s: %s; give an address, such as 127.0.0.1", host, gai_strerror(error));
    return -1;
  }
  int listener = socket(found->ai_family, SOCK_STREAM, 0);
  if (listener < 0 || setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) ||
      bind(listener, found->ai_addr, found->ai_addrlen) || listen(listener, SOMAXCONN)) {
    fail("cannot listen on %s, port %s: %s; choose another --host or --port", host, service,
         strerror(errno));
    if (listener >= 0) close(listener);
    listener = -1;
  }
  freeaddrinfo(found);
  return listener;
}

static void print_address(int listener) {
  struct sockaddr_storage address = {0};
  socklen_t length = sizeof address;
  char host[128] = "", port[8] = "";
  getsockname(listener, (struct sockaddr *)&address, &length);
  getnameinfo((struct sockaddr *)&address, length, host, sizeof host, port, sizeof port,
              NI_NUMERICHOST | NI_NUMERICSERV);
  bool is_ipv6 = address.ss_family == AF_INET6;
  fprintf(stderr, "Listening on http://%s%s%s:%s/\n", is_ipv6 ? "[" : "", host, is_ipv6 ? "]" : "",
          port);
}

/* Leaves a quarter of the descriptors for the threads and for reloading. */
static unsigned room_for_connections(void) {
  struct rlimit files = {0};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max < MOST_FILES ? files.rlim_max : MOST_FILES;
  setrlimit(RLIMIT_NOFILE, &files);
  return (unsigned)(files.rlim_cur / 4 * 3);
}

static int serve(const arguments *given, const http_settings *settings,
                 const key_settings *of_keys) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGHUP);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, NULL);
  signal(SIGPIPE, SIG_IGN);
  if (!http_start(settings)) return fail("cannot start the server's threads; try fewer, with -j");
  print_address(settings->listener);
  for (int caught; sigwait(&signals, &caught) == 0 && caught == SIGHUP;) {
    bool reloaded = keys_load(given, of_keys);
    metrics_count_reload(reloaded);
    fputs(reloaded ? "Reloaded.\n" : "Not reloaded: the old keys and token stay in use.\n", stderr);
  }
  fputs("Finishing the requests in hand.\n", stderr);
  /* A second signal ends it at once. */
  sigdelset(&signals, SIGHUP);
  pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
  http_stop();
  return EXIT_SUCCESS;
}

static bool read_sizes(const arguments *given, size_limits *sizes) {
  *sizes = (size_limits){.json = 1 << 20, .file = 20 << 20};
  if (!argument_integer(given, "max-bytes", 1024, FLIPMARK_TEXT_LIMIT, &sizes->json)) return false;
  if (argument(given, "max-bytes")) sizes->file = sizes->json;
  return argument_integer(given, "max-file-bytes", 1024, FLIPMARK_TEXT_LIMIT, &sizes->file);
}

static bool open_model(const arguments *given, uint64_t threads, model_reader **helper) {
  model_reader_options options = {.path = argument(given, "model"),
                                  .threads = argument(given, "threads") ? (unsigned)threads : 0};
  if (!options.path) return !argument(given, "queue") || !fail("--queue needs a model, with -m");
  /* Any threads that llama.cpp starts now must leave the signals to this one. */
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  *helper = model_reader_open(&options);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return *helper != NULL;
}

int serve_run(const arguments *given) {
  http_settings settings = {.most_connections = room_for_connections(),
                            .timeout = 10,
                            .proxied = argument(given, "proxied") != NULL};
  key_settings of_keys = {.alpha = FLIPMARK_DEFAULT_ALPHA};
  uint64_t port = 8080, rate = 60, queue = 16;
  if (given->operand_count) return fail("'serve' takes options only; name each key with -k");
  if (!argument_real(given, "alpha", 1e-300, 0.5, &of_keys.alpha) ||
      !argument_real(given, "timeout", 0.1, 3600, &settings.timeout) ||
      !argument_real(given, "max-seconds", 0.001, 86400, &of_keys.outsiders_seconds) ||
      !argument_integer(given, "port", 0, UINT16_MAX, &port) ||
      !argument_integer(given, "rate", 1, 1000000000, &rate) ||
      !argument_integer(given, "queue", 1, 1024, &queue) || !read_sizes(given, &settings.sizes) ||
      !argument_threads(given, &settings.threads))
    return EXIT_ERROR;
  if (sodium_init() < 0) return fail("libsodium could not start");
  /* A core file would write out texts and secrets. */
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  limit_start(rate);
  lanes_start(settings.threads, queue);
  int status = EXIT_ERROR;
  if (open_model(given, settings.threads, &of_keys.helper) && keys_load(given, &of_keys)) {
    const char *host = argument(given, "host");
    settings.listener = listen_on(host ? host : "127.0.0.1", port);
    if (settings.listener >= 0) status = serve(given, &settings, &of_keys);
    keys_unload();
  }
  model_reader_close(of_keys.helper);
  return status;
}
