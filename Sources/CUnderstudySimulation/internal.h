// A function that is defined here under the system's name is linked in its place. `SYSTEM` finds the
// original, to which everything outside a simulation is passed on.
//
// On Linux every library finds these first, and REACHES_LIBRARIES is defined. On Apple's systems none
// does, so there only what the app's own code calls is replaced: see images.c, aliases.c and messages.c.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "CUnderstudySimulation.h"

// The replacements pass plain pointers to the runtime, and know where its fields are in 64 bits.
#if __has_feature(ptrauth_calls) || !__LP64__
#error "UnderstudySimulation needs arm64 or x86-64. Build the tests for one of them, not for arm64e."
#endif

#pragma GCC visibility push(hidden)

extern us_callbacks us_swift;
extern _Atomic bool us_is_in_use;
extern _Thread_local us_thread us_this;

/// What only the C code knows of a thread.
typedef struct {
  /// The frame of the replaced function that was called last.
  void **frame;
  /// How many of this package's own locks it holds.
  int own_locks;
  /// How many statics' initializers it is inside, what the innermost has taken, and its record.
  int initializers;
  unsigned taken;
  us_static *(^record)(void);
  /// Whether the app started it, and it is therefore no worker of Dispatch's.
  bool is_plain;
} us_private;
extern _Thread_local us_private us_own;

/// Whether the caller's thread has a simulation's turn.
#define HAS_TURN (us_this.carrier && !us_this.outside)
#define NOTE_CALLER() (us_own.frame = __builtin_frame_address(0))
#define CALLER __builtin_return_address(0)
#define OUTSIDE(call)           \
  ({                            \
    us_this.outside++;          \
    __auto_type result = call;  \
    us_this.outside--;          \
    result;                     \
  })
#define BLOCK(pointer) ((void (^)(void))(pointer))
#define FIELD(type, object, offset) ((_Atomic(type) *)((char *)(object) + (offset)))

/// The next function of that name after ours, which is the system's. It is looked up once.
#define SYSTEM(function) SYSTEM_AS(function, #function)
#define SYSTEM_AS(function, symbol)                                             \
  ({                                                                            \
    static void *found;                                                         \
    void *known = __atomic_load_n(&found, __ATOMIC_RELAXED);                    \
    if (!known) __atomic_store_n(&found, known = us_system_function(symbol), __ATOMIC_RELAXED); \
    (__typeof__(&function))known;                                               \
  })

// Swift's calling conventions. An async function never returns: `return f(…)` jumps to `f`.
#define SWIFT __attribute__((swiftcall))
#define ASYNC __attribute__((swiftasynccall))
#define FRAME __attribute__((swift_async_context))
#define SELF __attribute__((swift_context))
#define RESULT __attribute__((swift_indirect_result))

/// For the few instructions that the tables here need, where a mutex would be a replaced one.
static inline void us_spin(_Atomic bool *lock) {
  while (__c11_atomic_exchange(lock, true, __ATOMIC_ACQUIRE)) {}
}

/// Whether code is the app's, the tests' or this package's, and not the system's.
bool us_is_app(const void *code);
/// The same where the system's code calls a replacement too, as it does a swizzled method.
bool us_is_in_app_image(const void *code);
bool us_is_systems_path(const char *path);
/// Visits each pointer through which a loaded Mach-O image calls one of the system's libraries.
void us_visit_system_imports(const void *header, void (*visit)(const char *name, void **pointer));
/// Whether it is that of Swift's or C++'s runtime, at whose locks no run switches.
bool us_is_runtime(const void *code);
/// Whether one of the noted callers is the system's function with this text in its symbol.
bool us_is_called_from(const char *text, int depth);
/// Whether only Dispatch's Swift API and Foundation's locks lie between the app and the noted call.
bool us_is_called_by_app(void);
/// Lets an explored run switch, if the app made the noted call.
void us_offer_switch(void);

bool us_holds_a_lock(void);
/// Unlocks what the caller's strand holds.
void us_release_locks(void);
/// Wakes what waits for a key inside a simulation. Returns whether anything did.
bool us_wake(const void *key, bool all);
/// Waits for real on a thread of the app's, which then joins the simulation that woke it, if any did.
/// `step_aside` runs its argument without the locks that the thread holds.
void us_wait_as_stranger(const void *key, void (^wait)(void), void (^step_aside)(void (^)(void)));
/// Call it before waking threads that are outside the simulation.
void us_invite(const void *key, bool all);
/// Makes a guest leave, since it has nothing more to do for the simulation. Returns whether it was one.
bool us_dismiss_guest(void);

/// Hands a job for the main actor to the simulation. Returns false if it is no task that it takes.
bool us_wake_on_main(void *job);
/// The delay until one of Dispatch's times.
int64_t us_delay_until(uint64_t time);
int64_t us_real_time(bool is_wall_clock);
/// The unit of Dispatch's times.
double us_nanoseconds_per_tick(void);

#pragma GCC visibility pop
