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
#include <time.h>

#include "CUnderstudySimulation.h"

// The replacements pass plain pointers to the runtime, and know where its fields are in 64 bits.
#if __has_feature(ptrauth_calls) || !__LP64__
#error "UnderstudySimulation needs arm64 or x86-64. Build the tests for one of them, not for arm64e."
#endif

#pragma GCC visibility push(hidden)

extern us_callbacks us_swift;
extern us_device_callbacks us_device;
extern _Atomic bool us_is_in_use;
extern _Thread_local us_thread us_this;

/// A real dispatch queue that a thread is inside.
typedef struct us_entered_queue {
  struct us_entered_queue *outer;
  void *queue;
  bool is_marked;
} us_entered_queue;

/// What only the C code knows of a thread.
typedef struct {
  /// The frame of the replaced function that was called last, and how many such calls there have been.
  void **frame;
  unsigned long calls;
  /// How many of this package's own locks it holds.
  int own_locks;
  /// How many statics' initializers it is inside, what the innermost has taken, and its record.
  int initializers;
  unsigned taken;
  us_static *(^record)(void);
  struct making *making;
  /// The innermost static whose initializer has run before.
  us_static *remade;
  /// Whether it runs the app's own thread or dispatch block, and so may join a simulation that wakes it.
  bool may_join;
  /// Whether it was started outside any simulation, and has yet to reach its first wait.
  bool is_starting;
  /// The static whose initializer has started it outside any simulation, or null.
  us_static *started_by;
  /// Set while it is in a simulation but also serves real tests. It then has the seal, but not the clock.
  bool keeps_real_time;
  us_entered_queue *queues;
} us_private;
extern _Thread_local us_private us_own;
extern _Atomic long us_running_simulation;

/// Whether the caller's thread has a simulation's turn.
#define HAS_TURN (us_this.carrier && !us_this.outside)
/// Whether it may also wait there, which it must not do inside one of this package's own locks.
#define CAN_WAIT (HAS_TURN && !us_own.own_locks)
#define HAS_VIRTUAL_TIME (us_is_in_use && us_context() && !us_own.keeps_real_time)
#define NOTE_CALLER() (us_own.calls++, us_own.frame = __builtin_frame_address(0))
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

/// Guards the small tables here, each for a few instructions. A mutex would be one of the replaced ones.
static inline void us_spin(_Atomic bool *lock) {
  while (__c11_atomic_exchange(lock, true, __ATOMIC_ACQUIRE)) {}
}

// Each file uses only the files that are listed before it.

// context.c

__attribute__((visibility("default"))) SWIFT void *swift_task_getCurrent(void);
/// Notes in a task that a static's initializer has started it outside any simulation.
void us_set_static_of(void *task, us_static *record);

// callers.c and images.c

/// Whether code is the app's, the tests' or this package's, and not the system's.
bool us_is_app(const void *code);
/// The same where the system's code calls a replacement too, as it does a swizzled method.
bool us_is_in_app_image(const void *code);
bool us_is_systems_path(const char *path);
/// Visits each pointer through which a loaded Mach-O image calls one of the system's libraries.
void us_visit_system_imports(const void *header, void (*visit)(const char *name, void **pointer));
/// Points each alias of aliases.c at the Swift function that `find` returns for its name.
void us_bind_aliases(void *(*find)(const char *name));
/// Whether code is that of Swift's or C++'s runtime, at whose locks a simulation never switches.
bool us_is_runtime(const void *code);
/// Whether it is that of Dispatch's C library, or of its Swift API.
bool us_is_dispatch(const void *code);
bool us_is_dispatch_overlay(const void *code);
bool us_is_foundation(const void *code);
/// Follows the frame pointers from a frame of the calling thread.
us_call_stack us_follow_frames(void **frame);
/// Whether one of the nearest callers is a function of the system's with this text in its symbol.
bool us_is_called_from(const char *text, int depth);
/// Whether only Dispatch's Swift API and Foundation's locks lie between the app and the noted call.
bool us_is_called_by_app(void);

// switching.c

/// Lets a seed run other jobs first, if the app made the noted call.
void us_offer_switch(void);
/// The same at a call that a busy loop makes on each lap. It also counts towards the time slice.
void us_pass_switch_point(void);

// wakeups.c

