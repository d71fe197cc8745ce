// Preloaded into a process, this gives its files the behaviour of the volume that EMULATED_VOLUME names.
// volumes.mjs describes each.
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

static int is_volume(const char *name) {
  const char *chosen = getenv("EMULATED_VOLUME");
  return chosen && strcmp(chosen, name) == 0;
}

static int fail(int code) {
  errno = code;
  return -1;
}

int flock(int descriptor, int operation) {
  if (is_volume("grants-every-lock")) return 0;
  if (is_volume("no-locks")) return fail(ENOLCK);
  if (is_volume("locks-follow-access")) {
    int access = fcntl(descriptor, F_GETFL) & O_ACCMODE;
    if ((operation & LOCK_EX) && access == O_RDONLY) return fail(EBADF);
    if ((operation & LOCK_SH) && access == O_WRONLY) return fail(EBADF);
  }
  return syscall(SYS_flock, descriptor, operation);
}

// Only this process's descriptors are seen, and the path must be absolute.
static int has_open_file(const char *folder) {
  DIR *descriptors = opendir("/proc/self/fd");
  if (!descriptors) return 0;
  int found = 0;
  ssize_t prefix = strlen(folder);
  for (struct dirent *entry; !found && (entry = readdir(descriptors));) {
    char target[PATH_MAX];
    ssize_t length = readlinkat(dirfd(descriptors), entry->d_name, target, sizeof target);
    found = length > prefix && target[prefix] == '/' && memcmp(target, folder, prefix) == 0;
  }
  closedir(descriptors);
  return found;
}

int rename(const char *from, const char *to) {
  if (is_volume("pins-open-folders") && has_open_file(from)) return fail(EACCES);
  return syscall(SYS_renameat2, AT_FDCWD, from, AT_FDCWD, to, 0);
}
