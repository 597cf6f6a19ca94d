// The parts of a simulation that cannot be written in Swift: replacements for C functions, and functions
// with the calling conventions of Swift's runtime. Each replacement checks whether its caller is in a
// simulation. If so it calls one of the Swift callbacks below, and if not, the system's own function.
//
// A `void *` is an object or an address that only the other side understands. "External" means that a
// thread, a task or a block began outside the simulation.
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#pragma clang diagnostic ignored "-Wnullability-completeness"

#define US_ENUM enum __attribute__((enum_extensibility(closed)))
#define US_NAME(name) __attribute__((swift_name(#name)))

/// Swift's `UnownedSerialExecutor`. A null identity is the global pool.
typedef struct {
  void *identity;
  uintptr_t kind;
} us_executor;

/// A reading of a clock. Nanoseconds alone would not reach `Date.distantPast`.
typedef struct {
  int64_t seconds, nanoseconds;
} us_time;

/// Return addresses, the innermost first.
typedef struct {
  int count;
  void *addresses[12];
} us_call_stack;

/// What a thread blocks on.
typedef US_ENUM {
  US_LOCK US_NAME(lock),
  US_CONDITION US_NAME(condition),
  US_SEMAPHORE US_NAME(semaphore),
  /// A dispatch semaphore that began above zero, and so is given back by whoever takes it.
  US_PERMIT US_NAME(permit),
  US_GROUP US_NAME(group),
  US_WORK_ITEM US_NAME(workItem),
  US_THREAD US_NAME(thread),
  /// A thread that was started outside any simulation.
  US_EXTERNAL_THREAD US_NAME(externalThread),
  US_STATIC US_NAME(initializer),
  US_SLEEP US_NAME(sleep),
} us_obstacle;

/// How a wait ends.
typedef US_ENUM {
  US_DONE US_NAME(done),
  US_TIMED_OUT US_NAME(timedOut),
  /// The thread is outside the simulation now, and must call the system's own function.
  US_LEFT US_NAME(left),
} us_outcome;

/// What a simulation can hold that other tests may need: see `did_change_hold`.
typedef US_ENUM {
  US_HELD_PERMIT US_NAME(permit),
  US_HELD_GROUP US_NAME(group),
  US_HELD_SUSPENSION US_NAME(suspension),
} us_hold;

typedef US_ENUM {
  US_TIMER US_NAME(timer),
  US_DATA_ADD US_NAME(add),
  US_DATA_OR US_NAME(or),
  US_DATA_REPLACE US_NAME(replace),
  US_READ US_NAME(read),
  US_WRITE US_NAME(write),
  US_SIGNAL_SOURCE US_NAME(signal),
  US_OTHER_EVENTS US_NAME(otherEvents),
} us_source_kind;

typedef US_ENUM {
  US_ON_EVENT US_NAME(event),
  US_ON_CANCEL US_NAME(cancel),
  US_ON_REGISTRATION US_NAME(registration),
} us_handler;

/// What is done to a dispatch source or to a queue.
typedef US_ENUM {
  US_RESUME US_NAME(resume),
  US_SUSPEND US_NAME(suspend),
  US_ACTIVATE US_NAME(activate),
  US_CANCEL US_NAME(cancel),
  US_RELEASE US_NAME(release),
} us_source_change;

/// A dispatch source, as a simulation first meets it.
typedef struct {
  void *source, *queue;
  us_source_kind kind;
  /// Its file descriptor or its signal.
  uintptr_t handle;
  bool is_active, is_cancelled;
  int suspensions;
} us_source_state;

/// The times of a timer descriptor, in nanoseconds. With an interval of zero it does not repeat.
typedef struct {
  int64_t delay, interval;
} us_timer_setting;

/// What a static's initializer can take from a simulation.
enum {
  US_TOOK_BLOCK = 1,
  /// A task or a thread.
  US_TOOK_WORKER = 2,
  US_TOOK_TIMER = 4,
  US_TOOK_OBJECT = 8,
  /// An object such as a session, whose real form also serves whichever simulation uses it.
  US_TOOK_FORWARDER = 16,
};

/// A static whose initializer has taken something.
typedef struct us_static us_static;

