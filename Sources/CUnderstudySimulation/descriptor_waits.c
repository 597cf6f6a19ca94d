// Lists the threads that wait for file descriptors, so that a simulation which makes one ready can bring
// the thread in. That may be an external thread, or one that an earlier simulation has left blocked.
//
// A descriptor does not say who has made it ready, and a thread may wait for many. So a simulation looks at
// each thread's descriptors before and after its own call. A waiting thread consumes nothing, and cannot go
// on during such a call, so the second look sees what the call has done.
#include "internal.h"

#ifdef REACHES_LIBRARIES
#include <poll.h>
#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

/// It is on the heap, because a thread that is unwound or ended never takes it off the list.
typedef struct waiter {
  struct waiter *next;
  /// The simulation that it is blocked in, or zero, and the key at which that watches for it.
  _Atomic long simulation;
  const void *key;
  /// Whether it really waits once it is in no simulation, and whether that wait has ended.
  bool is_external;
  _Atomic bool has_woken;
  void *invitation;
  bool was_ready;
  unsigned long count;
  struct pollfd files[];
} waiter;

static waiter *waiters;
static _Atomic int waiter_count;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

// While it counts as one of this package's own locks, a signal handler's calls do not come here again.
static void lock(void) { us_own.own_locks++, SYSTEM(pthread_mutex_lock)(&mutex); }
static void unlock(void) { SYSTEM(pthread_mutex_unlock)(&mutex), us_own.own_locks--; }

static void forget_waiters(void) { waiter_count = 0, waiters = NULL, mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER; }
__attribute__((constructor)) static void prepare_for_fork(void) { pthread_atfork(NULL, NULL, forget_waiters); }

static waiter *add(const struct pollfd *files, unsigned long count, long simulation, const void *key, bool is_external) {
  waiter *new = malloc(sizeof *new + count * sizeof *files);
  *new = (waiter){.simulation = simulation, .key = key ?: new, .is_external = is_external, .count = count};
  if (count) memcpy(new->files, files, count * sizeof *files);
  lock();
  new->next = waiters, waiters = new, waiter_count++;
  unlock();
  return new;
}

/// Takes a waiter off the list, and joins the simulation that has invited it. Returns whether there was one.
static bool finish(waiter *old) {
  int error = errno;
  old->has_woken = true;
  lock();
  waiter **link = &waiters;
  while (*link && *link != old) link = &(*link)->next;
  if (*link) *link = old->next, waiter_count--;
  unlock();
  void *invitation = old->invitation;
  free(old);
  if (invitation) us_swift.join(invitation, NULL);
  return errno = error, invitation && HAS_TURN;
}

static void finish_cancelled(void *old) { finish(old); }

us_wait_end us_wait_for_descriptors(const char *name, const void *key, struct pollfd *files, unsigned long count, int64_t timeout,
                                    us_wait_end (^wait_externally)(void)) {
  bool (^is_ready)(void) = ^bool { return SYSTEM(poll)(files, count, 0); };
  long simulation = CAN_WAIT && !us_own.keeps_real_time ? us_this.simulation : 0;
  bool is_external = timeout && us_may_join();
  if (!simulation && !is_external) return US_LEFT_TO_SYSTEM;
  if (simulation && is_ready()) return US_READY;
  // An external thread stays listed while it leaves its simulation, so that the next one cannot miss it.
  waiter *me = add(files, count, simulation, key, is_external);
  us_outcome outcome = simulation ? us_swift.poll(name, me->key, timeout, is_ready) : US_LEFT;
  if (outcome != US_LEFT || !is_external) {
    finish(me);
    if (HAS_TURN && us_this.simulation != simulation) return US_JOINED;
    return outcome == US_DONE ? US_READY : outcome == US_TIMED_OUT ? US_NOT_READY : US_LEFT_TO_SYSTEM;
  }
  me->simulation = 0;
  us_mark_queues_as_blocked(us_own.queues);
  us_dismiss_external_thread();
  us_wait_end end;
  pthread_cleanup_push(finish_cancelled, me);
  end = wait_externally();
  pthread_cleanup_pop(false);
  return finish(me) ? US_JOINED : end;
}

void us_will_close(int file) {
  if (!waiter_count || us_own.own_locks) return;
  // Its number will be reused, for a file that these threads do not wait for.
  lock();
  for (waiter *each = waiters; each; each = each->next) {
    for (unsigned long index = 0; index < each->count; index++) {
      if (each->files[index].fd == file) each->files[index].fd = -1;
    }
  }
  unlock();
}

static bool is_ready(waiter *each) { return SYSTEM(poll)(each->files, each->count, 0) > 0; }

/// Whether a call on this descriptor can end a wait, and cannot block. A host that the test has named stays
/// real, even if its server is in this process.
static bool may_wake_others(int file) {
  struct stat status;
  return file > STDERR_FILENO && !fstat(file, &status) && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode) &&
         !S_ISCHR(status.st_mode) && !us_swift.is_remote(file);
}

/// Invites a thread once it has woken. Until then it would sleep on, if something took what has woken it.
static void invite(waiter *each) {
  // It never wakes if its descriptor has been replaced in a way that is not seen here, as by `dup2`.
  const int64_t longest_wait = 5000000000, end = us_real_time(false) + longest_wait;
  while (!each->has_woken && is_ready(each) && us_real_time(false) < end) SYSTEM(sched_yield)();
  if (each->has_woken) each->invitation = us_swift.invite(true);
}

static bool is_blocked_in_a_simulation(waiter *each) { return each->simulation && us_is_watched(each->key); }

long us_change_descriptor(int file, long (^call)(void)) {
  if (!waiter_count || !may_wake_others(file)) return call();
  lock();
  for (waiter **link = &waiters, *each; (each = *link);) {
    bool is_gone = !each->is_external && !is_blocked_in_a_simulation(each);
    each->was_ready = is_gone || each->simulation == us_this.simulation || each->invitation || is_ready(each);
    if (is_gone) *link = each->next, waiter_count--; else link = &each->next;
  }
  long result = call();
  int error = errno;
  for (waiter *each = waiters; each; each = each->next) {
    if (each->was_ready || !is_ready(each)) continue;
    if (is_blocked_in_a_simulation(each)) us_wake(each->key, true); else if (each->is_external) invite(each);
  }
  unlock();
  return errno = error, result;
}
#endif
