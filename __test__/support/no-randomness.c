// Preloaded into a process, this fails getrandom(2) while NO_RANDOMNESS is set. The uuid crate then panics.
#include <errno.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

ssize_t getrandom(void *buffer, size_t length, unsigned flags) {
  if (!getenv("NO_RANDOMNESS")) return syscall(SYS_getrandom, buffer, length, flags);
  errno = EIO;
  return -1;
}
