// Replaces the calls that wait for a file descriptor.
//
// Each first waits in the simulation until the descriptor is ready, and only then calls the system's
// function, which no longer blocks. So a pipe or a socket is waited for in virtual time.
#include "internal.h"

#include <poll.h>
#include <sys/ioctl.h>

size_t us_readiness(int file, bool for_writing) {
  struct pollfd state = {file, for_writing ? POLLOUT : POLLIN};
  if (SYSTEM(poll)(&state, 1, 0) <= 0 || state.revents & POLLNVAL) return 0;
  int count = 0;
  return !for_writing && !ioctl(file, FIONREAD, &count) && count > 0 ? count : 1;
}

static _Atomic uint64_t transfers;
uint64_t us_transfer_count(void) { return transfers; }

#ifdef REACHES_LIBRARIES
#include <fcntl.h>
#include <limits.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <unistd.h>

#define CAN_WAIT (HAS_TURN && !us_own.own_locks)

static bool is_ready(int file, short events) { return SYSTEM(poll)(&(struct pollfd){file, events}, 1, 0) != 0; }

static ssize_t counted(ssize_t result) {
  if (result > 0 && HAS_TURN) transfers++;
  return result;
}

/// How many jobs wait for a pipe. Some may be left over from a simulation that has ended.
static _Atomic int pipe_waits;

/// An external thread that would wait with no timeout leaves, and then really waits. But it stays for a
/// `pipe`, since nothing would bring it back when the simulation closes the other end.
static us_outcome wait_until(const char *name, int64_t timeout, const void *pipe, bool (^condition)(void)) {
  if (condition()) return US_DONE;
  if (timeout < 0 && !pipe) us_dismiss_external_thread();
  pipe_waits += !!pipe;
  us_outcome outcome = HAS_TURN ? us_swift.poll(name, pipe, timeout, condition) : US_LEFT;
  pipe_waits -= !!pipe;
  return outcome;
}

/// The key of a pipe for which something may be waiting, or null.
static const void *awaited_pipe(int file) {
  bool may_matter = CAN_WAIT || pipe_waits || us_has_listeners();
  return may_matter && file > STDERR_FILENO && !us_own.own_locks ? us_key_of_pipe(file) : NULL;
}

static ssize_t did_change_pipe(const void *pipe, ssize_t result) {
  int error = errno;
  if (pipe) us_wake(pipe, true);
  return errno = error, result;
}

/// The timeout that a socket has for receiving or sending.
static int64_t timeout_of(int file, short events) {
  struct timeval time = {0};
  getsockopt(file, SOL_SOCKET, events == POLLIN ? SO_RCVTIMEO : SO_SNDTIMEO, &time, &(socklen_t){sizeof time});
  return (time.tv_sec * 1000000 + time.tv_usec) * 1000 ?: -1;
}

/// Returns false, with `errno` set, if the socket's own timeout has passed.
static bool await_file(const char *name, int file, short events, int flags) {
  if (!CAN_WAIT || flags & MSG_DONTWAIT || is_ready(file, events) || fcntl(file, F_GETFL) & O_NONBLOCK) return true;
  if (wait_until(name, timeout_of(file, events), us_key_of_pipe(file), ^bool { return is_ready(file, events); }) != US_TIMED_OUT) return true;
  return errno = EAGAIN, false;
}

