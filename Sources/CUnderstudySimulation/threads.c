// Replaces the functions that start, join and end a thread.
#include "internal.h"

#include <limits.h>
#include <sys/mman.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/syscall.h>
#endif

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

void us_retire_thread(void) {
#ifdef __linux__
  // A process may have only so many mappings. Without its guard page the stack merges with its neighbours.
  pthread_attr_t attributes;
  char *stack = NULL;
  size_t size = 0, guard = 0;
  if (!pthread_getattr_np(pthread_self(), &attributes)) {
    pthread_attr_getstack(&attributes, (void **)&stack, &size), pthread_attr_getguardsize(&attributes, &guard);
    pthread_attr_destroy(&attributes);
    mprotect(stack - guard, guard, PROT_READ | PROT_WRITE);
  }
  while (true) syscall(SYS_exit, 0);
#else
  // Here a thread cannot end without its destructors, which would run the app's code.
  while (true) pause();
#endif
}

// MARK: Thread-specific values

static void (*_Atomic destructors[PTHREAD_KEYS_MAX])(void *);

// A sanitizer calls it before it is ready for instrumented code, which rules out `SYSTEM`.
__attribute__((disable_sanitizer_instrumentation))
int pthread_key_create(pthread_key_t *key, void (*destructor)(void *)) {
  int error = ((__typeof__(&pthread_key_create))dlsym(RTLD_NEXT, "pthread_key_create"))(key, destructor);
  if (!error && *key < PTHREAD_KEYS_MAX) destructors[*key] = destructor;
  return error;
}

void us_forget_thread_values(void) {
  for (pthread_key_t key = 0; key < PTHREAD_KEYS_MAX; key++) {
    bool is_apps = destructors[key] && us_is_app(destructors[key]);
    // Only a sanitizer keeps a number there, to count the rounds in which destructors are called.
    if (is_apps && (uintptr_t)pthread_getspecific(key) > PTHREAD_DESTRUCTOR_ITERATIONS) pthread_setspecific(key, NULL);
  }
}

// MARK: The app's threads

#ifdef REACHES_LIBRARIES
typedef struct {
  void *(*body)(void *);
  void *argument, *invitation;
  us_static *started_by;
} start;

// These keys are watched for as long as a simulation's thread, or an external one, has work to do.
#define ALIVE(thread) ((char *)(thread) + 1)
#define ALIVE_OUTSIDE(thread) ((char *)(thread) + 2)

// The system calls the destructors of a thread's values in rounds. Those of the first round release the
// app's objects, so the thread leaves its simulation only in the second.
static pthread_key_t exit_key;
enum { FIRST_ROUND = 1, SECOND_ROUND = 2 };

static void thread_will_end(void *round) {
  if (round == (void *)FIRST_ROUND) return (void)pthread_setspecific(exit_key, (void *)SECOND_ROUND);
  us_did_start_thread();
  us_unwatch(ALIVE(pthread_self())), us_unwatch(ALIVE_OUTSIDE(pthread_self()));
  us_wake((void *)pthread_self(), true);
  if (us_this.carrier) us_swift.leave();
}

__attribute__((constructor)) static void make_exit_key(void) { pthread_key_create(&exit_key, thread_will_end); }

static void *begin(void *pointer) {
  start self = *(start *)pointer;
  free(pointer);
  us_own.may_join = true, us_own.is_starting = !self.invitation, us_own.started_by = self.started_by;
  pthread_setspecific(exit_key, (void *)FIRST_ROUND);
  if (!self.invitation) return us_watch(ALIVE_OUTSIDE(pthread_self())), self.body(self.argument);
  __block void *result = NULL;
  us_swift.join(self.invitation, ^{ us_try_block(^{ result = self.body(self.argument); }); });
  return result;
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*body)(void *), void *argument) {
  NOTE_CALLER();
  if (us_this.outside || !(us_is_app(CALLER) || us_is_called_from("_CFThreadCreate", 1))) {
    return SYSTEM(pthread_create)(thread, attributes, body, argument);
  }
  // Foundation starts one thread that looks after all child processes.
  bool is_service = us_is_called_from("7ProcessC3run", 6);
  if (!is_service) us_take(US_TOOK_WORKER);
  void *invitation = !is_service && us_context() ? us_swift.invite(false) : NULL;
  start *self = malloc(sizeof *self);
  *self = (start){body, argument, invitation, !invitation && !is_service && us_own.record ? us_own.record() : NULL};
  int error = SYSTEM(pthread_create)(thread, attributes, begin, self);
  if (error && invitation) us_swift.withdraw(invitation);
  if (error) free(self);
  if (!error && !invitation) us_will_start_thread();
  if (!error && invitation && HAS_TURN) us_watch(ALIVE(*thread));
  return error;
}

int pthread_join(pthread_t thread, void **result) {
  NOTE_CALLER();
  bool is_external = HAS_TURN && us_is_watched(ALIVE_OUTSIDE(thread));
  const void *alive = is_external ? ALIVE_OUTSIDE(thread) : ALIVE(thread);
  if (HAS_TURN) us_swift.wait(is_external ? US_EXTERNAL_THREAD : US_THREAD, (void *)thread, -1, ^bool { return !us_is_watched(alive); });
  return SYSTEM(pthread_join)(thread, result);
}

void pthread_exit(void *result) {
  us_forget_landings();
  SYSTEM(pthread_exit)(result);
  __builtin_unreachable();
}
#else
// On Apple's systems a thread stays real. It would keep the turn while it waits for a descriptor. Nor could it
// leave at its end, since the loader frees its thread-local variables in the first round of destructors.
int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*body)(void *), void *argument) {
  NOTE_CALLER();
  if (us_context() && us_is_app(CALLER)) us_swift.refuse("pthread_create");
  return SYSTEM(pthread_create)(thread, attributes, body, argument);
}
#endif

int sched_yield(void) {
  if (!HAS_TURN || us_own.own_locks || !us_is_app(CALLER)) return SYSTEM(sched_yield)();
  NOTE_CALLER();
  us_swift.may_switch(true);
  return 0;
}
