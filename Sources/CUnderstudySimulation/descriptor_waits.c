// Lists the threads that wait for file descriptors, so that a simulation which makes one ready can bring
// the thread in. That may be an external thread, or one that an earlier simulation has left blocked.
//
// A descriptor does not say who has made it ready, and a thread may wait for many. So a simulation looks at
// each thread's descriptors before and after its own call. A waiting thread consumes nothing, and cannot go
// on during such a call, so the second look sees what the call has done.
#include "internal.h"

#ifdef REACHES_LIBRARIES
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

/// It is on the heap, because a thread that is unwound or ended never takes it off the list.
typedef struct waiter {
  struct waiter *next;
  /// The simulation that it is blocked in, and its key there. Both are zero for an external thread.
  long simulation;
  const void *key;
  void *invitation;
  bool was_ready;
  unsigned long count;
  struct pollfd files[];
} waiter;

static waiter *waiters;
static _Atomic int waiter_count;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static waiter *add(const struct pollfd *files, unsigned long count, long simulation, const void *key) {
  waiter *new = malloc(sizeof *new + count * sizeof *files);
  *new = (waiter){.simulation = simulation, .key = key ?: new, .count = count};
  if (count) memcpy(new->files, files, count * sizeof *files);
  SYSTEM(pthread_mutex_lock)(&lock);
  new->next = waiters, waiters = new, waiter_count++;
  SYSTEM(pthread_mutex_unlock)(&lock);
  return new;
}

/// Returns its invitation, if it has one.
static void *finish(waiter *old) {
  SYSTEM(pthread_mutex_lock)(&lock);
  waiter **link = &waiters;
  while (*link && *link != old) link = &(*link)->next;
  if (*link) *link = old->next, waiter_count--;
  SYSTEM(pthread_mutex_unlock)(&lock);
  void *invitation = old->invitation;
  return free(old), invitation;
}

us_outcome us_wait_for_descriptors(const char *name, const void *key, struct pollfd *files, unsigned long count, int64_t timeout) {
  bool (^is_ready)(void) = ^bool { return SYSTEM(poll)(files, count, 0); };
  if (is_ready()) return US_DONE;
  waiter *me = add(files, count, us_this.simulation, key);
  us_outcome outcome = us_swift.poll(name, me->key, timeout, is_ready);
  return finish(me), outcome;
}

bool us_wait_for_descriptors_externally(const struct pollfd *files, unsigned long count, void (^wait)(void)) {
  us_mark_queues_as_blocked(us_own.queues);
  waiter *me = add(files, count, 0, NULL);
  us_dismiss_external_thread();
  wait();
  void *invitation = finish(me);
  if (invitation) us_swift.join(invitation, NULL);
  return invitation && HAS_TURN;
}

void us_will_close(int file) {
  if (!waiter_count) return;
  // Its number will be reused, for a file that these threads do not wait for.
  SYSTEM(pthread_mutex_lock)(&lock);
  for (waiter *each = waiters; each; each = each->next) {
    for (unsigned long index = 0; index < each->count; index++) {
      if (each->files[index].fd == file) each->files[index].fd = -1;
    }
  }
  SYSTEM(pthread_mutex_unlock)(&lock);
}

static bool is_ready(waiter *each) { return SYSTEM(poll)(each->files, each->count, 0) > 0; }

/// Whether a call on this descriptor can end a wait, and cannot block. A host that the test has named stays
/// real, even if its server is in this process.
static bool may_wake_others(int file) {
  struct stat status;
  return file > STDERR_FILENO && !fstat(file, &status) && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode) &&
         !S_ISCHR(status.st_mode) && !us_swift.is_remote(file);
}

long us_change_descriptor(int file, long (^call)(void)) {
  if (!waiter_count || !may_wake_others(file)) return call();
  SYSTEM(pthread_mutex_lock)(&lock);
  for (waiter **link = &waiters, *each; (each = *link);) {
    bool is_gone = each->simulation && !us_is_watched(each->key);
    each->was_ready = is_gone || each->simulation == us_this.simulation || each->invitation || is_ready(each);
    if (is_gone) *link = each->next, waiter_count--; else link = &each->next;
  }
  long result = call();
  int error = errno;
  for (waiter *each = waiters; each; each = each->next) {
    if (each->was_ready || !is_ready(each)) continue;
    if (each->simulation) us_wake(each->key, true); else each->invitation = us_swift.invite(true);
  }
  SYSTEM(pthread_mutex_unlock)(&lock);
  return errno = error, result;
}
#endif
