// Gets a blocked job off its thread, with `longjmp`, once its test has failed.
//
// The frames in between never finish, so what they have taken is given back here where that is known.
#include "internal.h"

#include <setjmp.h>

// Swift keeps a list of the accesses that are under way, whose items are on the stack.
SWIFT void swift_task_enterThreadLocalContext(void *);
SWIFT void swift_task_exitThreadLocalContext(void *);
SWIFT void swift_task_localValuePush(void *key, void *value, const void *type);
SWIFT void swift_task_localValuePop(void);
SWIFT void *swift_task_localValueGet(void *key);

/// A call of `us_try` that has not returned.
typedef struct landing {
  jmp_buf place;
  void *accesses[2];
  struct landing *outer;
  void *carrier;
} landing;
static _Thread_local landing *innermost;

bool us_try(void (*body)(void *), void *argument) {
  landing here;
  here.outer = innermost, here.carrier = us_this.carrier, here.accesses[0] = here.accesses[1] = NULL;
  us_thread thread = us_this;
  us_private own = us_own;
  swift_task_enterThreadLocalContext(here.accesses);
  innermost = &here;
  volatile bool has_returned = false;
  if (!_setjmp(here.place)) {
    body(argument);
    has_returned = true;
  } else {
    us_this = thread, us_own = own;
  }
  innermost = here.outer;
  return has_returned;
}

static void call(void *block) { BLOCK(block)(); }
bool us_try_block(void (^block)(void)) { return us_try(call, block); }

bool us_can_unwind(void) {
  return innermost && innermost->carrier == us_this.carrier && !us_this.is_external && !us_own.own_locks;
}

void us_forget_landings(void) { innermost = NULL; }

// MARK: Task-local values

void *us_push_task_local(void *key, const void *type) {
  void *mark = swift_task_localValueGet(key);
  swift_task_localValuePush(key, &(intptr_t){0}, type);
  return mark;
}

void us_pop_task_locals(void *key, void *mark) {
  while (swift_task_localValueGet(key) != mark) swift_task_localValuePop();
}

// MARK: Swift's Mutex

#ifdef REACHES_LIBRARIES
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

// Taking a free `Mutex` calls no function, so there is no list of those that a job holds. But its frames
// point at them, and each holds the thread's ID. Other memory can look the same, so nothing is written
// there until the address has proved to be a mutex, when someone waits for it.
typedef struct candidate {
  struct candidate *next;
  const void *word;
  uint32_t thread;
} candidate;
static candidate *_Atomic candidates;
static _Atomic bool are_candidates_busy;

/// The kernel does the reading, since the address may be none.
static bool holds(const void *word, uint32_t value) {
  return syscall(SYS_futex, word, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, &value, value) >= 0;
}

__attribute__((no_sanitize("address"))) static void note_possible_mutexes(void **first, void **end) {
  uint32_t thread = gettid();
  for (void **slot = first; slot < end; slot++) {
    if (!*slot || (uintptr_t)*slot % 4 || !(holds(*slot, thread) || holds(*slot, thread | FUTEX_WAITERS))) continue;
    candidate *new = malloc(sizeof *new);
    us_spin(&are_candidates_busy);
    *new = (candidate){candidates, *slot, thread};
    candidates = new;
    are_candidates_busy = false;
  }
}

bool us_take_abandoned_mutex(const void *word) {
  if (!candidates) return false;
  bool is_abandoned = false;
  us_spin(&are_candidates_busy);
  for (candidate *each = candidates; each; each = each->next) {
    if (each->word != word) continue;
    is_abandoned |= each->thread == (*(_Atomic uint32_t *)word & FUTEX_TID_MASK);
    each->word = NULL;
  }
  are_candidates_busy = false;
  return is_abandoned;
}
#else
// Every lock that the app takes is a call here, and so is on the list.
static void note_possible_mutexes(void **first, void **end) {}
#endif

void us_unwind(void) {
  us_release_locks();
  note_possible_mutexes(__builtin_frame_address(0), (void **)innermost);
  swift_task_exitThreadLocalContext(innermost->accesses);
  _longjmp(innermost->place, 1);
}
