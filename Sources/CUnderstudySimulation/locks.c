// Replaces the locks and conditions of the C library, on which Foundation's are built, and `Mutex`.
//
// A lock that a strand holds is waited for in the simulation. One that a thread outside holds is
// waited for in earnest, since that thread is not waiting for its turn.
#include "internal.h"

typedef struct {
  const void *lock;
  int (*unlock)(void *);
  long simulation, strand;
  void *callers[4];
} holding;

static holding *held;
static size_t held_count, held_capacity;
static _Atomic bool is_held_busy;

/// Takes off the list the newest holding that matches.
static bool take_off(holding *taken, bool (^matches)(holding *)) {
  us_spin(&is_held_busy);
  size_t index = held_count;
  while (index > 0 && !matches(&held[index - 1])) index--;
  if (index > 0) {
    *taken = held[index - 1];
    memmove(&held[index - 1], &held[index], (held_count-- - index) * sizeof *held);
  }
  is_held_busy = false;
  return index > 0;
}

long us_holder_of(const void *lock, void **callers) {
  long strand = -1;
  us_spin(&is_held_busy);
  for (size_t index = 0; index < held_count && strand < 0; index++) {
    if (held[index].lock != lock) continue;
    strand = held[index].strand;
    if (callers) memcpy(callers, held[index].callers, sizeof held[index].callers);
  }
  is_held_busy = false;
  return strand;
}

bool us_holds_a_lock(void) {
  bool holds = false;
  us_spin(&is_held_busy);
  for (size_t index = 0; index < held_count; index++) holds |= held[index].simulation == us_this.simulation && held[index].strand == us_this.strand;
  is_held_busy = false;
  return holds;
}

void us_release_locks(void) {
  holding taken;
  while (take_off(&taken, ^bool(holding *each) {
    return each->simulation == us_this.simulation && each->strand == us_this.strand;
  })) {
    taken.unlock((void *)taken.lock);
  }
}

void us_forget_locks(long simulation) {
  holding taken;
  while (take_off(&taken, ^bool(holding *each) { return each->simulation == simulation; })) {}
}

static void note_held(const void *lock, void *unlock, long strand) {
  holding new = {lock, unlock, us_this.simulation, strand};
  if (strand == us_this.strand) us_callers(new.callers, 4);
  us_spin(&is_held_busy);
  if (held_count == held_capacity) held = realloc(held, (held_capacity += 64) * sizeof *held);
  held[held_count++] = new;
  is_held_busy = false;
}

static void note_released(const void *lock) {
  holding taken;
  // Several strands may hold a lock for reading.
  if (!take_off(&taken, ^bool(holding *each) { return each->lock == lock && each->strand == us_this.strand; })) {
    take_off(&taken, ^bool(holding *each) { return each->lock == lock; });
  }
}

/// The delay until a deadline on the simulation's clock, to the microsecond that a date keeps.
static int64_t delay_until(const struct timespec *deadline, bool is_wall_clock) {
  if (!deadline || deadline->tv_sec > 9000000000) return -1;
  int64_t delay = deadline->tv_sec * 1000000000 + deadline->tv_nsec - us_swift.now(is_wall_clock);
  return delay < 0 ? 0 : (delay + 500) / 1000 * 1000;
}

int us_acquire(void *lock, int64_t timeout, us_lock_function try, us_lock_function take, us_lock_function unlock) {
  us_offer_switch();
  void **frame = us_own.frame;
  __block int error = try(lock);
  if (error == EBUSY && take && us_holder_of(lock, NULL) >= 0) {
    bool (^attempt)(void) = ^bool { return (error = try(lock)) != EBUSY || us_holder_of(lock, NULL) < 0; };
    if (us_swift.wait(US_LOCK, lock, timeout, attempt) == US_TIMED_OUT) return ETIMEDOUT;
  }
  if (error == EBUSY && take) error = take(lock);
  us_own.frame = frame;
  if (!error && HAS_TURN) note_held(lock, unlock, us_this.strand);
  return error;
}

void us_did_unlock(const void *lock, bool wakes_all) {
  note_released(lock);
  us_wake(lock, wakes_all);
}

#define ACQUIRE(lock, timeout, try, take, unlock) us_acquire(lock, timeout, (void *)(try), (void *)(take), (void *)(unlock))

// MARK: Mutexes

