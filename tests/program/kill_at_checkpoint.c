// A library to preload. It kills the process once it has written as many checkpoints as KILL_AT_CHECKPOINT says.

#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int rename(const char* from, const char* to) {
  static atomic_long written;
  const int result = renameat(AT_FDCWD, from, AT_FDCWD, to);
  const char* name = strrchr(to, '/');
  if (name != NULL && strcmp(name, "/checkpoint") == 0 && ++written == atol(getenv("KILL_AT_CHECKPOINT"))) {
    raise(SIGKILL);
  }
  return result;
}
