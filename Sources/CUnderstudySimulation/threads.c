// Which simulation a thread is in, and how threads start, join, wake and are unwound.
#include "internal.h"

#include <setjmp.h>
#include <signal.h>
#include <unistd.h>

us_callbacks us_swift;
_Atomic bool us_is_in_use;
_Thread_local us_thread us_this;
_Thread_local us_private us_own;

us_thread *us_this_thread(void) { return &us_this; }

uint64_t us_thread_id(void) {
#ifdef __linux__
  return gettid();
#else
  return pthread_mach_thread_np(pthread_self());
#endif
}

uintptr_t us_thread_handle(void) { return (uintptr_t)pthread_self(); }

bool us_start_thread(void (*body)(void *), void *argument) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  pthread_t thread;
  int error = SYSTEM(pthread_create)(&thread, &attributes, (void *(*)(void *))(void *)body, argument);
  pthread_attr_destroy(&attributes);
  return !error;
}

// MARK: Unwinding

// Swift keeps a list of the accesses that are under way, whose items are on the stack.
SWIFT void swift_task_enterThreadLocalContext(void *);
SWIFT void swift_task_exitThreadLocalContext(void *);

typedef struct landing {
  jmp_buf place;
  void *accesses[2];
  struct landing *outer;
  void *carrier;
} landing;
static _Thread_local landing *innermost;

bool us_try(void *block) {
  landing here = {.outer = innermost, .carrier = us_this.carrier};
  us_thread thread = us_this;
  us_private own = us_own;
  swift_task_enterThreadLocalContext(here.accesses);
  innermost = &here;
  volatile bool has_returned = false;
  if (!_setjmp(here.place)) {
    BLOCK(block)();
    has_returned = true;
  } else {
    us_this = thread, us_own = own;
    us_release_locks();
  }
  innermost = here.outer;
  return has_returned;
}

bool us_can_unwind(void) {
  return innermost && innermost->carrier == us_this.carrier && !us_this.is_guest && !us_own.own_locks;
}

void us_unwind(void) {
  swift_task_exitThreadLocalContext(innermost->accesses);
  _longjmp(innermost->place, 1);
}

static void ignore(int number) { (void)number; }

void us_interrupt(uintptr_t thread) {
  struct sigaction action;
  sigaction(SIGURG, NULL, &action);
  if (action.sa_handler == SIG_DFL) sigaction(SIGURG, &(struct sigaction){.sa_handler = ignore}, NULL);
  pthread_kill((pthread_t)thread, SIGURG);
}

// MARK: Waking

/// Someone who waits for a key: a simulation, or a thread outside that one may invite.
typedef struct watcher {
  struct watcher *next;
  const void *key;
  bool is_stranger;
  void *invitation;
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

/// The link to the first that matches. Hold the lock.
static watcher **find(const void *key, bool (^matches)(watcher *)) {
  watcher **link = BUCKET(key);
  while (*link && !((*link)->key == key && matches(*link))) link = &(*link)->next;
  return link;
}

static bool has(const void *key, bool is_stranger) {
  if (!__atomic_load_n(BUCKET(key), __ATOMIC_SEQ_CST)) return false;
  us_spin(&are_buckets_busy);
  bool found = *find(key, ^bool(watcher *each) { return each->is_stranger == is_stranger && !each->invitation; });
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
  watcher **link = find(key, ^bool(watcher *each) { return !each->is_stranger; }), *found = *link;
  if (found) __atomic_store_n(link, found->next, __ATOMIC_RELAXED);
  are_buckets_busy = false;
  free(found);
}

bool us_is_watched(const void *key) { return has(key, false); }

bool us_wake(const void *key, bool all) {
  return has(key, false) && us_swift.wake(key, all);
}

// MARK: Threads from before

static void withdraw(void *invitation) {
  if (invitation) us_swift.run_thread(invitation, NULL);
}

void us_invite(const void *key, bool all) {
  while (has(key, true)) {
    void *invitation = us_swift.invite();
    if (!invitation) return;
    us_spin(&are_buckets_busy);
    watcher *found = *find(key, ^bool(watcher *each) { return each->is_stranger && !each->invitation; });
    if (found) found->invitation = invitation;
    are_buckets_busy = false;
    if (!found) withdraw(invitation);
    if (!all) return;
  }
}

void us_wait_as_stranger(const void *key, void (^wait)(void), void (^step_aside)(void (^)(void))) {
  watcher me = {.key = key, .is_stranger = true}, *mine = &me;
  add(mine);
  wait();
  us_spin(&are_buckets_busy);
  __atomic_store_n(find(key, ^bool(watcher *each) { return each == mine; }), me.next, __ATOMIC_RELAXED);
  // The system chooses which of several threads wakes.
  watcher *invited = me.invitation ? mine : *find(key, ^bool(watcher *each) { return each->invitation; });
  void *invitation = invited ? invited->invitation : NULL;
  if (invited) invited->invitation = NULL;
  are_buckets_busy = false;
  if (invitation) step_aside(^{ us_swift.join(invitation); });
}

bool us_dismiss_guest(void) {
  if (!HAS_TURN || !us_this.is_guest) return false;
  us_swift.leave();
  return true;
}

// MARK: Starting threads

typedef struct {
  void *(*body)(void *);
  void *argument, *invitation;
} start;

// This key is watched for as long as a simulation's thread has work to do.
#define ALIVE(thread) ((char *)(thread) + 1)

static void end_thread(void) {
  us_unwatch(ALIVE(pthread_self()));
  us_wake((void *)pthread_self(), true);
}

static void *begin(void *pointer) {
  start self = *(start *)pointer;
  free(pointer);
  __block void *result = NULL;
  us_own.is_plain = true;
  void (^body)(void) = ^{ result = self.body(self.argument); };
  self.invitation ? us_swift.run_thread(self.invitation, ^{ us_try(body), end_thread(); }) : body();
  us_dismiss_guest();
  end_thread();
  return result;
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*body)(void *), void *argument) {
  NOTE_CALLER();
  if (us_this.outside || !(us_is_app(CALLER) || us_is_called_from("_CFThreadCreate", 1))) {
    return SYSTEM(pthread_create)(thread, attributes, body, argument);
  }
  // Foundation starts one thread that looks after all child processes.
  bool is_service = us_is_called_from("7ProcessC3run", 6);
  if (!is_service) us_take(US_TOOK_WORK);
  void *invitation = !is_service && us_member() ? us_swift.will_start_thread() : NULL;
  start *self = malloc(sizeof *self);
  *self = (start){body, argument, invitation};
  int error = SYSTEM(pthread_create)(thread, attributes, begin, self);
  if (error) withdraw(invitation), free(self);
  if (!error && invitation && HAS_TURN) us_watch(ALIVE(*thread));
  return error;
}

int pthread_join(pthread_t thread, void **result) {
  NOTE_CALLER();
  if (HAS_TURN) us_swift.wait(US_THREAD, (void *)thread, -1, ^bool { return !us_is_watched(ALIVE(thread)); });
  return SYSTEM(pthread_join)(thread, result);
}

void pthread_exit(void *result) {
  if (HAS_TURN && us_own.is_plain) end_thread(), us_swift.leave();
  SYSTEM(pthread_exit)(result);
  __builtin_unreachable();
}

int sched_yield(void) {
  if (!HAS_TURN || us_own.own_locks || !us_is_app(CALLER)) return SYSTEM(sched_yield)();
  us_swift.yield();
  return 0;
}