// This package marks its own by a setting that apps have no use for.
#ifdef __APPLE__
#define IS_OWN(mutex) ({ int ceiling = 0; !pthread_mutex_getprioceiling(mutex, &ceiling) && ceiling == 77; })
#define CHECKS_ERRORS(mutex) false
#define OWNER_THREAD(mutex) 0
#define USES_WALL_CLOCK(condition) true
#else
#define IS_OWN(mutex) ((mutex)->__data.__kind == PTHREAD_MUTEX_ADAPTIVE_NP)
#define CHECKS_ERRORS(mutex) (((mutex)->__data.__kind & 3) == PTHREAD_MUTEX_ERRORCHECK)
#define OWNER_THREAD(mutex) ((mutex)->__data.__owner)
#define USES_WALL_CLOCK(condition) !((condition)->__data.__wrefs & 2)
#endif
#define IS_SIMULATED(mutex) (HAS_TURN && !IS_OWN(mutex) && !us_is_runtime(CALLER))

static int acquire_mutex(pthread_mutex_t *mutex, const struct timespec *deadline, bool waits) {
  bool is_refused = CHECKS_ERRORS(mutex) && us_holder_of(mutex, NULL) == us_this.strand;
  if (is_refused && waits) return EDEADLK;
  return ACQUIRE(mutex, delay_until(deadline, true), SYSTEM(pthread_mutex_trylock), waits ? SYSTEM(pthread_mutex_lock) : NULL,
                 SYSTEM(pthread_mutex_unlock));
}

/// The runtime's locks are too many to keep track of. But it runs a cancellation handler inside one,
/// and so a strand may hold that while it waits.
static int lock_for_runtime(pthread_mutex_t *mutex) {
  bool (^attempt)(void) = ^bool { return !SYSTEM(pthread_mutex_trylock)(mutex); };
  if (attempt()) return 0;
  long holder = us_own.own_locks ? -1 : us_swift.strand_on_thread(OWNER_THREAD(mutex));
  if (holder < 0) return SYSTEM(pthread_mutex_lock)(mutex);
  NOTE_CALLER();
  if (us_holder_of(mutex, NULL) < 0) note_held(mutex, SYSTEM(pthread_mutex_unlock), holder);
  return us_swift.wait(US_LOCK, mutex, -1, attempt) == US_DONE ? 0 : SYSTEM(pthread_mutex_lock)(mutex);
}

int pthread_mutex_lock(pthread_mutex_t *mutex) {
  if (!us_this.carrier) return SYSTEM(pthread_mutex_lock)(mutex);
  if (IS_OWN(mutex)) us_own.own_locks++;
  if (!HAS_TURN || IS_OWN(mutex)) return SYSTEM(pthread_mutex_lock)(mutex);
  if (us_is_runtime(CALLER)) return lock_for_runtime(mutex);
  NOTE_CALLER();
  return acquire_mutex(mutex, NULL, true);
}

int pthread_mutex_trylock(pthread_mutex_t *mutex) {
  if (!IS_SIMULATED(mutex)) return SYSTEM(pthread_mutex_trylock)(mutex);
  NOTE_CALLER();
  return acquire_mutex(mutex, NULL, false);
}

int pthread_mutex_unlock(pthread_mutex_t *mutex) {
  if (!us_this.carrier) return SYSTEM(pthread_mutex_unlock)(mutex);
  if (IS_OWN(mutex) && us_own.own_locks) us_own.own_locks--;
  if (!IS_SIMULATED(mutex) && !us_is_watched(mutex)) return SYSTEM(pthread_mutex_unlock)(mutex);
  int error = SYSTEM(pthread_mutex_unlock)(mutex);
  us_did_unlock(mutex, false);
  return error;
}

// MARK: Locks for reading and writing

#define READ_WRITE(name, try, take)                                                    \
  int name(pthread_rwlock_t *lock) {                                                   \
    if (!HAS_TURN || us_is_runtime(CALLER)) return SYSTEM(name)(lock);                 \
    NOTE_CALLER();                                                                     \
    return ACQUIRE(lock, -1, SYSTEM(try), take, SYSTEM(pthread_rwlock_unlock));        \
  }
READ_WRITE(pthread_rwlock_rdlock, pthread_rwlock_tryrdlock, SYSTEM(pthread_rwlock_rdlock))
READ_WRITE(pthread_rwlock_wrlock, pthread_rwlock_trywrlock, SYSTEM(pthread_rwlock_wrlock))
READ_WRITE(pthread_rwlock_tryrdlock, pthread_rwlock_tryrdlock, NULL)
READ_WRITE(pthread_rwlock_trywrlock, pthread_rwlock_trywrlock, NULL)

