// Gives the files and folders that a simulation writes its dates.
//
// The dates of access and modification are really set. Linux lets nobody set the date that Foundation takes
// for the creation, so the device remembers that one, and `stat` shows it.
#include "internal.h"

#ifdef REACHES_LIBRARIES
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static us_file_id id_of(const struct stat *status) { return (us_file_id){status->st_dev, status->st_ino}; }

static bool is_on_device(const struct stat *status) { return us_device.get_creation_date(id_of(status), &(us_time){0}); }

/// What to set in place of a date: the simulation's, if the system has just put the real one there.
static struct timespec replacement_for(struct timespec date) {
  if (labs(date.tv_sec - us_real_time(true) / 1000000000) > 1) return (struct timespec){0, UTIME_OMIT};
  us_time now = us_swift.now(true);
  return (struct timespec){now.seconds, now.nanoseconds};
}

static void stamp_path(const char *path, const struct stat *status) {
  struct timespec dates[2] = {replacement_for(status->st_atim), replacement_for(status->st_mtim)};
  utimensat(AT_FDCWD, path, dates, AT_SYMLINK_NOFOLLOW);
}

/// An entry has come or gone. A folder that was not made inside, such as /tmp, is left as it is.
static void stamp_folder_of(const char *path) {
  char folder[PATH_MAX] = ".";
  size_t length = strlen(path);
  while (length > 1 && path[length - 1] == '/') length--;
  while (length > 0 && path[length - 1] != '/') length--;
  if (length >= sizeof folder) return;
  if (length) memcpy(folder, path, length), folder[length] = 0;
  struct stat status;
  if (!OUTSIDE(stat(folder, &status)) && is_on_device(&status)) stamp_path(folder, &status);
}

static void stamp_open_file(int file) {
  struct stat status;
  if (OUTSIDE(fstat(file, &status)) || !S_ISREG(status.st_mode)) return;
  struct timespec dates[2] = {replacement_for(status.st_atim), replacement_for(status.st_mtim)};
  if ((fcntl(file, F_GETFL) & O_ACCMODE) == O_RDONLY) {
    dates[1].tv_nsec = UTIME_OMIT;
    if (dates[0].tv_nsec != UTIME_OMIT && is_on_device(&status)) futimens(file, dates);
    return;
  }
  futimens(file, dates);
  if (!us_device.did_write(id_of(&status))) return;
  char link[32], path[PATH_MAX] = "";
  snprintf(link, sizeof link, "/proc/self/fd/%d", file);
  if (readlink(link, path, sizeof path - 1) > 0) stamp_folder_of(path);
}

void us_stamp(int file) {
  int error = errno;
  if (file > STDERR_FILENO && us_context()) stamp_open_file(file);
  errno = error;
}

int fclose(FILE *stream) {
  if (us_context() && !fflush(stream)) us_stamp(fileno(stream));
  return SYSTEM(fclose)(stream);
}

// Databases write in this way, and keep their files open.
ssize_t pwrite(int file, const void *bytes, size_t count, off_t offset) {
  ssize_t written = SYSTEM(pwrite)(file, bytes, count, offset);
  return us_stamp(file), written;
}

ssize_t pwrite64(int file, const void *bytes, size_t count, off64_t offset) { return pwrite(file, bytes, count, offset); }

// MARK: Entries of folders

static int did_make(const char *path, int result) {
  struct stat status;
  if (result || !us_context() || OUTSIDE(lstat(path, &status))) return result;
  // A hard link is a new name for a file that keeps its dates.
  if (!S_ISREG(status.st_mode)) us_device.did_write(id_of(&status)), stamp_path(path, &status);
  return stamp_folder_of(path), 0;
}

int mkdir(const char *path, mode_t mode) { return did_make(path, SYSTEM(mkdir)(path, mode)); }
int symlink(const char *target, const char *path) { return did_make(path, SYSTEM(symlink)(target, path)); }
int link(const char *target, const char *path) { return did_make(path, SYSTEM(link)(target, path)); }

/// Makes a call that removes what is at a path. The system may then give its number to a new file.
static int removing(const char *path, int (^call)(void)) {
  if (!us_context()) return call();
  struct stat status;
  bool is_last_name = !OUTSIDE(lstat(path, &status)) && (S_ISDIR(status.st_mode) || status.st_nlink == 1);
  if (call()) return -1;
  if (is_last_name) us_device.did_remove(id_of(&status));
  return stamp_folder_of(path), 0;
}

int unlink(const char *path) { return removing(path, ^{ return SYSTEM(unlink)(path); }); }
int rmdir(const char *path) { return removing(path, ^{ return SYSTEM(rmdir)(path); }); }
int remove(const char *path) { return removing(path, ^{ return SYSTEM(remove)(path); }); }

int rename(const char *old, const char *new) {
  int result = removing(new, ^{ return SYSTEM(rename)(old, new); });
  if (!result && us_context()) stamp_folder_of(old);
  return result;
}

// MARK: Reading

// An older C library has these only as inline functions.
#if __GLIBC__ == 2 && __GLIBC_MINOR__ >= 33
static int did_read(struct stat *status, int result) {
  us_time created;
  if (result || !(S_ISREG(status->st_mode) || S_ISDIR(status->st_mode) || S_ISLNK(status->st_mode))) return result;
  if (!us_context() || !us_device.get_creation_date(id_of(status), &created)) return 0;
  status->st_ctim = (struct timespec){created.seconds, created.nanoseconds};
  // Nothing that is replaced here sees a folder being listed.
  if (!S_ISREG(status->st_mode)) status->st_atim = status->st_mtim;
  return 0;
}

int stat(const char *restrict path, struct stat *restrict status) { return did_read(status, SYSTEM(stat)(path, status)); }
int lstat(const char *restrict path, struct stat *restrict status) { return did_read(status, SYSTEM(lstat)(path, status)); }
int fstat(int file, struct stat *status) { return did_read(status, SYSTEM(fstat)(file, status)); }
#endif
#endif
