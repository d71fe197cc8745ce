// Preloaded into a process, this gives it the disk that EMULATED_DISK names. conditions.mjs describes each.
#define _GNU_SOURCE
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static int flushes_slowly, counts_in_ticks;

__attribute__((constructor)) static void choose(void) {
  const char *disk = getenv("EMULATED_DISK");
  flushes_slowly = disk && strcmp(disk, "flushes-slowly") == 0;
  counts_in_ticks = disk && strcmp(disk, "counts-in-ticks") == 0;
}

static int flush(long call, int descriptor) {
  if (flushes_slowly) usleep(10000);
  return syscall(call, descriptor);
}

int fsync(int descriptor) { return flush(SYS_fsync, descriptor); }

int fdatasync(int descriptor) { return flush(SYS_fdatasync, descriptor); }

// A tick of Windows lasts 15.6 ms. One of Linux before 6.13 is shorter, and APFS has none.
static void round_down(struct statx_timestamp *time) {
  time->tv_nsec = time->tv_nsec / 15625000 * 15625000 + 100;
}

// Only the times that the kernel takes from its clock are coarse. One that a program sets is kept exactly.
int statx(int folder, const char *path, int flags, unsigned mask, struct statx *found) {
  int result = syscall(SYS_statx, folder, path, flags, mask, found);
  if (result == 0 && counts_in_ticks) {
    if (memcmp(&found->stx_mtime, &found->stx_ctime, sizeof found->stx_mtime) == 0) round_down(&found->stx_mtime);
    round_down(&found->stx_ctime);
  }
  return result;
}
