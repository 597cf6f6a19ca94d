// Waits for input without consuming it, for a thread that a simulation may wake: see descriptor_waits.c.
//
// Most such threads never meet a simulation. So the wait is a call that ends exactly as the read would,
// with the same errors, timeouts and restarts after a signal. `poll` differs in all three.
#include "internal.h"

#include <sys/socket.h>

int us_socket_option(int file, int option) {
  int value = 0, error = errno;
  getsockopt(file, SOL_SOCKET, option, &value, &(socklen_t){sizeof value});
  return errno = error, value;
}

#ifdef REACHES_LIBRARIES
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

/// `tee` copies from one pipe to another, and leaves the first as it is.
static int scratch[2] = {-1, -1};

static void make_scratch(void) {
  if (!pipe2(scratch, O_CLOEXEC)) fcntl(scratch[0], F_SETFL, O_NONBLOCK);
}

static mode_t type_of(int file) {
  struct stat status;
  return fstat(file, &status) ? S_IFREG : status.st_mode & S_IFMT;
}

bool us_can_peek(int file, us_reading kind) {
  mode_t type = type_of(file);
  // An event or a timer has no type.
  if (type != S_IFSOCK) return kind == US_READS && (type == S_IFIFO || !type);
  return us_socket_option(file, SO_DOMAIN) == AF_UNIX && us_socket_option(file, SO_ACCEPTCONN) == (kind == US_ACCEPTS);
}

bool us_peek(int file) {
  char byte;
  mode_t type = type_of(file);
  if (type == S_IFSOCK && !us_socket_option(file, SO_ACCEPTCONN)) return SYSTEM(recv)(file, &byte, 1, MSG_PEEK) >= 0;
  if (type == S_IFIFO) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_scratch);
    ssize_t copied = tee(file, scratch[1], 1, 0);
    if (copied > 0) SYSTEM(read)(scratch[0], &byte, 1);
    return copied >= 0 || errno != EINTR;
  }
  // Nothing else can be peeked at. A listener's own timeout is left to `accept`.
  struct timeval timeout = {0};
  getsockopt(file, SOL_SOCKET, SO_RCVTIMEO, &timeout, &(socklen_t){sizeof timeout});
  if (!timeout.tv_sec && !timeout.tv_usec) SYSTEM(poll)(&(struct pollfd){file, POLLIN}, 1, -1);
  return true;
}
#endif
