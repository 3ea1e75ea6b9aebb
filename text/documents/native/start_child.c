#include "../host.h"
#include "../programs.h"
#include "native/installed.h"

#define READER "flipmark-reader"

const char *host_start_child(int socket, pid_t *child) {
  char path[PATH_MAX];
  const char *program = installed_find(READER, path) ? path : READER;
  if (!spawn_program((const char *[]){program, NULL}, socket, false, child)) return NULL;
  return "it needs the program " READER ", which could not be started; install flipmark again, or "
         "put that program on the PATH";
}