/// What a swizzled method of Objective-C's is for.
typedef US_ENUM {
  US_DEFAULT_CENTER US_NAME(defaultCenter),
  US_OBSERVE US_NAME(observe),
  US_STANDARD_DEFAULTS US_NAME(standardDefaults),
  US_SUITE US_NAME(suite),
  US_COOKIES US_NAME(cookies),
  US_CACHE US_NAME(cache),
  US_SET_CACHE US_NAME(setCache),
  US_SHARED_SESSION US_NAME(sharedSession),
  US_MAKE_SESSION US_NAME(makeSession),
  US_MAKE_TIMER US_NAME(makeTimer),
  US_SCHEDULE_TIMER US_NAME(scheduleTimer),
  US_ADD_TIMER US_NAME(addTimer),
  US_PERFORM US_NAME(perform),
  US_PERFORM_IN_MODES US_NAME(performInModes),
  US_RUN US_NAME(run),
  US_RUN_UNTIL US_NAME(runUntil),
  US_RUN_ONCE US_NAME(runOnce),
  US_SLEEP_FOR US_NAME(sleepFor),
  US_SLEEP_UNTIL US_NAME(sleepUntil),
  US_UPTIME US_NAME(uptime),
  US_TAKE_LOCK US_NAME(takeLock),
  US_TRY_LOCK US_NAME(tryLock),
  US_UNLOCK US_NAME(unlock),
  US_AWAIT_SIGNAL US_NAME(awaitSignal),
  US_SIGNAL US_NAME(signal),
  US_BROADCAST US_NAME(broadcast),
  US_ADD_OPERATION US_NAME(addOperation),
  US_ADD_OPERATIONS US_NAME(addOperations),
  US_ADD_BLOCK US_NAME(addBlock),
  US_START_OPERATION US_NAME(startOperation),
  US_AWAIT_OPERATIONS US_NAME(awaitOperations),
  US_MAKE_EXPECTATION US_NAME(makeExpectation),
  US_FULFILL US_NAME(fulfill),
  US_AWAIT_EXPECTATIONS US_NAME(awaitExpectations),
  US_AWAIT_EXPECTATIONS_ASYNC US_NAME(awaitExpectationsAsync),
  US_EXPECT_NOTIFICATION US_NAME(expectNotification),
  /// The method is the test runner's own business, and runs outside the simulation.
  US_RUNS_OUTSIDE US_NAME(runsOutside),
  US_DEVICE_VALUE US_NAME(deviceValue),
  US_FORMAT US_NAME(format),
  US_CONFIGURE_FORMATTER US_NAME(configureFormatter),
  US_READ_FILE_DATES US_NAME(readFileDates),
  US_STAYS_REAL US_NAME(staysReal),
} us_purpose;

/// One call of a swizzled method. Pointer arguments and the floating-point one use separate registers.
typedef struct us_message {
  us_purpose purpose;
  const char *class_name, *selector;
  void *receiver, *first, *second, *third, *fourth, *fifth;
  /// The one number that it takes, or that it returns.
  double seconds;
  void *result;
  /// Calls the original with the arguments as they now are. One that schedules a timer only makes it.
  void (*_Nonnull call_original)(struct us_message *_Nonnull);
  void *method;
} us_message;

/// The replaced functions of Dispatch, for the Swift API that forwards to them on Apple's platforms.
typedef struct {
  void (*async)(void *queue, void *block);
  void (*group_async)(void *group, void *queue, void *block);
  void (*after)(uint64_t time, void *queue, void *block);
  void (*sync)(void *queue, void *block);
  void (*barrier_sync)(void *queue, void *block);
  void (*apply)(size_t count, void *queue, void *block);
  void (*group_notify)(void *group, void *queue, void *block);
  void (*item_notify)(void *item, void *queue, void *block);
  void (*leave)(void *group);
  long (*group_wait)(void *group, uint64_t time);
  long (*item_wait)(void *item, uint64_t time);
  long (*semaphore_wait)(void *semaphore, uint64_t time);
  long (*signal)(void *semaphore);
  void (*set_timer)(void *source, uint64_t start, uint64_t interval, uint64_t leeway);
  void (*on_event)(void *source, void *block);
  void (*on_cancel)(void *source, void *block);
  void (*on_registration)(void *source, void *block);
  uintptr_t (*data)(void *source);
  void (*resume)(void *object);
  void (*suspend)(void *object);
  void (*activate)(void *object);
  void (*cancel)(void *source);
} us_dispatch_functions;