int pthread_rwlock_unlock(pthread_rwlock_t *lock) {
  if (!HAS_TURN || us_is_runtime(CALLER)) return SYSTEM(pthread_rwlock_unlock)(lock);
  int error = SYSTEM(pthread_rwlock_unlock)(lock);
  us_did_unlock(lock, true);
  return error;
}

// MARK: Conditions

static int wait_on(pthread_cond_t *condition, pthread_mutex_t *mutex, const struct timespec *deadline, void *caller) {
  // Its deadline is on the simulation's clock, so a guest stays for a timed wait.
  if (!deadline) us_dismiss_guest();
  __block int error = 0;
  void (^wait)(void) = ^{
    error = deadline ? SYSTEM(pthread_cond_timedwait)(condition, mutex, deadline) : SYSTEM(pthread_cond_wait)(condition, mutex);
  };
  if (!us_this.carrier && us_own.is_plain && !us_this.outside && !us_is_runtime(caller)) {
    us_wait_as_stranger(condition, wait, ^(void (^join)(void)) {
      SYSTEM(pthread_mutex_unlock)(mutex), join(), pthread_mutex_lock(mutex);
    });
  } else if (!HAS_TURN || us_is_runtime(caller) || us_is_called_from("7ProcessC3run", 6)) {
    wait();
  } else {
    void **frame = us_own.frame;
    int64_t timeout = delay_until(deadline, USES_WALL_CLOCK(condition));
    // A thread outside may signal as soon as the mutex is free, so it is let go only once this waits.
    __block bool is_waiting = false;
    us_did_unlock(mutex, false);
    us_outcome outcome = us_swift.wait(US_CONDITION, condition, timeout, ^bool {
      if (is_waiting) return true;
      SYSTEM(pthread_mutex_unlock)(mutex);
      return !(is_waiting = true);
    });
    if (!is_waiting) SYSTEM(pthread_mutex_unlock)(mutex);
    us_own.frame = frame;
    HAS_TURN ? acquire_mutex(mutex, NULL, true) : SYSTEM(pthread_mutex_lock)(mutex);
    error = outcome == US_TIMED_OUT ? ETIMEDOUT : 0;
  }
  return error;
}

int pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex) {
  NOTE_CALLER();
  return wait_on(condition, mutex, NULL, CALLER);
}

int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex, const struct timespec *deadline) {
  NOTE_CALLER();
  return wait_on(condition, mutex, deadline, CALLER);
}

int pthread_cond_signal(pthread_cond_t *condition) {
  NOTE_CALLER();
  us_offer_switch();
  if (us_wake(condition, false)) return 0;
  if (HAS_TURN) us_invite(condition, false);
  return SYSTEM(pthread_cond_signal)(condition);
}

int pthread_cond_broadcast(pthread_cond_t *condition) {
  NOTE_CALLER();
  us_offer_switch();
  us_wake(condition, true);
  if (HAS_TURN) us_invite(condition, true);
  return SYSTEM(pthread_cond_broadcast)(condition);
}

#ifdef REACHES_LIBRARIES

#include <linux/futex.h>
#include <semaphore.h>
#include <sys/syscall.h>

int pthread_mutex_timedlock(pthread_mutex_t *mutex, const struct timespec *deadline) {
  if (!IS_SIMULATED(mutex)) return SYSTEM(pthread_mutex_timedlock)(mutex, deadline);
  NOTE_CALLER();
  return acquire_mutex(mutex, deadline, true);
}

// MARK: POSIX semaphores. Dispatch builds its own on them, and those are replaced above them.

static int take_semaphore(sem_t *semaphore, const struct timespec *deadline) {
  us_offer_switch();
  us_outcome outcome = us_swift.wait(US_SEMAPHORE, semaphore, delay_until(deadline, true),
                                     ^bool { return !sem_trywait(semaphore); });
  if (outcome == US_LEFT) return SYSTEM(sem_wait)(semaphore);
  return outcome == US_DONE ? 0 : (errno = ETIMEDOUT, -1);
}

int sem_wait(sem_t *semaphore) {
  NOTE_CALLER();
  return HAS_TURN && us_is_app(CALLER) ? take_semaphore(semaphore, NULL) : SYSTEM(sem_wait)(semaphore);
}

int sem_timedwait(sem_t *semaphore, const struct timespec *deadline) {
  NOTE_CALLER();
  return HAS_TURN && us_is_app(CALLER) ? take_semaphore(semaphore, deadline) : SYSTEM(sem_timedwait)(semaphore, deadline);
}

