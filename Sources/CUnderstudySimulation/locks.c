// Replaces the locks, conditions and semaphores of the C library, on which Foundation's are built.
//
// A job that needs a lock which another job holds hands the turn on. If a thread outside holds it, the
// job really blocks and keeps the turn, because that thread does not need the turn to go on.
#include "internal.h"

int us_acquire(void *lock, int64_t timeout, us_lock_function try, us_lock_function take, us_lock_function unlock) {
  us_pass_switch_point();
  void **frame = us_own.frame;
  __block int error = try(lock);
  if (error == EBUSY && take && us_holder_of(lock, NULL) >= 0) {
    bool (^attempt)(void) = ^bool { return (error = try(lock)) != EBUSY || us_holder_of(lock, NULL) < 0; };
    if (us_swift.wait(US_LOCK, lock, timeout, attempt) == US_TIMED_OUT) return ETIMEDOUT;
  }
  if (error == EBUSY && take) error = take(lock);
  us_own.frame = frame;
  if (!error && HAS_TURN) us_note_held(lock, unlock, us_this.strand);
  return error;
}

void us_did_unlock(const void *lock, bool wakes_all) {
  us_note_released(lock);
  us_wake(lock, wakes_all);
}

#define ACQUIRE(lock, timeout, try, take, unlock) us_acquire(lock, timeout, (void *)(try), (void *)(take), (void *)(unlock))

// MARK: Mutexes

/// Whether it is a `Locked` of this package's, which keeps the complement of the mutex's address before it.
///
/// The word before an address of this alignment is in the same page, whoever owns it.
__attribute__((no_sanitize("address", "thread"))) static bool is_own(pthread_mutex_t *mutex) {
  return (uintptr_t)mutex % 16 == 8 && ((uintptr_t *)mutex)[-1] == ~(uintptr_t)mutex;
}

#ifdef __APPLE__
#define CHECKS_ERRORS(mutex) false
#define OWNER_THREAD(mutex) 0
#define USES_WALL_CLOCK(condition) true
#else
#define CHECKS_ERRORS(mutex) (((mutex)->__data.__kind & 3) == PTHREAD_MUTEX_ERRORCHECK)
#define OWNER_THREAD(mutex) ((mutex)->__data.__owner)
#define USES_WALL_CLOCK(condition) !((condition)->__data.__wrefs & 2)
#endif
#define IS_SIMULATED(mutex) (HAS_TURN && !is_own(mutex) && !us_is_runtime(CALLER))

static int acquire_mutex(pthread_mutex_t *mutex, const struct timespec *deadline, bool waits) {
  bool is_refused = CHECKS_ERRORS(mutex) && us_holder_of(mutex, NULL) == us_this.strand;
  if (is_refused && waits) return EDEADLK;
  return ACQUIRE(mutex, us_delay_until_deadline(deadline, true), SYSTEM(pthread_mutex_trylock), waits ? SYSTEM(pthread_mutex_lock) : NULL,
                 SYSTEM(pthread_mutex_unlock));
}

/// The runtime takes too many locks to list them all. But it runs a cancellation handler inside one, and
/// so a blocked job may hold it.
static int lock_for_runtime(pthread_mutex_t *mutex) {
  bool (^attempt)(void) = ^bool { return !SYSTEM(pthread_mutex_trylock)(mutex); };
  if (attempt()) return 0;
  long holder = us_own.own_locks ? -1 : us_swift.strand_on_thread(OWNER_THREAD(mutex));
  if (holder < 0) return SYSTEM(pthread_mutex_lock)(mutex);
  NOTE_CALLER();
  if (us_holder_of(mutex, NULL) < 0) us_note_held(mutex, (void *)SYSTEM(pthread_mutex_unlock), holder);
  return us_swift.wait(US_LOCK, mutex, -1, attempt) == US_DONE ? 0 : SYSTEM(pthread_mutex_lock)(mutex);
}

