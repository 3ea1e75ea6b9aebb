#define _GNU_SOURCE
#include "control.h"
#include "../options.h"

#include <errno.h>
#include <fcntl.h>
#include <flipmark_text.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static wrap_control *map(int descriptor) {
  void *memory =
      mmap(NULL, sizeof(wrap_control), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  if (memory == MAP_FAILED) return NULL;
  madvise(memory, sizeof(wrap_control), MADV_DONTDUMP);
  return memory;
}

/* A process that died with the lock may have left half a key, which then fails to parse. */
static void lock_key(wrap_control *control) {
  if (pthread_mutex_lock(&control->key_lock) == EOWNERDEAD)
    pthread_mutex_consistent(&control->key_lock);
}

static void publish_key(wrap_control *control, const flipmark_key *key) {
  lock_key(control);
  flipmark_key_export(key, control->key_text);
  control->key_number++;
  pthread_mutex_unlock(&control->key_lock);
}

flipmark_sampler_options control_options(const wrap_control *control) {
  flipmark_sampler_options options = control->settings.options;
  options.signer = flipmark_ed25519();
  return options;
}

flipmark_status control_key(wrap_control *control, flipmark_key **key, uint64_t *number) {
  lock_key(control);
  *number = control->key_number;
  flipmark_status status = flipmark_key_parse(control->key_text, strlen(control->key_text), key);
  pthread_mutex_unlock(&control->key_lock);
  return status;
}

/* Children find the file through /proc, since a launcher may close the descriptors it inherits.
 * Only this user may open it there. */
wrap_control *control_create(const wrap_settings *settings, const flipmark_key *key) {
  int descriptor = memfd_create(WRAP_CONTROL_NAME, 0);
  if (descriptor < 0 || fchmod(descriptor, 0600) || ftruncate(descriptor, sizeof(wrap_control)))
    return NULL;
  char self[32] = "", path[64];
  if (readlink("/proc/self", self, sizeof self - 1) < 0) return NULL;
  snprintf(path, sizeof path, "/proc/%s/fd/%d", self, descriptor);
  wrap_control *control = setenv(WRAP_CONTROL, path, 1) ? NULL : map(descriptor);
  if (!control) return NULL;

  control->settings = *settings;
  control->first_process = getpid();
  pthread_mutexattr_t kind;
  pthread_mutexattr_init(&kind);
  pthread_mutexattr_setpshared(&kind, PTHREAD_PROCESS_SHARED);
  pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
  pthread_mutex_init(&control->key_lock, &kind);
  pthread_mutexattr_destroy(&kind);
  publish_key(control, key);
  return control;
}

wrap_control *control_join(const char *path) {
  int descriptor = open(path, O_RDWR | O_CLOEXEC);
  if (descriptor < 0) return NULL;
  /* Another size means that flipmark was upgraded under a running launcher. */
  bool fits = lseek(descriptor, 0, SEEK_END) == sizeof(wrap_control);
  wrap_control *control = fits ? map(descriptor) : NULL;
  int cause = fits ? errno : EPROTO;
  close(descriptor);
  errno = cause;
  return control;
}

static sem_t hang_ups;
static void (*tell)(const char *message);

static void note_hang_up(int signal_number) {
  (void)signal_number;
  int before = errno;
  sem_post(&hang_ups);
  errno = before;
}

static void read_key_again(wrap_control *control) {
  flipmark_key *key = NULL;
  const flipmark_sampler_options options = control_options(control);
  const char *error = flipmark_key_load(control->settings.key_path, &key)
                          ? flipmark_last_error()
                          : options_check(key, &options);
  char message[1024];
  if (error) {
    snprintf(message, sizeof message, "keeping the old key: %s", error);
  } else {
    const flipmark_key_info *info = flipmark_key_describe(key);
    if (info->warning) tell(info->warning);
    publish_key(control, key);
    snprintf(message, sizeof message, "read key %s, for responses that start from now", info->id);
  }
  tell(message);
  flipmark_key_free(key);
}

static void *answer_hang_ups(void *control) {
  for (;;)
    if (sem_wait(&hang_ups) == 0) read_key_again(control);
  return NULL;
}

int control_serve(wrap_control *control, void (*say)(const char *message)) {
  tell = say;
  sem_init(&hang_ups, 0, 0);
  sigaction(SIGHUP, &(struct sigaction){.sa_handler = note_hang_up, .sa_flags = SA_RESTART}, NULL);
  /* `wrap` blocks it until there is this handler. */
  sigset_t hang_up;
  sigemptyset(&hang_up);
  sigaddset(&hang_up, SIGHUP);
  pthread_sigmask(SIG_UNBLOCK, &hang_up, NULL);
  int error = audit_start_thread(answer_hang_ups, control);
  if (error || control->first_process != getpid() || control->settings.metrics_socket < 0)
    return error;
  if (fcntl(control->settings.metrics_socket, F_SETFD, FD_CLOEXEC)) return errno;
  return audit_start_thread(metrics_serve, control);
}