int sem_post(sem_t *semaphore) {
  int result = SYSTEM(sem_post)(semaphore);
  us_wake(semaphore, false);
  return result;
}

// MARK: Mutex. It is a word with its holder's thread ID, and calls the kernel only if that is taken.

static int clear_word(void *word) {
  *(_Atomic uint32_t *)word = 0;
  return 0;
}

/// Returns false if the kernel must do it.
static bool take_word(_Atomic uint32_t *word) {
  long holder = us_swift.strand_on_thread(*word & FUTEX_TID_MASK);
  if (holder < 0) return false;
  if (us_holder_of(word, NULL) < 0) note_held(word, clear_word, holder);
  uint32_t id = (uint32_t)us_thread_id();
  bool is_taken = US_DONE == us_swift.wait(US_LOCK, word, -1, ^bool {
    // The mark sends the holder's unlock to the kernel, and so here.
    uint32_t seen = *word;
    while (!__c11_atomic_compare_exchange_strong(word, &seen, (seen ?: id) | FUTEX_WAITERS, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED)) {}
    return !seen;
  });
  if (is_taken) note_held(word, clear_word, us_this.strand);
  return is_taken;
}

// Foundation calls it as a thread ends, when Thread Sanitizer has already forgotten that thread.
__attribute__((disable_sanitizer_instrumentation))
long syscall(long number, long a, long b, long c, long d, long e, long f) {
  // The standard library gets its random bytes through this function too.
  if (number == SYS_getrandom && us_member() && us_swift.fill_random((void *)a, b)) return b;
  long operation = number == SYS_futex && us_is_in_use ? b & FUTEX_CMD_MASK : -1;
  if (operation == FUTEX_LOCK_PI) NOTE_CALLER();
  // The runtime has such locks too, which it takes inside any of this package's own.
  bool is_mutex = operation == FUTEX_LOCK_PI && HAS_TURN && us_is_called_from("12_MutexHandleV", 1);
  if (is_mutex && take_word((void *)a)) return 0;
  long result = SYSTEM(syscall)(number, a, b, c, d, e, f);
  if (operation == FUTEX_UNLOCK_PI && HAS_TURN) note_released((void *)a);
  if (operation == FUTEX_UNLOCK_PI) us_wake((void *)a, false);
  return result;
}

// In a debug build `withLock` ends by calling this function, which is the one place to switch.
SWIFT void unlock_mutex(_Atomic uint32_t *) __asm__(
    "$s15Synchronization5MutexVAARi_zrlE8withLockyqd__qd__xzYuqd_0_YKYTXEqd_0_YKs5ErrorRd_0_Ri_d__r0_lF6$deferL_yysAERd_0_Ri_zRi_d__r_0_lF");
SWIFT void unlock_mutex(_Atomic uint32_t *word) {
  uint32_t alone = *word & FUTEX_TID_MASK;
  if (!__c11_atomic_compare_exchange_strong(word, &alone, 0, __ATOMIC_RELEASE, __ATOMIC_RELAXED)) {
    syscall(SYS_futex, (long)word, FUTEX_UNLOCK_PI_PRIVATE, 0, 0, 0, 0);
  }
  if (!us_this.is_explored) return;
  NOTE_CALLER();
  us_offer_switch();
}
#endif

#ifdef __APPLE__

// MARK: Unfair locks, of which `Mutex` and `OSAllocatedUnfairLock` are made

#include <os/lock.h>

static int try_unfair(void *lock) { return SYSTEM(os_unfair_lock_trylock)(lock) ? 0 : EBUSY; }
static int take_unfair(void *lock) { return SYSTEM(os_unfair_lock_lock)(lock), 0; }
static int release_unfair(void *lock) { return SYSTEM(os_unfair_lock_unlock)(lock), 0; }

void os_unfair_lock_lock(os_unfair_lock_t lock) {
  NOTE_CALLER();
  HAS_TURN ? us_acquire(lock, -1, try_unfair, take_unfair, release_unfair) : take_unfair(lock);
}

bool os_unfair_lock_trylock(os_unfair_lock_t lock) {
  NOTE_CALLER();
  return !(HAS_TURN ? us_acquire(lock, -1, try_unfair, NULL, release_unfair) : try_unfair(lock));
}

void os_unfair_lock_unlock(os_unfair_lock_t lock) {
  release_unfair(lock);
  if (HAS_TURN) us_did_unlock(lock, false);
}

#endif