int pthread_mutex_lock(pthread_mutex_t *mutex) {
  if (!us_this.carrier) return SYSTEM(pthread_mutex_lock)(mutex);
  if (is_own(mutex)) return us_own.own_locks++, SYSTEM(pthread_mutex_lock)(mutex);
  if (us_this.outside) return SYSTEM(pthread_mutex_lock)(mutex);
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
  if (is_own(mutex)) return us_own.own_locks -= us_own.own_locks > 0, SYSTEM(pthread_mutex_unlock)(mutex);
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

bool us_wait_for_signal(const void *condition, void *lock, int64_t timeout, us_lock_function try, us_lock_function take,
                        us_lock_function unlock) {
  void **frame = us_own.frame;
  // A thread outside may signal as soon as the lock is free, so it is released only once this waits.
  __block bool is_waiting = false;
  us_did_unlock(lock, false);
  us_outcome outcome = us_swift.wait(US_CONDITION, condition, timeout, ^bool {
    if (is_waiting) return true;
    unlock(lock);
    return !(is_waiting = true);
  });
  if (!is_waiting) unlock(lock);
  us_own.frame = frame;
  HAS_TURN ? us_acquire(lock, -1, try, take, unlock) : take(lock);
  return outcome != US_TIMED_OUT;
}

bool us_signal(const void *condition, bool all) {
  us_offer_switch();
  if (us_wake(condition, all) && !all) return true;
  if (HAS_TURN) us_invite(condition, all);
  return false;
}

static int wait_on(pthread_cond_t *condition, pthread_mutex_t *mutex, const struct timespec *deadline, void *caller) {
  // A deadline is on the simulation's clock, so an external thread stays for a timed wait.
  bool is_external = us_may_join() && !(deadline && HAS_TURN);
  __block int error = 0;
  void (^wait)(void) = ^{
    error = deadline ? SYSTEM(pthread_cond_timedwait)(condition, mutex, deadline) : SYSTEM(pthread_cond_wait)(condition, mutex);
  };
  if (us_is_runtime(caller)) {
    wait();
  } else if (is_external) {
    if (HAS_TURN) us_did_unlock(mutex, false);
    us_wait_externally(condition, 0, wait, mutex);
  } else if (!HAS_TURN || us_is_called_from("7ProcessC3run", 6)) {
    // `Process.run` waits for a thread of Foundation's to start.
    wait();
  } else if (!us_wait_for_signal(condition, mutex, us_delay_until_deadline(deadline, USES_WALL_CLOCK(condition)),
                                 (void *)SYSTEM(pthread_mutex_trylock), (void *)SYSTEM(pthread_mutex_lock),
                                 (void *)SYSTEM(pthread_mutex_unlock))) {
    error = ETIMEDOUT;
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
  return us_signal(condition, false) ? 0 : SYSTEM(pthread_cond_signal)(condition);
}

int pthread_cond_broadcast(pthread_cond_t *condition) {
  NOTE_CALLER();
  us_signal(condition, true);
  return SYSTEM(pthread_cond_broadcast)(condition);
}

#ifdef REACHES_LIBRARIES

#include <semaphore.h>

#define TIMED_READ_WRITE(name, try, take)                                                                        \
  int name(pthread_rwlock_t *lock, const struct timespec *deadline) {                                            \
    if (!HAS_TURN) return SYSTEM(name)(lock, deadline);                                                          \
    NOTE_CALLER();                                                                                               \
    return ACQUIRE(lock, us_delay_until_deadline(deadline, true), SYSTEM(try), SYSTEM(take), SYSTEM(pthread_rwlock_unlock)); \
  }
TIMED_READ_WRITE(pthread_rwlock_timedrdlock, pthread_rwlock_tryrdlock, pthread_rwlock_rdlock)
TIMED_READ_WRITE(pthread_rwlock_timedwrlock, pthread_rwlock_trywrlock, pthread_rwlock_wrlock)

int pthread_mutex_timedlock(pthread_mutex_t *mutex, const struct timespec *deadline) {
  if (!IS_SIMULATED(mutex)) return SYSTEM(pthread_mutex_timedlock)(mutex, deadline);
  NOTE_CALLER();
  return acquire_mutex(mutex, deadline, true);
}

// MARK: POSIX semaphores. Dispatch builds its own on them, and those are replaced above them.

static int take_semaphore(sem_t *semaphore, const struct timespec *deadline) {
  us_pass_switch_point();
  us_outcome outcome = us_swift.wait(US_SEMAPHORE, semaphore, us_delay_until_deadline(deadline, true),
                                     ^bool { return !sem_trywait(semaphore); });
  if (outcome == US_LEFT) return SYSTEM(sem_wait)(semaphore);
  return outcome == US_DONE ? 0 : (errno = ETIMEDOUT, -1);
}

int sem_wait(sem_t *semaphore) {
  NOTE_CALLER();
  if (!us_is_app(CALLER)) return SYSTEM(sem_wait)(semaphore);
  if (!us_may_join()) return HAS_TURN ? take_semaphore(semaphore, NULL) : SYSTEM(sem_wait)(semaphore);
  __block int result = sem_trywait(semaphore);
  if (result) us_wait_externally(semaphore, 0, ^{ result = SYSTEM(sem_wait)(semaphore); }, NULL);
  return result;
}

int sem_timedwait(sem_t *semaphore, const struct timespec *deadline) {
  NOTE_CALLER();
  return HAS_TURN && us_is_app(CALLER) ? take_semaphore(semaphore, deadline) : SYSTEM(sem_timedwait)(semaphore, deadline);
}

int sem_post(sem_t *semaphore) {
  if (HAS_TURN) us_invite(semaphore, false);
  int result = SYSTEM(sem_post)(semaphore);
  us_wake(semaphore, false);
  return result;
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