/// Delays are in nanoseconds, and a negative one never passes. A `block` is a block of C's.
typedef struct {
  // Tasks. An `owner` is a `SimulatedTask`.

  /// Returns whether the simulation will start the task, in place of the runtime. `ending` is the
  /// runtime's function that completes it.
  bool (*did_create)(void *task, void *function, void *ending, us_executor executor, bool is_ours_to_start,
                     bool needs_test);
  /// Calls the block on a thread that is in no task and has the test's task-local values, and waits.
  void (*run_in_test)(void *block);
  /// Returns that `ending`, or null if the task must first come back to the simulation's thread.
  void *(*will_end)(void *owner);
  /// Returns whether the task must stop at the gate before it changes executors.
  bool (*will_switch)(void *owner, us_executor from, us_executor to, void *place);
  /// `job` is the task, or a job that the runtime has made to stand for it.
  void (*did_wake)(void *owner, void *job, bool is_for_main);
  /// Returns whether the simulation will run the task.
  bool (*did_wake_external_task)(void *task, bool is_for_main);
  bool (*may_external_task_join)(void);
  /// Returns whether it will call the block later, because one of its jobs is inside that actor.
  bool (*defer_deinit)(us_executor actor, void *block);

  // Clocks and random numbers

  us_time (*now)(bool is_wall_clock);
  /// A wait until a date has only the error of rounding left.
  void (*round_date_up)(void);
  bool (*fill_random)(void *bytes, size_t count);

  // Blocking

  /// Blocks until the block `attempt` returns true. It is called at first, and after each `wake` of `key`.
  us_outcome (*wait)(us_obstacle obstacle, const void *key, int64_t timeout, void *attempt);
  /// The same for a condition with no wake-up signal. Any thread may call `is_ready`, at any time.
  /// Polling stops at the end of the simulation, and only a `wake` of `key`, if there is one, helps then.
  us_outcome (*poll)(const char *name, const void *key, int64_t timeout, void *is_ready);
  /// Any thread may call it. Returns true only if a job is known to have been woken.
  bool (*wake)(const void *key, bool all);
  /// The caller has taken something that it must give back, or has given it back.
  void (*did_change_hold)(void *object, us_hold hold, bool is_taken);
  /// The strand that is waiting on the thread with this ID, or the caller's own, or -1.
  long (*strand_on_thread)(uint64_t thread);
  /// Lets other jobs run: all that are ready if `must_yield`, and otherwise those that a seed picks.
  void (*may_switch)(bool must_yield);

  // Threads. An invitation is a place among the ready jobs, kept for a thread that is on its way.

  void *(*invite)(bool is_external);
  void *(*did_reap)(const void *process, bool can_join);
  void (*withdraw)(void *invitation);
  /// Waits for the turn and calls the block, if there is one. The thread stays until it calls `leave`.
  void (*join)(void *invitation, void *block);
  void (*leave)(void);

  // Queues

  void (*async)(void *queue, void *block, bool is_barrier);
  /// Takes over a block that was submitted to a suspended queue, ahead of those that the queue has.
  void (*adopt_block)(void *queue, void *block, bool is_barrier);
  void (*after)(int64_t delay, bool follows_date, void *queue, void *block);
  void (*notify)(void *group_or_item, bool is_item, void *queue, void *block);
  /// Runs the block as a job once the block `is_ready`, which is polled, returns true.
  void (*run_when)(void *is_ready, void *block);
  /// Returns whether it has run the block.
  bool (*sync)(void *queue, void *block, bool is_barrier);
  void (*apply)(size_t count, void *block);
  /// These two are also called outside a simulation. The item captures an operation and its queue.
  void (*did_add_operation)(void *work_item, void **captures);
  void (*start_operation)(void *work_item, void *queue);

  // Sources. Those that return a flag return false for a source that no running simulation has.

  void (*adopt_source)(us_source_state state);
  bool (*set_source_timer)(void *source, int64_t delay, bool follows_date, uint64_t interval, uint64_t leeway);
  bool (*set_source_handler)(void *source, us_handler handler, void *block);
  bool (*merge_source_data)(void *source, uintptr_t data);
  bool (*get_source_data)(void *source, uintptr_t *data);
  /// The object may also be a queue.
  void (*change_source)(void *object, us_source_change change);
  /// Returns whether a source of the simulation's has taken the signal.
  bool (*deliver_signal)(int number);

  // Real I/O

  /// Fails the test, because a call of this name cannot be simulated on Apple's systems.
  void (*refuse)(const char *name);
  /// Foundation is sure to reap the children that it starts.
  void (*did_spawn)(const void *process, const char *path, bool will_be_reaped);
  /// Begins a transfer of `DispatchIO`'s, whose callbacks another thread hands to `continue_transfer`.
  /// With no block that only ends it.
  void *(*begin_transfer)(void *queue);
  void (*continue_transfer)(void *transfer, void *block, bool is_last);
  /// With no port and no socket, the host's name is about to be looked up.
  bool (*may_reach)(const char *host, int port, int socket);
  void (*did_resolve)(const char *host, const char *address);
  /// The socket gets a port, at which the simulation's other sockets may reach it.
  void (*will_bind)(int socket);
  /// The socket leads to another process, whose answers take real time.
  void (*did_connect)(int socket);
  bool (*is_remote)(int socket);
  /// Called for a descriptor that is watched at `us_key_of_file`, and for a timer that is set again.
  void (*did_close)(int file);
  void (*set_timer_file)(int file, us_timer_setting setting);
  /// Returns false if no simulation has the timer.
  bool (*get_timer_file)(int file, us_timer_setting *left);

  // Run loops. The main one is passed as null.

  void (*did_ask_for_run_loop)(void *loop);
  void (*add_timer)(void *loop, void *timer);
  void (*did_add_observer)(void);
  /// The timer was moved or invalidated. Any thread may call it.
  void (*did_change_timer)(void *timer);
  void (*perform)(void *loop, void *block);
  bool (*has_run_loop_work)(void *loop);
  /// Returns Core Foundation's result.
  int (*run_loop)(double seconds, bool returns_after_work, bool has_real_sources);
  /// Returns false if the simulation is not running that loop.
  bool (*wake_run_loop)(void *loop, bool stops);

  // The values of a `UserDefaults` that was made before the simulation

  /// The result is retained.
  void *(*copy_default)(void *key, void *suite);
  void (*set_default)(void *key, void *value, void *suite);

  // Statics and traps

  /// A static cannot be initialized again for the caller's simulation.
  void (*cannot_remake)(us_static *record);
  /// If the caller is another test, waits for the end of the simulation that a static belongs to.
  void (*await_simulation)(long simulation, us_static *record);
  /// `remade` is the static whose initializer was running again, or null.
  void (*did_trap)(us_static *remade);

  /// Returns false to have the original method called.
  bool (*receive)(us_message *_Nonnull message);
} us_callbacks;

