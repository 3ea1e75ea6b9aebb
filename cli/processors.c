#define _GNU_SOURCE
#include "processors.h"

#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static unsigned processors_online(void) {
  long count = sysconf(_SC_NPROCESSORS_ONLN);
  return count < 1 ? 1 : (unsigned)count;
}

#ifdef __linux__
/* The first two numbers of a file. One that is missing is 0. */
static void read_numbers(const char *path, unsigned long numbers[2]) {
  char line[64] = "", *rest;
  FILE *file = fopen(path, "re");
  if (file && !fgets(line, sizeof line, file)) *line = '\0';
  if (file) fclose(file);
  numbers[0] = strtoul(line, &rest, 10);
  numbers[1] = strtoul(rest, NULL, 10);
}

static unsigned within_quota(unsigned count) {
  unsigned long time_and_period[2];
  read_numbers("/sys/fs/cgroup/cpu.max", time_and_period);
  if (!time_and_period[0] || !time_and_period[1]) return count;
  unsigned long quota = (time_and_period[0] - 1) / time_and_period[1] + 1;
  return quota < count ? (unsigned)quota : count;
}

unsigned processors_allowed(void) {
  cpu_set_t allowed;
  bool is_known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
  return within_quota(is_known ? (unsigned)CPU_COUNT(&allowed) : processors_online());
}

unsigned cores_allowed(void) {
  cpu_set_t allowed, cores;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
    return within_quota((processors_online() + 1) / 2);
  CPU_ZERO(&cores);
  for (unsigned i = 0; i < CPU_SETSIZE; i++) {
    if (!CPU_ISSET(i, &allowed)) continue;
    char path[80];
    unsigned long siblings[2];
    snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%u/topology/thread_siblings_list", i);
    read_numbers(path, siblings);
    /* A core goes by its first processor. Where the file is hidden, guess at pairs. */
    /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): the macro checks its bounds. */
    CPU_SET(access(path, R_OK) == 0 ? siblings[0] : i / 2, &cores);
  }
  return within_quota((unsigned)CPU_COUNT(&cores));
}
#else
unsigned processors_allowed(void) { return processors_online(); }
unsigned cores_allowed(void) { return (processors_online() + 1) / 2; }
#endif
