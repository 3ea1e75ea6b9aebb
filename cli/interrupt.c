#include "interrupt.h"

#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

static const int ENDING[] = {SIGHUP, SIGINT, SIGPIPE, SIGTERM};

static _Atomic(const char *) draft;

void interrupt_removes(const char *path) { atomic_store(&draft, path); }

static sigset_t ending_signals(void) {
  sigset_t signals;
  sigemptyset(&signals);
  for (size_t i = 0; i < sizeof ENDING / sizeof *ENDING; i++) sigaddset(&signals, ENDING[i]);
  return signals;
}

static void end(int caught) {
  const char *path = atomic_load(&draft);
  if (path) unlink(path);
  const char *message = caught == SIGPIPE ? "flipmark: stopped early, since its output was closed\n"
                                          : "\nflipmark: interrupted; any output is incomplete\n";
  ssize_t written = write(STDERR_FILENO, message, strlen(message));
  (void)written;
  signal(caught, SIG_DFL);
  raise(caught);
}

static void go_on(int caught) { (void)caught; }

/* What the caller ignores stays ignored, as under nohup. */
static void handle(int number, void (*handler)(int)) {
  struct sigaction action = {.sa_handler = handler, .sa_mask = ending_signals()}, before;
  if (!sigaction(number, NULL, &before) && before.sa_handler != SIG_IGN)
    sigaction(number, &action, NULL);
}

void interrupt_start(void) {
  for (size_t i = 0; i < sizeof ENDING / sizeof *ENDING; i++) handle(ENDING[i], end);
  /* The write then fails, as on a full disk. Unlike ignoring, this ends at wrap's exec. */
  handle(SIGXFSZ, go_on);
}

flipmark_status save_key_uninterrupted(const flipmark_key *key, const char *path) {
  sigset_t signals = ending_signals(), before;
  pthread_sigmask(SIG_BLOCK, &signals, &before);
  flipmark_status status = flipmark_key_save(key, path);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return status;
}