#include "device.h"

/// What a thread knows of the simulation that it works for.
typedef struct {
  /// Its `Carrier`, and that carrier's `Scheduler`.
  void *carrier, *scheduler;
  /// The numbers of its simulation and of the strand that it is running.
  long simulation, strand;
  bool is_main, is_explored;
  /// While this is above zero the thread is in no simulation, whatever the other fields say.
  int outside;
  /// Whether it began outside, and has joined only until it next waits with no timeout.
  bool is_external;
  /// An external task that it is running, and the context that stands for that task.
  void *external_task, *external_task_owner;
  /// Set while it is inside a lock of the runtime's that cannot be seen, and while it ends its simulation.
  bool must_not_switch;
  /// Set while a task is sent to the gate only to get it off the thread.
  bool drops_task;
  /// The queue that it acts as, where that queue cannot really be entered.
  void *queue;
  /// How many awaits, locks and waits its job has passed without letting others run.
  int switch_points;
} us_thread;

/// After this many switch points a job lets the ready ones run. A real thread's time slice is about
/// as long, and few tests get this far, so most keep the plain order.
enum { US_TIME_SLICE = 1000 };

// MARK: The caller's context

void us_set_up(us_callbacks callbacks, us_executor gate, us_executor test_scope);
us_thread *_Nonnull us_this_thread(void);
/// The caller's `SimulatedTask`, or else its thread's `Carrier`, or null.
void *us_context(void);
/// The `SimulatedTask` that is noted in one of the runtime's tasks.
void *us_owner_of(void *task);
void us_set_owner(void *task, void *owner);
/// The calls that led to the replaced function which the thread called last.
us_call_stack us_callers(void);
/// Makes the Swift function that calls this count as that replaced function.
void us_note_caller(void);
/// Counts a reading of a clock towards the time slice, so that a loop which only reads it lets others run.
void us_pass_clock_reading(void);

