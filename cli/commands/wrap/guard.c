#include "guard.h"
#include "inspect.h"
#include "output.h"

#include <audit.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static sem_t may_watch;
static int notices;
static pid_t launcher_id;
static atomic_bool has_killed;

static void judge(const struct seccomp_notif *notice) {
  pid_t thread = (pid_t)notice->pid;
  char program[PATH_MAX];
  const char *fault = notice->data.nr == SYS_listen ? inspect_listener(thread, launcher_id)
                                                    : inspect_newcomer(thread);
  inspect_name(thread, program);
  /* It may have ended meanwhile, and its number may be another's by now. */
  if (ioctl(notices, SECCOMP_IOCTL_NOTIF_ID_VALID, &notice->id)) return;
  struct seccomp_notif_resp reply = {.id = notice->id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
  if (fault) {
    has_killed = true;
    fail("stopping %s, since its text would not be marked: %s", program, fault);
    kill(thread, SIGKILL);
    reply = (struct seccomp_notif_resp){.id = notice->id, .error = -EPERM};
  }
  ioctl(notices, SECCOMP_IOCTL_NOTIF_SEND, &reply);
}

static void *keep_watch(void *unused) {
  sem_wait(&may_watch);
  for (;;) {
    struct seccomp_notif notice = {0};
    if (ioctl(notices, SECCOMP_IOCTL_NOTIF_RECV, &notice) == 0) {
      judge(&notice);
    } else if (errno != ENOENT && errno != EINTR) {
      close(notices); /* Whatever is held now fails. */
      return unused;
    }
  }
}

/* A C library calls set_tid_address once, after it has loaded a program's libraries and before the
 * program's own code runs. */
bool guard_start(void) {
  sem_init(&may_watch, 0, 0);
  errno = audit_start_thread(keep_watch, NULL);
  if (errno || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)) return false;
  struct sock_filter steps[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_listen, 2, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_set_tid_address, 1, 0),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
  };
  struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
  /* Without the second flag, older kernels slow a filtered process down as if it were untrusted. */
  unsigned flags = SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW;
  notices = (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &filter);
  return notices >= 0;
}

void guard_watch(pid_t launcher) {
  launcher_id = launcher;
  sem_post(&may_watch);
}

bool guard_has_killed(void) { return has_killed; }
