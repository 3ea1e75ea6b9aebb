#include "launcher.h"
#include "command.h"
#include "guard.h"
#include "output.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static void tell(const char *message) { say("%s", message); }

/* A hang-up of the whole group is meant for the key, so the launcher starts deaf to it. */
static _Noreturn void become_launcher(char **command_line, const sigset_t *mask) {
  signal(SIGHUP, SIG_IGN);
  sigprocmask(SIG_SETMASK, mask, NULL);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  execvp(*command_line, command_line);
  _exit(fail("cannot run %s: %s", *command_line, strerror(errno)));
}

/* A script that dies leaves its servers to us. */
static void signal_orphans(int signal_number) {
  FILE *list = fopen("/proc/thread-self/children", "re");
  char *word = NULL;
  for (size_t size = 0; list && getdelim(&word, &size, ' ', list) > 0;) {
    pid_t child = (pid_t)strtol(word, NULL, 10);
    if (child > 0) kill(child, signal_number);
  }
  free(word);
  if (list) fclose(list);
}

static int exit_status_of(int status) {
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  return WTERMSIG(status) == SIGKILL && guard_has_killed() ? EXIT_ERROR : 128 + WTERMSIG(status);
}

static int wait_for_all(pid_t launcher, const sigset_t *awaited) {
  int exit_status = EXIT_ERROR, stop_signal = 0;
  for (;;) {
    siginfo_t got;
    if (sigwaitinfo(awaited, &got) < 0) continue;
    /* What a terminal sends has reached the whole group already. */
    if (got.si_signo != SIGCHLD && got.si_code != SI_KERNEL) {
      if (got.si_signo != SIGUSR1 && got.si_signo != SIGUSR2) stop_signal = got.si_signo;
      if (launcher) {
        kill(launcher, got.si_signo);
      } else {
        signal_orphans(got.si_signo);
      }
    }
    int status;
    pid_t ended;
    while ((ended = waitpid(-1, &status, WNOHANG)) > 0) {
      if (ended != launcher) continue;
      launcher = 0;
      exit_status = exit_status_of(status);
      if (stop_signal) signal_orphans(stop_signal);
    }
    if (ended < 0) return exit_status;
  }
}

int launcher_run(wrap_control *control, char **command_line) {
  errno = control_serve(control, tell);
  if (errno) return fail("cannot start a thread: %s", strerror(errno));
  if (prctl(PR_SET_CHILD_SUBREAPER, 1) || !guard_start())
    return fail("--launcher needs seccomp's notices, as in Linux 5.5, to stop children that would "
                "not be marked: %s. Have the launcher start 'flipmark wrap' instead",
                strerror(errno));
  static const int signals[] = {SIGCHLD, SIGINT, SIGTERM, SIGQUIT, SIGUSR1, SIGUSR2};
  sigset_t awaited, before;
  sigemptyset(&awaited);
  for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) sigaddset(&awaited, signals[i]);
  signal(SIGCHLD, SIG_DFL);
  pthread_sigmask(SIG_BLOCK, &awaited, &before);
  pid_t launcher = fork();
  if (launcher < 0) return fail("cannot start %s: %s", *command_line, strerror(errno));
  if (launcher == 0) become_launcher(command_line, &before);
  guard_watch(launcher);
  return wait_for_all(launcher, &awaited);
}
