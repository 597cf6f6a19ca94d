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
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <unistd.h>

static ssize_t counted(ssize_t result) {
  if (result > 0 && HAS_TURN) transfers++;
  return result;
}

/// How many jobs wait for a pipe. Some may be left over from a simulation that has ended.
static _Atomic int pipe_waits;

/// Waits for descriptors: in the caller's simulation, or else in such a way that the caller can join one.
///
/// A thread that has joined stays until that simulation ends, since its timers and sockets are then inside.
static us_wait_end wait_until(const char *name, struct pollfd *files, nfds_t count, int64_t timeout, bool is_event_loop,
                              us_wait_end (^wait_externally)(void)) {
  while (true) {
    const void *pipe = HAS_TURN && !is_event_loop ? us_key_of_pipe(files->fd) : NULL;
    pipe_waits += !!pipe;
    us_wait_end end = us_wait_for_descriptors(name, pipe, files, count, timeout, wait_externally);
    pipe_waits -= !!pipe;
    if (end != US_JOINED) return end;
    if (is_event_loop && us_own.started_by && us_this.is_external) {
      // A static's event loop serves real tests too, and their timers must not see virtual time.
      us_swift.cannot_remake(us_own.started_by), us_own.keeps_real_time = true;
      return US_READY;
    }
    us_adopt_timer_file();
  }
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

static bool would_block(int file, short events, int flags) {
  return !(flags & (MSG_DONTWAIT | MSG_OOB | MSG_ERRQUEUE)) && !SYSTEM(poll)(&(struct pollfd){file, events}, 1, 0) &&
         !(fcntl(file, F_GETFL) & O_NONBLOCK);
}

/// Returns false, with `errno` set, if the socket's own timeout has passed or the wait has failed.
static bool await_file(const char *name, int file, short events, int flags) {
  if (!would_block(file, events, flags)) return true;
  us_wait_end end = wait_until(name, &(struct pollfd){file, events}, 1, timeout_of(file, events), false, ^{
    return events == POLLIN && !us_peek(file) ? US_FAILED : US_LEFT_TO_SYSTEM;
  });
  if (end == US_NOT_READY) errno = EAGAIN;
  return end != US_NOT_READY && end != US_FAILED;
}

static void close_copy(void *copy) {
  int error = errno;
  us_will_close(*(int *)copy), SYSTEM(close)(*(int *)copy);
  errno = error;
}

static ssize_t read_when_ready(const char *name, int file, int flags, us_reading kind, ssize_t (^call)(int file)) {
  ssize_t (^read_from)(int) = ^ssize_t(int from) { return await_file(name, from, POLLIN, flags) ? counted(CHANGING(from, call(from))) : -1; };
  if (HAS_TURN) return read_from(file);
  // The system's own call keeps its file while it waits, even if another thread closes the descriptor.
  int copy = would_block(file, POLLIN, flags) && us_can_peek(file, kind) ? fcntl(file, F_DUPFD_CLOEXEC, STDERR_FILENO + 1) : -1;
  if (copy < 0) return call(file);
  ssize_t result;
  pthread_cleanup_push(close_copy, &copy);
  result = read_from(copy);
  pthread_cleanup_pop(true);
  return result;
}

#define WHEN_READY(kind, flags, name, file, ...)                                                                            \
  (CAN_WAIT || us_may_join()                                                                                                \
       ? (NOTE_CALLER(), read_when_ready(#name "()", file, flags, kind, ^ssize_t(int from) { return SYSTEM(name)(from, __VA_ARGS__); })) \
       : SYSTEM(name)(file, __VA_ARGS__))

// MARK: Reading

static bool is_random_device(int file) {
  struct stat status;
  return !fstat(file, &status) && S_ISCHR(status.st_mode) && (status.st_rdev == makedev(1, 8) || status.st_rdev == makedev(1, 9));
}

ssize_t read(int file, void *bytes, size_t count) {
  if (HAS_TURN && is_random_device(file) && us_swift.fill_random(bytes, count)) return count;
  return WHEN_READY(US_READS, count ? 0 : MSG_DONTWAIT, read, file, bytes, count);
}

int eventfd_read(int file, eventfd_t *value) {
  return us_is_app(CALLER) ? (read(file, value, sizeof *value) < 0 ? -1 : 0) : SYSTEM(eventfd_read)(file, value);
}

ssize_t readv(int file, const struct iovec *parts, int count) { return WHEN_READY(US_READS, 0, readv, file, parts, count); }

ssize_t recv(int file, void *bytes, size_t count, int flags) {
  bool waits_for_all = (flags & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL && us_socket_option(file, SO_TYPE) == SOCK_STREAM;
  if (!waits_for_all || !(CAN_WAIT || (us_may_join() && us_can_peek(file, US_RECEIVES)))) {
    return WHEN_READY(US_RECEIVES, flags, recv, file, bytes, count, flags);
  }
  size_t done = 0;
  ssize_t part = 0;
  while (done < count && (part = recv(file, (char *)bytes + done, count - done, flags & ~MSG_WAITALL)) > 0) done += part;
  return done ? (ssize_t)done : part;
}

ssize_t recvfrom(int file, void *bytes, size_t count, int flags, __SOCKADDR_ARG sender, socklen_t *length) {
  return WHEN_READY(US_RECEIVES, flags, recvfrom, file, bytes, count, flags, sender, length);
}

ssize_t recvmsg(int file, struct msghdr *message, int flags) { return WHEN_READY(US_RECEIVES, flags, recvmsg, file, message, flags); }

int accept4(int file, __SOCKADDR_ARG sender, socklen_t *length, int flags) {
  int accepted = WHEN_READY(US_ACCEPTS, 0, accept4, file, sender, length, flags);
  if (accepted >= 0 && us_context()) us_swift.will_bind(accepted);
  return accepted;
}

int accept(int file, __SOCKADDR_ARG sender, socklen_t *length) { return accept4(file, sender, length, 0); }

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
    ssize_t part = CHANGING(file, is_socket ? SYSTEM(send)(file, bytes + done, count - done, flags | (HAS_TURN ? MSG_DONTWAIT : 0))
                                            : SYSTEM(write)(file, bytes + done, MIN(count - done, PIPE_BUF)));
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
  NOTE_CALLER();
  if (!us_may_send(file)) return -1;
  mode_t type;
  if (may_fill_up(file, &type)) return write_in_parts("write()", file, bytes, count, 0, pipe, S_ISSOCK(type));
  ssize_t written = did_change_pipe(pipe, CHANGING(file, SYSTEM(write)(file, bytes, count)));
  if (file > STDERR_FILENO) counted(written);
  return us_stamp(file), written;
}

int eventfd_write(int file, eventfd_t value) {
  return us_is_app(CALLER) ? (write(file, &value, sizeof value) < 0 ? -1 : 0) : SYSTEM(eventfd_write)(file, value);
}

ssize_t send(int file, const void *bytes, size_t count, int flags) {
  // Foundation wakes a thread of its own through a socket on the loopback.
  if (us_is_foundation(CALLER)) return SYSTEM(send)(file, bytes, count, flags);
  NOTE_CALLER();
  if (!us_may_send(file)) return -1;
  mode_t type;
  if (flags & MSG_DONTWAIT || !may_fill_up(file, &type)) return counted(CHANGING(file, SYSTEM(send)(file, bytes, count, flags)));
  return write_in_parts("send()", file, bytes, count, flags, NULL, true);
}

long us_send_message(int file, const struct msghdr *message, int flags) {
  if (!await_file("sendmsg()", file, POLLOUT, flags)) return -1;
  ssize_t sent = counted(CHANGING(file, SYSTEM(sendmsg)(file, message, flags | (HAS_TURN ? MSG_DONTWAIT : 0))));
  mode_t type;
  if (sent < 0 || flags & MSG_DONTWAIT || !may_fill_up(file, &type)) return sent;
  // A blocking call also sends what did not fit at once.
  for (size_t index = 0, end = 0; index < message->msg_iovlen; index++) {
    struct iovec part = message->msg_iov[index];
    ssize_t left = (end += part.iov_len) - sent;
    ssize_t more = left > 0 ? send(file, (char *)part.iov_base + part.iov_len - left, left, flags) : 0;
    sent += MAX(more, 0);
    if (more < left) break;
  }
  return sent;
}

ssize_t writev(int file, const struct iovec *parts, int count) {
  NOTE_CALLER();
  if (!us_may_send(file)) return -1;
  mode_t type;
  if (!may_fill_up(file, &type)) return counted(CHANGING(file, SYSTEM(writev)(file, parts, count)));
  size_t size = 0;
  for (int index = 0; index < count; index++) size += parts[index].iov_len;
  char *joined = malloc(size), *end = joined;
  for (int index = 0; index < count; index++) end = mempcpy(end, parts[index].iov_base, parts[index].iov_len);
  ssize_t written = write(file, joined, size);
  return free(joined), written;
}

/// A child that another test is starting must not put off the end of a pipe, while virtual time runs on.
static int close_for_good(int file) {
  int result = SYSTEM(close)(file);
  if (!result && HAS_TURN) us_await_spawns();
  return result;
}

int close(int file) {
  us_stamp(file), us_will_close(file);
  if (us_is_in_use && us_is_watched(us_key_of_file(file))) us_swift.did_close(file);
  const void *pipe = pipe_waits ? awaited_pipe(file) : NULL;
  return did_change_pipe(pipe, CHANGING(file, close_for_good(file)));
}

int shutdown(int file, int how) { return CHANGING(file, SYSTEM(shutdown)(file, how)); }

// MARK: Waiting for several

static int64_t from_milliseconds(int timeout) { return timeout < 0 ? -1 : timeout * (int64_t)1000000; }
static int64_t from_parts(int64_t seconds, int64_t nanoseconds) { return seconds > 9000000000 ? -1 : seconds * 1000000000 + nanoseconds; }

/// A real run loop also waits for several. It never joins, because a simulation has run loops of its own.
#define MAY_WAIT_HERE (CAN_WAIT || (us_may_join() && us_is_app(CALLER)))

static us_wait_end wait_for_several(const char *name, struct pollfd *files, nfds_t count, int64_t timeout, const sigset_t *signals) {
  return wait_until(name, files, count, timeout, true, ^{
    struct timespec time = {timeout / 1000000000, timeout % 1000000000};
    int ready = SYSTEM(ppoll)(files, count, timeout < 0 ? NULL : &time, signals);
    return ready < 0 ? US_FAILED : ready ? US_LEFT_TO_SYSTEM : US_NOT_READY;
  });
}

/// Waits, and then makes `call`, in which `is_over` says that the system's function must only look.
#define AFTER_WAITING(name, files, count, timeout, signals, call)                                                 \
  ({                                                                                                              \
    NOTE_CALLER();                                                                                                \
    us_wait_end end = MAY_WAIT_HERE ? wait_for_several(name, files, count, timeout, signals) : US_LEFT_TO_SYSTEM; \
    bool is_over = end != US_LEFT_TO_SYSTEM;                                                                      \
    end == US_FAILED ? -1 : call;                                                                                 \
  })

int poll(struct pollfd *files, nfds_t count, int timeout) {
  return AFTER_WAITING("poll()", files, count, from_milliseconds(timeout), NULL, SYSTEM(poll)(files, count, is_over ? 0 : timeout));
}

int ppoll(struct pollfd *files, nfds_t count, const struct timespec *timeout, const sigset_t *signals) {
  return AFTER_WAITING("ppoll()", files, count, timeout ? from_parts(timeout->tv_sec, timeout->tv_nsec) : -1, signals,
                       SYSTEM(ppoll)(files, count, is_over ? &(struct timespec){0} : timeout, signals));
}

int select(int limit, fd_set *reading, fd_set *writing, fd_set *failing, struct timeval *timeout) {
  if (!MAY_WAIT_HERE || limit > FD_SETSIZE) return SYSTEM(select)(limit, reading, writing, failing, timeout);
  struct pollfd files[FD_SETSIZE];
  nfds_t count = 0;
  for (int file = 0; file < limit; file++) {
    short events = (reading && FD_ISSET(file, reading) ? POLLIN : 0) | (writing && FD_ISSET(file, writing) ? POLLOUT : 0) |
                   (failing && FD_ISSET(file, failing) ? POLLPRI : 0);
    if (events) files[count++] = (struct pollfd){file, events};
  }
  int64_t delay = timeout ? from_parts(timeout->tv_sec, timeout->tv_usec * 1000) : -1;
  bool is_virtual = HAS_VIRTUAL_TIME;
  int64_t start = is_virtual ? us_virtual_time(false) : us_real_time(false);
  int result = AFTER_WAITING("select()", files, count, delay, NULL,
                             SYSTEM(select)(limit, reading, writing, failing, is_over ? &(struct timeval){0} : timeout));
  if (delay > 0 && (!is_virtual || HAS_VIRTUAL_TIME)) {
    // Linux leaves the time that is left in its argument.
    int64_t left = MAX(delay - ((is_virtual ? us_virtual_time(false) : us_real_time(false)) - start), 0) / 1000;
    *timeout = (struct timeval){left / 1000000, left % 1000000};
  }
  return result;
}

int epoll_wait(int file, struct epoll_event *events, int count, int timeout) {
  struct pollfd set = {file, POLLIN};
  if (file < 0 || count <= 0) timeout = 0;
  return AFTER_WAITING("epoll_wait()", &set, 1, from_milliseconds(timeout), NULL,
                       SYSTEM(epoll_wait)(file, events, count, is_over ? 0 : timeout));
}

int epoll_pwait(int file, struct epoll_event *events, int count, int timeout, const sigset_t *signals) {
  struct pollfd set = {file, POLLIN};
  if (file < 0 || count <= 0) timeout = 0;
  return AFTER_WAITING("epoll_pwait()", &set, 1, from_milliseconds(timeout), signals,
                       SYSTEM(epoll_pwait)(file, events, count, is_over ? 0 : timeout, signals));
}

int epoll_ctl(int file, int operation, int member, struct epoll_event *event) {
  return CHANGING(file, SYSTEM(epoll_ctl)(file, operation, member, event));
}

// MARK: File locks

int flock(int file, int operation) {
  NOTE_CALLER();
  // Taking a lock that the descriptor already has succeeds at once.
  if (CAN_WAIT && !(operation & (LOCK_NB | LOCK_UN))) {
    us_swift.poll("flock()", NULL, -1, ^bool { return !SYSTEM(flock)(file, operation | LOCK_NB) || errno != EWOULDBLOCK; });
  }
  return SYSTEM(flock)(file, operation);
}
#endif