#define WHEN_READY(events, flags, name, file, ...) \
  (NOTE_CALLER(), await_file(#name "()", file, events, flags) ? counted(SYSTEM(name)(file, __VA_ARGS__)) : -1)

// MARK: Reading

static bool is_random_device(int file) {
  struct stat status;
  return !fstat(file, &status) && S_ISCHR(status.st_mode) && (status.st_rdev == makedev(1, 8) || status.st_rdev == makedev(1, 9));
}

ssize_t read(int file, void *bytes, size_t count) {
  if (HAS_TURN && is_random_device(file) && us_swift.fill_random(bytes, count)) return count;
  NOTE_CALLER();
  if (count && !await_file("read()", file, POLLIN, 0)) return -1;
  const void *pipe = !us_this.carrier && us_may_join() ? us_key_of_pipe(file) : NULL;
  if (!pipe || fcntl(file, F_GETFL) & O_NONBLOCK) return counted(SYSTEM(read)(file, bytes, count));
  __block ssize_t result;
  us_wait_externally(pipe, 0, ^{ result = SYSTEM(read)(file, bytes, count); }, NULL);
  return result;
}

ssize_t readv(int file, const struct iovec *parts, int count) { return WHEN_READY(POLLIN, 0, readv, file, parts, count); }

ssize_t recv(int file, void *bytes, size_t count, int flags) {
  if (!CAN_WAIT || (flags & (MSG_WAITALL | MSG_PEEK)) != MSG_WAITALL) return WHEN_READY(POLLIN, flags, recv, file, bytes, count, flags);
  size_t done = 0;
  ssize_t part = 0;
  while (done < count && (part = recv(file, (char *)bytes + done, count - done, flags & ~MSG_WAITALL)) > 0) done += part;
  return done ? (ssize_t)done : part;
}

ssize_t recvfrom(int file, void *bytes, size_t count, int flags, __SOCKADDR_ARG sender, socklen_t *length) {
  return WHEN_READY(POLLIN, flags, recvfrom, file, bytes, count, flags, sender, length);
}

ssize_t recvmsg(int file, struct msghdr *message, int flags) { return WHEN_READY(POLLIN, flags, recvmsg, file, message, flags); }

int accept(int file, __SOCKADDR_ARG sender, socklen_t *length) { return WHEN_READY(POLLIN, 0, accept, file, sender, length); }

int accept4(int file, __SOCKADDR_ARG sender, socklen_t *length, int flags) {
  return WHEN_READY(POLLIN, 0, accept4, file, sender, length, flags);
}

// MARK: Writing

/// Whether writing may block. The test's own output is not the simulation's concern.
static bool may_fill_up(int file, mode_t *type) {
  struct stat status;
  if (!CAN_WAIT || file <= STDERR_FILENO || fstat(file, &status)) return false;
  *type = status.st_mode;
  return (S_ISFIFO(*type) || S_ISSOCK(*type)) && !(fcntl(file, F_GETFL) & O_NONBLOCK);
}

/// Writes all of the bytes, as a blocking call does, in parts that do not block.
static ssize_t write_in_parts(const char *name, int file, const char *bytes, size_t count, int flags, const void *pipe,
                              bool is_socket) {
  size_t done = 0;
  do {
    if (!await_file(name, file, POLLOUT, 0)) break;
    // A pipe that is ready takes at least `PIPE_BUF` bytes.
    ssize_t part = is_socket ? SYSTEM(send)(file, bytes + done, count - done, flags | (HAS_TURN ? MSG_DONTWAIT : 0))
                             : SYSTEM(write)(file, bytes + done, count - done < PIPE_BUF ? count - done : PIPE_BUF);
    if (did_change_pipe(pipe, counted(part)) < 0 && errno != EAGAIN) break;
    if (part >= 0 && (done += part) == count) return count;
  } while (true);
  return done ? (ssize_t)done : -1;
}

ssize_t write(int file, const void *bytes, size_t count) {
  if (!us_is_in_use) return SYSTEM(write)(file, bytes, count);
  // Whatever reads the pipe is set off by this.
  const void *pipe = count ? awaited_pipe(file) : NULL;
  if (pipe) us_take_listeners(pipe);
  if (pipe && HAS_TURN) us_invite(pipe, false);
  NOTE_CALLER();
  mode_t type;
  if (may_fill_up(file, &type)) return write_in_parts("write()", file, bytes, count, 0, pipe, S_ISSOCK(type));
  ssize_t written = did_change_pipe(pipe, SYSTEM(write)(file, bytes, count));
  if (file > STDERR_FILENO) counted(written);
  return us_stamp(file), written;
}

ssize_t send(int file, const void *bytes, size_t count, int flags) {
  NOTE_CALLER();
  mode_t type;
  if (flags & MSG_DONTWAIT || !may_fill_up(file, &type)) return counted(SYSTEM(send)(file, bytes, count, flags));
  return write_in_parts("send()", file, bytes, count, flags, NULL, true);
}

ssize_t writev(int file, const struct iovec *parts, int count) {
  mode_t type;
  if (!may_fill_up(file, &type)) return counted(SYSTEM(writev)(file, parts, count));
  size_t size = 0;
  for (int index = 0; index < count; index++) size += parts[index].iov_len;
  char *joined = malloc(size), *end = joined;
  for (int index = 0; index < count; index++) end = mempcpy(end, parts[index].iov_base, parts[index].iov_len);
  ssize_t written = write(file, joined, size);
  return free(joined), written;
}

int close(int file) {
  us_stamp(file);
  if (us_is_in_use && us_is_watched(us_key_of_file(file))) us_swift.did_close(file);
  const void *pipe = pipe_waits ? awaited_pipe(file) : NULL;
  return did_change_pipe(pipe, SYSTEM(close)(file));
}

// MARK: Waiting for several

static int64_t from_milliseconds(int timeout) { return timeout < 0 ? -1 : timeout * (int64_t)1000000; }
static int64_t from_parts(int64_t seconds, int64_t nanoseconds) { return seconds > 9000000000 ? -1 : seconds * 1000000000 + nanoseconds; }

/// Returns whether the wait is over, so that the system's function must only look, with no timeout.
static bool has_waited(const char *name, int64_t timeout, bool (^condition)(void)) {
  return CAN_WAIT && wait_until(name, timeout, NULL, condition) != US_LEFT;
}

int poll(struct pollfd *files, nfds_t count, int timeout) {
  NOTE_CALLER();
  bool is_over = has_waited("poll()", from_milliseconds(timeout), ^bool { return SYSTEM(poll)(files, count, 0); });
  return SYSTEM(poll)(files, count, is_over ? 0 : timeout);
}

int ppoll(struct pollfd *files, nfds_t count, const struct timespec *timeout, const sigset_t *signals) {
  NOTE_CALLER();
  int64_t delay = timeout ? from_parts(timeout->tv_sec, timeout->tv_nsec) : -1;
  bool is_over = has_waited("ppoll()", delay, ^bool { return SYSTEM(poll)(files, count, 0); });
  return SYSTEM(ppoll)(files, count, is_over ? &(struct timespec){0} : timeout, signals);
}

int select(int count, fd_set *reading, fd_set *writing, fd_set *failing, struct timeval *timeout) {
  NOTE_CALLER();
  if (!CAN_WAIT) return SYSTEM(select)(count, reading, writing, failing, timeout);
  int64_t delay = timeout ? from_parts(timeout->tv_sec, timeout->tv_usec * 1000) : -1, start = us_virtual_time(false);
  bool is_over = has_waited("select()", delay, ^bool {
    // The call overwrites its sets, so it looks at copies.
    fd_set none = {0}, sets[] = {*(reading ?: &none), *(writing ?: &none), *(failing ?: &none)};
    return SYSTEM(select)(count, &sets[0], &sets[1], &sets[2], &(struct timeval){0});
  });
  if (is_over && delay > 0) {
    // Linux leaves the time that is left in its argument.
    int64_t left = MAX(delay - (us_virtual_time(false) - start), 0) / 1000;
    *timeout = (struct timeval){left / 1000000, left % 1000000};
  }
  return SYSTEM(select)(count, reading, writing, failing, is_over ? &(struct timeval){0} : timeout);
}

int epoll_wait(int file, struct epoll_event *events, int count, int timeout) {
  NOTE_CALLER();
  bool is_over = has_waited("epoll_wait()", from_milliseconds(timeout), ^bool { return is_ready(file, POLLIN); });
  return SYSTEM(epoll_wait)(file, events, count, is_over ? 0 : timeout);
}

int epoll_pwait(int file, struct epoll_event *events, int count, int timeout, const sigset_t *signals) {
  NOTE_CALLER();
  bool is_over = has_waited("epoll_pwait()", from_milliseconds(timeout), ^bool { return is_ready(file, POLLIN); });
  return SYSTEM(epoll_pwait)(file, events, count, is_over ? 0 : timeout, signals);
}

// MARK: File locks

int flock(int file, int operation) {
  NOTE_CALLER();
  // Taking a lock that the descriptor already has succeeds at once.
  if (!(operation & (LOCK_NB | LOCK_UN))) {
    has_waited("flock()", -1, ^bool { return !SYSTEM(flock)(file, operation | LOCK_NB) || errno != EWOULDBLOCK; });
  }
  return SYSTEM(flock)(file, operation);
}
#endif