// MARK: Threads

uint64_t us_thread_id(void);
uintptr_t us_thread_handle(void);
/// Starts a thread that is in no simulation, and returns whether that worked.
bool us_start_thread(void (*body)(void *), void *argument);
/// Ends the calling thread without returning from any call, and leaves its stack in place.
_Noreturn void us_retire_thread(void);
/// Keeps the destructors of the app's thread-specific values from running when the calling thread ends.
void us_forget_thread_values(void);
/// Interrupts a running thread to see where it is. The result is empty if that does not work.
us_call_stack us_sample(uintptr_t thread);
/// Lets `us_sample` reach the calling thread. Dispatch's threads block all signals.
void us_allow_sampling(void);

// MARK: Unwinding, which is only for a test that has failed

/// Calls `body`. Returns false if that called `us_unwind`, which releases the locks of its strand, and
/// leaks all else that its frames held.
bool us_try(void (*_Nonnull body)(void *), void *argument);
bool us_can_unwind(void);
_Noreturn void us_unwind(void);
/// Binds a `TaskLocal<Int>`. Given the result, `us_pop_task_locals` removes that and all later bindings.
void *us_push_task_local(void *key, const void *type);
void us_pop_task_locals(void *key, void *mark);

// MARK: Waking

/// Has `wake` called for this key, until as many calls of `us_unwatch`.
void us_watch(const void *key);
void us_unwatch(const void *key);
bool us_is_watched(const void *key);
const void *us_key_of_file(int file);
/// Gives the threads that were just started the time to reach their first wait. Only there can one join.
void us_await_starting_threads(void);
/// This key is watched while a thread that no running simulation owns waits inside the queue. When it
/// comes out, the queue's own address is woken.
const void *us_key_of_blocked_queue(void *queue);
/// The queues that the caller is inside. The result holds until it comes out of the innermost.
void *us_entered_queues(void);
/// Says that those will stay taken for some time.
void us_mark_queues_as_blocked(void *queues);

// MARK: Locks

/// Each returns zero, or `EBUSY`.
typedef int (*us_lock_function)(void *_Nonnull lock);
/// Takes a lock for the caller's strand, and returns the C library's result. With no `take` it only tries.
int us_acquire(void *lock, int64_t timeout, us_lock_function try_to_take, us_lock_function take, us_lock_function unlock);
void us_did_unlock(const void *lock, bool wakes_all);
/// Waits for a condition whose lock the caller holds, and takes the lock again. Returns false on a timeout.
bool us_wait_for_signal(const void *condition, void *lock, int64_t timeout, us_lock_function try_to_take,
                        us_lock_function take, us_lock_function unlock);
/// Wakes what waits for a condition in a simulation. Returns whether that has used up a single signal.
bool us_signal(const void *condition, bool all);
/// The strand of the caller's simulation that holds a lock, or -1, and where it took the lock.
long us_holder_of(const void *lock, us_call_stack *callers);
bool us_holds_any_lock(long simulation);
void us_forget_locks(long simulation);

// MARK: Real time

/// Notes that something outside any simulation will wake after this delay.
void us_note_real_delay(int64_t delay);
/// Whether such a delay, or a child process, has yet to end.
bool us_has_real_delay(void);
/// Whether the child has neither ended nor been reaped.
bool us_is_running(const void *process);
/// How many bytes a file descriptor has for reading, or at least 1 if it is ready at all, or else 0.
size_t us_readiness(int file, bool for_writing);
/// How often a simulation's code has read or written anything. It stays zero where that cannot be seen.
uint64_t us_transfer_count(void);
/// Makes a timer descriptor ready. Only Linux has any.
void us_expire_timer_file(int file);
/// For a timer that is running at the end. It goes on in real time if an external thread has set it, and otherwise
/// in the next simulation that its thread joins.
void us_leave_timer_file(int file, us_timer_setting left, bool is_external);
/// Whether the socket `server` takes what the socket `client` sends to this port.
bool us_serves(int server, int client, int port);

// MARK: Tasks

