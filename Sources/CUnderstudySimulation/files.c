// Gives the files that a simulation writes its date.
#include "internal.h"

#ifdef REACHES_LIBRARIES
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

void us_stamp(int file) {
  struct stat status;
  int error = errno;
  if (file > STDERR_FILENO && us_context() && !fstat(file, &status) && S_ISREG(status.st_mode) &&
      (fcntl(file, F_GETFL) & O_ACCMODE) != O_RDONLY && labs(status.st_mtime - us_real_time(true) / 1000000000) <= 1) {
    struct timespec times[2];
    clock_gettime(CLOCK_REALTIME, &times[0]);
    times[1] = times[0];
    futimens(file, times);
  }
  errno = error;
}

int fclose(FILE *stream) {
  if (us_context() && !fflush(stream)) us_stamp(fileno(stream));
  return SYSTEM(fclose)(stream);
}
#endif
