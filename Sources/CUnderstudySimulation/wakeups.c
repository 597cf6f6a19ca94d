// The table of who waits for which address, so that a signal or an unlock can find them.
//
// A simulation watches the addresses that its jobs wait for. An external thread enters itself too. If a
// simulation wakes such a thread, it first leaves an invitation, and the thread then joins it.
#include "internal.h"

#include <sys/stat.h>

typedef struct watcher {
  struct watcher *next;
  const void *key;
  bool is_external;
  void *invitation;
  /// A simulation that it must not join, or zero.
  long neighbour;
} watcher;

// Every unlock in the process looks here, so an empty bucket must cost next to nothing.
static watcher *buckets[4096];
static _Atomic bool are_buckets_busy;
#define BUCKET(key) (&buckets[((uintptr_t)(key) >> 4) % 4096])

static void add(watcher *new) {
  us_spin(&are_buckets_busy);
  new->next = *BUCKET(new->key);
  __atomic_store_n(BUCKET(new->key), new, __ATOMIC_SEQ_CST);
  are_buckets_busy = false;
}

/// The link to the first watcher that matches. The caller holds the lock.
static watcher **find(const void *key, bool (^matches)(watcher *)) {
  watcher **link = BUCKET(key);
  while (*link && !((*link)->key == key && matches(*link))) link = &(*link)->next;
  return link;
}

static bool is_free(watcher *each) { return !each->invitation && !(each->neighbour && each->neighbour == us_running_simulation); }

static bool has(const void *key, bool is_external) {
  if (!__atomic_load_n(BUCKET(key), __ATOMIC_SEQ_CST)) return false;
  us_spin(&are_buckets_busy);
  bool found = *find(key, ^bool(watcher *each) { return each->is_external == is_external && is_free(each); });
  are_buckets_busy = false;
  return found;
}

void us_watch(const void *key) {
  watcher *new = calloc(1, sizeof *new);
  new->key = key;
  add(new);
}

void us_unwatch(const void *key) {
  us_spin(&are_buckets_busy);
  watcher **link = find(key, ^bool(watcher *each) { return !each->is_external; }), *found = *link;
  if (found) __atomic_store_n(link, found->next, __ATOMIC_RELAXED);
  are_buckets_busy = false;
  free(found);
}

bool us_is_watched(const void *key) { return has(key, false); }

bool us_wake(const void *key, bool all) {
  return has(key, false) && us_swift.wake(key, all);
}

// No object lies at these addresses.
const void *us_key_of_file(int file) { return (void *)~((uintptr_t)file << 4); }
const void *us_key_of_signal(int number) { return (void *)~((uintptr_t)number << 4 | 4); }

const void *us_key_of_pipe(int file) {
  struct stat status;
  // Both ends have the same inode.
  return !fstat(file, &status) && S_ISFIFO(status.st_mode) ? (void *)~((uintptr_t)status.st_ino << 4 | 8) : NULL;
}

const void *us_key_of_blocked_queue(void *queue) { return (char *)queue + 1; }

// MARK: Queues that a waiting thread keeps taken

void us_did_enter_queue(us_entered_queue *entry, void *queue) {
  *entry = (us_entered_queue){us_own.queues, queue};
  us_own.queues = entry;
}

void *us_entered_queues(void) { return us_own.queues; }

void us_mark_queues_as_blocked(void *queues) {
  for (us_entered_queue *each = queues; each; each = each->outer) {
    if (each->is_marked || !us_is_serial(each->queue)) continue;
    each->is_marked = true;
    us_watch(us_key_of_blocked_queue(each->queue));
  }
}

void us_will_leave_queue(us_entered_queue *entry) {
  us_own.queues = entry->outer;
  if (!entry->is_marked) return;
  us_unwatch(us_key_of_blocked_queue(entry->queue));
  us_wake(entry->queue, true);
}

// MARK: External threads

static _Atomic int starting_threads;
static _Atomic int64_t last_start;

void us_will_start_thread(void) { starting_threads++, last_start = us_real_time(false); }

void us_did_start_thread(void) {
  if (us_own.is_starting) us_own.is_starting = false, starting_threads--;
}

void us_await_starting_threads(void) {
  // A thread may also never wait at all, so each gets only a moment.
  for (int64_t end = last_start + 50000000; starting_threads && us_real_time(false) < end;) {
    SYSTEM(nanosleep)(&(struct timespec){0, 50000}, NULL);
  }
}

// A thread that blocks inside a task is running another test.
bool us_may_join(void) {
  return us_own.may_join && (!us_this.carrier || us_this.is_external) && !us_this.outside && !us_own.own_locks &&
         !swift_task_getCurrent();
}

void us_invite(const void *key, bool all) {
  while (has(key, true)) {
    void *invitation = us_swift.invite(true);
    if (!invitation) return;
    us_spin(&are_buckets_busy);
    watcher *found = *find(key, ^bool(watcher *each) { return each->is_external && is_free(each); });
    if (found) found->invitation = invitation;
    are_buckets_busy = false;
    if (!found) us_swift.withdraw(invitation);
    if (!all) return;
  }
}

void us_wait_externally(const void *key, long neighbour, void (^wait)(void), pthread_mutex_t *held) {
  watcher me = {.key = key, .is_external = true, .neighbour = neighbour}, *mine = &me;
  us_mark_queues_as_blocked(us_own.queues);
  // The simulation goes on as soon as this thread has left, and its next signal must find the thread here.
  // A condition's signal would be lost until the wait has begun, but then the mutex holds it back.
  if (held) us_dismiss_external_thread();
  add(mine);
  us_dismiss_external_thread();
  wait();
  int error = errno;
  us_spin(&are_buckets_busy);
  __atomic_store_n(find(key, ^bool(watcher *each) { return each == mine; }), me.next, __ATOMIC_RELAXED);
  // The system chooses which of several threads wakes, so this one may take another's invitation.
  watcher *invited = me.invitation || neighbour ? mine : *find(key, ^bool(watcher *each) { return each->invitation; });
  void *invitation = invited ? invited->invitation : NULL;
  if (invited) invited->invitation = NULL;
  are_buckets_busy = false;
  if (invitation && held) SYSTEM(pthread_mutex_unlock)(held);
  if (invitation) us_swift.join(invitation, NULL);
  if (invitation && held) pthread_mutex_lock(held);
  errno = error;
}

void us_dismiss_external_thread(void) {
  us_own.keeps_real_time = false;
  us_did_start_thread();
  if (HAS_TURN && us_this.is_external) us_swift.leave();
}
