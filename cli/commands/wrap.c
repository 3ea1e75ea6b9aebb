/* Becomes another program, or watches over one, with the library that marks text preloaded. */
#include "command.h"
#include "output.h"

#ifdef WRAP_LIBRARY
#include "generate/marking.h"
#include "wrap/launcher.h"
#include "wrap/preload.h"

#include <control/control.h>
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool make_absolute(const char *path, char absolute[PATH_MAX]) {
  char folder[PATH_MAX] = "";
  if (*path == '/' || getcwd(folder, sizeof folder)) {
    if (snprintf(absolute, PATH_MAX, "%s%s%s", folder, *folder ? "/" : "", path) < PATH_MAX)
      return true;
    errno = ENAMETOOLONG;
  }
  fail("cannot use %s: %s", path, strerror(errno));
  return false;
}

static bool read_key(const arguments *given, wrap_settings *settings, flipmark_key **key) {
  const char *path = argument(given, "key");
  struct stat status;
  if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
    fail("SIGHUP reads the key again, so %s must be a plain file", path);
    return false;
  }
  return marking_prepare(given, &settings->options, key) && make_absolute(path, settings->key_path);
}

static bool read_choices(const arguments *given, wrap_settings *settings) {
  const char *greedy = argument(given, "greedy"), *end = argument(given, "reasoning-end");
  settings->refuses_greedy = greedy && strcmp(greedy, "refuse") == 0;
  if (greedy && !settings->refuses_greedy && strcmp(greedy, "serve") != 0) {
    fail("--greedy takes 'serve' or 'refuse', not '%s'", greedy);
    return false;
  }
  settings->has_reasoning_end = end;
  if (end) memcpy(settings->reasoning_end, end, strlen(end) + 1);
  return true;
}

static bool is_same_file(const char *first, const char *second) {
  struct stat one, other;
  return !stat(first, &one) && !stat(second, &other) && one.st_dev == other.st_dev &&
         one.st_ino == other.st_ino;
}

/* Each marked process opens it again, but a launcher's may start hours from now. */
static bool try_log(const char *path, wrap_settings *settings) {
  if (!path) return true;
  if (is_same_file(path, settings->key_path)) {
    fail("--log names the key's own file; give it another");
    return false;
  }
  audit_log *log = audit_log_open(path, NULL, NULL);
  if (!log) fail("cannot open the log %s: %s", path, strerror(errno));
  bool opened = log;
  audit_log_close(log);
  return opened && make_absolute(path, settings->log_path);
}

static bool open_metrics(const char *address, wrap_settings *settings) {
  const char *error = address ? metrics_listen(address, &settings->metrics_socket) : NULL;
  if (error) fail("cannot serve the metrics at '%s': %s", address, error);
  return !error;
}

/* It waits until there is a handler that reads the key again. */
static void hold_back_hang_ups(void) {
  sigset_t hang_up;
  sigemptyset(&hang_up);
  sigaddset(&hang_up, SIGHUP);
  sigprocmask(SIG_BLOCK, &hang_up, NULL);
}

static int run(const arguments *given) {
  if (!argument(given, "key") || given->operand_count == 0)
    return fail("give a key and a program, as in 'flipmark wrap -k my.key -- llama-server ...'");
  hold_back_hang_ups();
  char *program = given->operands[0];
  bool launches = argument(given, "launcher");
  wrap_settings settings = {.options = FLIPMARK_SAMPLER_DEFAULTS, .metrics_socket = -1};
  flipmark_key *key = NULL;
  bool ready = read_key(given, &settings, &key) && read_choices(given, &settings) &&
               preload_library() && (launches || loads_llama_itself(program)) &&
               try_log(argument(given, "log"), &settings) &&
               open_metrics(argument(given, "metrics"), &settings);
  wrap_control *control = ready ? control_create(&settings, key) : NULL;
  if (ready && !control) fail("cannot share the key with %s: %s", program, strerror(errno));
  flipmark_key_free(key);
  if (!control) return EXIT_ERROR;
  if (launches) return launcher_run(control, given->operands);
  /* The program keeps this process, so signals and the exit status are its own. */
  execvp(program, given->operands);
  return fail("cannot run %s: %s", program, strerror(errno));
}
#else
static int run(const arguments *given) {
  (void)given;
  return fail(
      "'wrap' needs Linux, and a flipmark that was built with llama.cpp; this one lacks it");
}
#endif

static const option_spec options[] = {
    {"key", 'k', "FILE", "the key to mark with", false},
    {"ensure", 0, "N", "spend quality to be detectable by token N, at any temperature", false},
    {"ensure-depth", 0, "NATS", "how far below the best token --ensure may go", false},
    {"payload", 0, "N", "the number to carry, for a key made with --variants", false},
    {"greedy", 0, "CHOICE", "'serve' (default) or 'refuse' what cannot be marked", false},
    {"log", 0, "FILE", "append a line of JSON for each response", false},
    {"metrics", 0, "[IP:]PORT", "serve /metrics for Prometheus (default IP: loopback)", false},
    {"launcher", 0, NULL, "PROGRAM writes no text itself, but starts llama-server", false},
    {"reasoning-end", 0, "TEXT", "the log judges what follows this (default: the model's)", false},
    {NULL, 0, NULL, NULL, false},
};

const command wrap_command = {
    .name = "wrap",
    .summary = "run llama-server or llama-cli with its text marked",
    .usage = "-k KEY [OPTIONS] -- PROGRAM [ARGUMENTS]",
    .description =
        "Runs a stock llama.cpp program, and marks all that it writes. Each response leaves one\n"
        "line on stderr that says whether its mark can be detected, with no text and no secret.\n"
        "A program that cannot be marked is refused before it starts.\n"
        "SIGHUP reads the key again.",
    .options = options,
    .examples = "flipmark wrap -k my.key -- llama-server -m model.gguf --port 8080\n"
                "flipmark wrap -k my.key --launcher -- sh -c 'exec llama-server -m model.gguf'\n"
                "flipmark wrap -k sites.key --payload 3 -- llama-cli -m model.gguf\n",
    .run = run,
};
