// Replaces the calls that start a child process, wait for one, or send a signal. A child's key is its ID.
#include "internal.h"

#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEY(id) ((void *)(intptr_t)(id))

/// Whether `waitid` with these arguments would block. This leaves the child to be reaped.
static bool would_wait(idtype_t type, id_t id, int options) {
  siginfo_t child = {0};
  return !SYSTEM(waitid)(type, id, &child, options | WNOHANG | WNOWAIT) && !child.si_pid;
}

bool us_is_running(const void *process) { return would_wait(P_PID, (id_t)(intptr_t)process, WEXITED); }

#ifdef REACHES_LIBRARIES

static _Atomic unsigned long spawns_begun, spawns_ended;

void us_await_spawns(void) {
  // A child may also block before it starts its program, for as long as it likes.
  const int64_t longest_wait = 10000000000, end = us_real_time(false) + longest_wait;
  for (unsigned long begun = spawns_begun; spawns_ended < begun && us_real_time(false) < end;) {
    SYSTEM(nanosleep)(&(struct timespec){0, 50000}, NULL);
  }
}

#define SPAWN(name)                                                                                   \
  int name(pid_t *id, const char *path, const posix_spawn_file_actions_t *actions,                    \
           const posix_spawnattr_t *attributes, char *const arguments[], char *const environment[]) { \
    pid_t child;                                                                                      \
    spawns_begun++;                                                                                   \
    int error = SYSTEM(name)(&child, path, actions, attributes, arguments, environment);              \
    spawns_ended++;                                                                                   \
    if (!error && id) *id = child;                                                                    \
    NOTE_CALLER();                                                                                    \
    if (!error && us_context()) us_swift.did_spawn(KEY(child), path, us_is_foundation(CALLER)); \
    return error;                                                                                     \
  }
SPAWN(posix_spawn)
SPAWN(posix_spawnp)

static void await_child(const char *name, idtype_t type, id_t id, int options) {
  if (!HAS_TURN || us_own.own_locks || options & WNOHANG || !would_wait(type, id, options)) return;
  us_dismiss_external_thread();
  if (HAS_TURN) us_swift.poll(name, NULL, -1, ^bool { return !would_wait(type, id, options); });
}

/// Foundation's own thread goes on to call the termination handler, which belongs in the simulation.
static void did_reap(pid_t child) {
  int error = errno;
  void *invitation = child > 0 && us_is_watched(KEY(child)) ? us_swift.did_reap(KEY(child), !us_this.carrier && us_may_join()) : NULL;
  if (invitation) us_swift.join(invitation, NULL);
  errno = error;
}

pid_t waitpid(pid_t id, int *status, int options) {
  NOTE_CALLER();
  await_child("waitpid()", id > 0 ? P_PID : id == -1 ? P_ALL : P_PGID, abs(id), options | WEXITED);
  pid_t ended = SYSTEM(waitpid)(id, status, options);
  return did_reap(ended), ended;
}

int waitid(idtype_t type, id_t id, siginfo_t *child, int options) {
  NOTE_CALLER();
  await_child("waitid()", type, id, options);
  return SYSTEM(waitid)(type, id, child, options);
}

// MARK: Signals

// A signal that the simulation sends to its own source never goes through the kernel, and so is never late.

static bool is_delivered(int number) {
  us_take_listeners(us_key_of_signal(number));
  return us_context() && us_swift.deliver_signal(number);
}

int kill(pid_t id, int number) { return id == getpid() && is_delivered(number) ? 0 : SYSTEM(kill)(id, number); }
int raise(int number) { return is_delivered(number) ? 0 : SYSTEM(raise)(number); }
#endif
