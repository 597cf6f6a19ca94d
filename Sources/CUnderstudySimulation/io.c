// Replaces the calls that wait for real I/O or a child process, or that write a file.
#include "internal.h"

#ifdef REACHES_LIBRARIES
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static void do_real_work(const char *name, void (^call)(void)) {
  // Dispatch's threads block the signal that `us_interrupt` sends.
  us_swift.do_real_work(name, ^{
    sigset_t interruption, before;
    sigemptyset(&interruption), sigaddset(&interruption, SIGURG);
    pthread_sigmask(SIG_UNBLOCK, &interruption, &before);
    call();
    pthread_sigmask(SIG_SETMASK, &before, NULL);
  });
}

/// Makes a call that may wait. If it `would_wait`, the other jobs run meanwhile.
#define WAITING(would_wait, name, ...)                                  \
  ({                                                                    \
    __block __typeof__(name(__VA_ARGS__)) result;                       \
    __block int error;                                                  \
    void (^call)(void) = ^{ result = SYSTEM(name)(__VA_ARGS__), error = errno; }; \
    NOTE_CALLER();                                                      \
    bool hands_on = HAS_TURN && !us_own.own_locks && (would_wait) && !us_dismiss_guest(); \
    hands_on ? do_real_work(#name "()", call) : call();        \
    errno = error;                                                      \
    result;                                                             \
  })

static bool is_blocking(int file) { return !(fcntl(file, F_GETFL) & O_NONBLOCK); }

static bool has_nothing(int file) {
  return SYSTEM(poll)(&(struct pollfd){file, POLLIN}, 1, 0) == 0 && is_blocking(file);
}

// A pipe that is ready takes this much at once. Where the test's own output goes is not its concern.
static bool has_no_room(int file, size_t count) {
  struct stat status;
  if (file <= STDERR_FILENO || fstat(file, &status) || S_ISREG(status.st_mode) || !is_blocking(file)) return false;
  return count > 4096 || SYSTEM(poll)(&(struct pollfd){file, POLLOUT}, 1, 0) == 0;
}

// MARK: Files

/// Gives a file the simulation's date, if the system has just given it the real one.
static void stamp(int file) {
  struct stat status;
  int error = errno;
  if (file > STDERR_FILENO && us_member() && !fstat(file, &status) && S_ISREG(status.st_mode) &&
      (fcntl(file, F_GETFL) & O_ACCMODE) != O_RDONLY && labs(status.st_mtime - us_real_time(true) / 1000000000) <= 1) {
    struct timespec times[2];
    clock_gettime(CLOCK_REALTIME, &times[0]);
    times[1] = times[0];
    futimens(file, times);
  }
  errno = error;
}

ssize_t write(int file, const void *bytes, size_t count) {
  if (!us_is_in_use) return SYSTEM(write)(file, bytes, count);
  ssize_t written = WAITING(has_no_room(file, count), write, file, bytes, count);
  return stamp(file), written;
}

int close(int file) { return stamp(file), SYSTEM(close)(file); }

int fclose(FILE *stream) {
  if (us_member() && !fflush(stream)) stamp(fileno(stream));
  return SYSTEM(fclose)(stream);
}

ssize_t read(int file, void *bytes, size_t count) {
  if (!us_this.carrier) return SYSTEM(read)(file, bytes, count);
  return WAITING(has_nothing(file), read, file, bytes, count);
}

// MARK: Sockets

ssize_t recv(int file, void *bytes, size_t count, int flags) {
  return WAITING(!(flags & MSG_DONTWAIT) && has_nothing(file), recv, file, bytes, count, flags);
}

ssize_t recvfrom(int file, void *bytes, size_t count, int flags, __SOCKADDR_ARG sender, socklen_t *length) {
  return WAITING(!(flags & MSG_DONTWAIT) && has_nothing(file), recvfrom, file, bytes, count, flags, sender, length);
}

ssize_t recvmsg(int file, struct msghdr *message, int flags) {
  return WAITING(!(flags & MSG_DONTWAIT) && has_nothing(file), recvmsg, file, message, flags);
}

ssize_t send(int file, const void *bytes, size_t count, int flags) {
  return WAITING(!(flags & MSG_DONTWAIT) && has_no_room(file, count), send, file, bytes, count, flags);
}

int accept(int file, __SOCKADDR_ARG sender, socklen_t *length) {
  return WAITING(has_nothing(file), accept, file, sender, length);
}

int poll(struct pollfd *files, nfds_t count, int timeout) { return WAITING(timeout, poll, files, count, timeout); }

int ppoll(struct pollfd *files, nfds_t count, const struct timespec *timeout, const sigset_t *signals) {
  return WAITING(!timeout || timeout->tv_sec || timeout->tv_nsec, ppoll, files, count, timeout, signals);
}

int select(int count, fd_set *reading, fd_set *writing, fd_set *failing, struct timeval *timeout) {
  return WAITING(!timeout || timeout->tv_sec || timeout->tv_usec, select, count, reading, writing, failing, timeout);
}

int epoll_wait(int file, struct epoll_event *events, int count, int timeout) {
  return WAITING(timeout, epoll_wait, file, events, count, timeout);
}

// MARK: Child processes. The key of one is its ID.

#define SPAWN(name)                                                                                   \
  int name(pid_t *id, const char *path, const posix_spawn_file_actions_t *actions,                    \
           const posix_spawnattr_t *attributes, char *const arguments[], char *const environment[]) { \
    pid_t child;                                                                                      \
    int error = SYSTEM(name)(&child, path, actions, attributes, arguments, environment);              \
    if (!error && id) *id = child;                                                                    \
    NOTE_CALLER();                                                                                    \
    if (!error && us_member()) us_swift.did_spawn((void *)(intptr_t)child, path);                     \
    return error;                                                                                     \
  }
SPAWN(posix_spawn)
SPAWN(posix_spawnp)

pid_t waitpid(pid_t id, int *status, int options) {
  pid_t ended = WAITING(!(options & WNOHANG), waitpid, id, status, options);
  int error = errno;
  // Foundation's own thread goes on to call the termination handler, which belongs in the simulation.
  bool is_ours = ended > 0 && us_is_watched((void *)(intptr_t)ended);
  void *invitation = is_ours ? us_swift.did_reap((void *)(intptr_t)ended, us_own.is_plain && !us_this.carrier) : NULL;
  if (invitation) us_swift.join(invitation);
  errno = error;
  return ended;
}
#endif