/// Returns false if the runtime has no hook, or if another library has taken it.
bool us_take_hook(void);
bool us_has_hook(void);
/// The task that a job is, or stands for. Null for any other job.
void *us_task_of(void *job);
int us_priority_of(void *task);
/// Runs one step of a task. Returns false if it was an external task that may not join.
bool us_run(void *task, void *job, us_executor executor);
void us_run_for_real(void *task, bool is_for_main);
void us_copy_task_locals(void *task);
void us_cancel(void *task);
void *us_current_task(void);
bool us_prefers_an_executor(void);
/// Has tasks stay where they are at this place, at which they would change to the pool only to sleep.
void us_skip_hop_at(void *place);

// MARK: Statics

/// Notes that the caller takes something, in case it is a static's initializer.
void us_take(unsigned what);
bool us_is_in_initializer(void);
/// The static whose initializer started the current task outside any simulation, or null.
us_static *us_static_of_task(void);
/// Whether code outside any simulation has used it, so that it is never initialized again.
bool us_stays(us_static *record);
unsigned us_taken_by(us_static *record);
void us_count_sleepers(us_static *record, int change);
void *us_initializer_of(us_static *record);
/// Whether a static's initializer has made this actor.
bool us_is_static_actor(void *actor);
/// Has the static that made this actor initialized again from now on, as if its initializer had started a task.
void us_remake_static_of(void *actor);
void us_set_running_simulation(long simulation);

// MARK: The system

/// The system's own version of a function that is replaced here.
void *us_system_function(const char *symbol);
/// The file of the image that holds an address, and the address at which that image begins.
const char *us_image_of(const void *address, uintptr_t *start);
/// Swift cannot call a class's method through a pointer. `argument` is null or points at two words.
void *us_call_class_method(void *method, void *type, const void *argument);
/// A function that one of the app's images still calls for real, or null.
const char *us_import_that_stays_real(void);
/// Has `did_trap` called before a crash goes its usual way.
void us_watch_for_traps(void);

// MARK: Objective-C

/// Returns false if the original must be called, since the caller's simulation does not take it.
bool us_offer(us_message *_Nonnull message, bool is_from_app);
/// The key at which an `NSCondition`'s signal is awaited. Its own address is the key of its lock.
const void *us_key_of_condition(void *condition);
/// The first method that is needed and was not found, or null.
const char *us_missing_method(void);
/// Whether an operation's class has a `start` of its own, which then is not the swizzled one.
bool us_overrides_start(void *operation);
/// Runs the real main run loop outside the simulation, until it has done some work or is woken. It does
/// not run if `is_woken`, which is asked once `us_wake_main_loop` can no longer be missed.
void us_run_main_loop(bool (*_Nonnull is_woken)(void));
void us_wake_main_loop(void);

// MARK: Dispatch

/// It is defined only where the system's libraries are out of reach.
extern const us_dispatch_functions us_dispatch;

void us_system_async(void *queue, void *block);
/// Leaves a block waiting for a group, a work item, or else its suspended queue. It runs only if a later
/// simulation sets it off.
void us_leave_behind(void *block, void *queue, bool is_barrier, void *awaited, bool is_item);
/// Calls `body` inside the real queue. Returns false if it was unwound.
bool us_system_sync(void *queue, bool is_barrier, void (*_Nonnull body)(void *), void *argument);
long us_system_wait(void *semaphore_or_group, bool is_group, uint64_t time);
void us_system_signal(void *semaphore);
/// Sets a handler of the real source.
void us_system_set_handler(void *source, us_handler handler, void *block);
uintptr_t us_system_source_data(void *source);
/// Whether the block is that of a `DispatchWorkItem`. The three after it take only such a block.
bool us_is_work_item(void *block);
bool us_is_cancelled(void *block);
bool us_is_barrier(void *block);
bool us_is_performed(void *block);
/// Whether those, and the fields of queues and semaphores, are read correctly with this Dispatch.
bool us_knows_dispatch(void);
const char *us_label_of(void *queue);
/// Null for a global queue.
void *us_target_of(void *queue);
bool us_is_serial(void *queue);
bool us_is_suspended(void *queue);
/// The value with which a semaphore was made.
long us_permits_of(void *semaphore);
// Dispatch's objects and blocks count their references in ways of their own.
void us_retain(void *object);
void us_release(void *object);
void *us_copy_block(void *block);
void us_release_block(void *block);
void us_call_block(void *block);
bool us_test_block(void *block);
void us_call_block_with(void *block, size_t index);