/// Wakes what waits for a key inside a simulation. Returns true only if a job is known to have woken.
bool us_wake(const void *key, bool all);
const void *us_key_of_signal(int number);
/// Null for a file that is no pipe.
const void *us_key_of_pipe(int file);
/// The first is called by the thread that starts an external one, and the second by that at its first wait.
void us_will_start_thread(void);
void us_did_start_thread(void);
/// Whether the caller is an external thread that would join a simulation which woke it.
bool us_may_join(void);
/// Leaves the caller's simulation, calls `wait`, and joins the simulation that ended the wait, unless
/// that is `neighbour`. `held` is a condition's mutex, or null.
void us_wait_externally(const void *key, long neighbour, void (^wait)(void), pthread_mutex_t *held);
/// Invites the external threads that wait for a key. Call it before waking them.
void us_invite(const void *key, bool all);
/// Makes an external thread leave, since it has nothing more to do for the simulation.
void us_dismiss_external_thread(void);
/// Call them around the code that runs inside a real queue.
void us_did_enter_queue(us_entered_queue *entry, void *queue);
void us_will_leave_queue(us_entered_queue *entry);

// peeking.c

/// An option of a socket's, or zero for any other file.
int us_socket_option(int file, int option);
/// The three families of calls that wait for input, such as `read`, `recv` and `accept`.
typedef enum { US_READS, US_RECEIVES, US_ACCEPTS } us_reading;
/// Whether such a call suits the file, and a simulation could make the file ready without naming a host.
bool us_can_peek(int file, us_reading kind);
/// Blocks as a read would, but consumes nothing. Returns false, with `errno` set, where the read would fail.
bool us_peek(int file);

// descriptor_waits.c

/// How a wait for descriptors has ended.
typedef enum {
  US_READY,
  US_NOT_READY,
  /// `errno` says why.
  US_FAILED,
  /// A simulation has made one ready, and the caller has just come into that.
  US_JOINED,
  /// The caller must make the system's own call, which may still wait.
  US_LEFT_TO_SYSTEM,
} us_wait_end;

struct pollfd;
/// Waits in the caller's simulation, where waking `key`, if any, makes it look at once. An external thread that
/// is in none calls `wait_externally`, which must consume nothing.
us_wait_end us_wait_for_descriptors(const char *name, const void *key, struct pollfd *files, unsigned long count, int64_t timeout,
                                    us_wait_end (^wait_externally)(void));
void us_will_close(int file);
/// Makes a call that does not block, and brings in the threads whose waits it ends.
long us_change_descriptor(int file, long (^call)(void));
#ifdef REACHES_LIBRARIES
#define CHANGING(file, call) (CAN_WAIT ? us_change_descriptor(file, ^long { return call; }) : (call))
#else
#define CHANGING(file, call) (call)
#endif

// dispatch_sources.c

/// Whether any source listens to a pipe or a signal.
bool us_has_listeners(void);
/// Makes the sources that listen to one the caller's, which is about to set them off.
void us_take_listeners(const void *key);

// held_locks.c

void us_note_held(const void *lock, us_lock_function unlock, long strand);
void us_note_released(const void *lock);
bool us_holds_a_lock(void);
/// Unlocks what the caller's strand holds.
void us_release_locks(void);

// unwinding.c

bool us_try_block(void (^block)(void));
/// For a thread that is about to end without returning.
void us_forget_landings(void);
/// Whether a `Mutex` is still taken by frames that were unwound. It says so only once.
bool us_take_abandoned_mutex(const void *word);

// clocks.c

/// Both are in nanoseconds.
int64_t us_real_time(bool is_wall_clock);
int64_t us_virtual_time(bool is_wall_clock);
/// The delay until a deadline on one of the simulation's clocks.
int64_t us_delay_until_deadline(const struct timespec *deadline, bool is_wall_clock);
/// The unit of Dispatch's times.
double us_nanoseconds_per_tick(void);

// tasks.c

/// Hands a job for the main actor to the simulation. Returns false if it is no task that it takes.
bool us_wake_on_main(void *job);

// timer_files.c

/// Hands the timer that the calling thread has last set, if that is running, to the simulation that it has joined.
void us_adopt_timer_file(void);

// processes.c

/// Waits for the children that are being started. Until then each has a copy of every descriptor.
void us_await_spawns(void);

// io.c and hosts.c

struct msghdr;
/// The same as `sendmsg`, for a caller that can wait.
long us_send_message(int file, const struct msghdr *message, int flags);
/// Returns false, with `errno` set, for a socket that was connected to a host which the test has not named.
bool us_may_send(int file);

// foundation.c

void *us_default_run_loop_mode(void);

// files.c

/// Gives a file the simulation's date, if the system has just given it the real one.
void us_stamp(int file);

#pragma GCC visibility pop
