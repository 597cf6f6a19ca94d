// The parts of a simulation that Swift cannot spell: functions with the calling conventions of
// Swift's own runtime, and replacements for C functions. Each finds out whether its caller is in a
// simulation and, if so, asks one of the Swift callbacks below.
//
// A `void *` is an object or an address that only the other side understands.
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

/// How a task that wants to change executors goes on.
typedef US_ENUM {
  US_HOP_DIRECT US_NAME(direct),
  US_HOP_GATED US_NAME(gated),
  US_HOP_SKIPPED US_NAME(skipped),
} us_hop;

/// What a thread blocks on.
typedef US_ENUM {
  US_LOCK US_NAME(lock),
  US_CONDITION US_NAME(condition),
  US_SEMAPHORE US_NAME(semaphore),
  US_GROUP US_NAME(group),
  US_WORK_ITEM US_NAME(workItem),
  US_THREAD US_NAME(thread),
  US_STATIC US_NAME(initializer),
  US_SLEEP US_NAME(sleep),
} us_obstacle;

/// How a wait ends. After the last, the caller is outside the simulation and must wait for real.
typedef US_ENUM {
  US_DONE US_NAME(done),
  US_TIMED_OUT US_NAME(timedOut),
  US_LEFT US_NAME(left),
} us_outcome;

typedef US_ENUM {
  US_TIMER US_NAME(timer),
  US_DATA_ADD US_NAME(add),
  US_DATA_OR US_NAME(or),
  US_DATA_REPLACE US_NAME(replace),
  US_FILE US_NAME(file),
  US_OTHER_EVENTS US_NAME(otherEvents),
} us_source_kind;

/// What is done to a dispatch source. The handler for `US_RESUME` is the one for events.
typedef US_ENUM {
  US_RESUME US_NAME(resume),
  US_SUSPEND US_NAME(suspend),
  US_ACTIVATE US_NAME(activate),
  US_CANCEL US_NAME(cancel),
  US_RELEASE US_NAME(release),
} us_source_change;

/// What a static's initializer can take from a simulation. The last is an object such as a session,
/// whose real one also serves whichever simulation uses it.
enum { US_TOOK_WORK = 1, US_TOOK_TIMER = 2, US_TOOK_OBJECT = 4, US_TOOK_FORWARDER = 8 };

/// A static that has taken something.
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
  US_STAYS_REAL US_NAME(staysReal),
} us_purpose;

/// One call of such a method. Its numbers and its pointers are passed apart, each in their own order.
typedef struct us_message {
  us_purpose purpose;
  const char *class_name, *selector;
  void *receiver, *first, *second, *third, *fourth;
  /// The one number that it takes, or that it returns.
  double seconds;
  void *result;
  /// Calls the original with the arguments as they now are. One that schedules a timer only makes it.
  void (*_Nonnull call_original)(struct us_message *_Nonnull);
  void *method;
} us_message;

/// The replaced functions, for the Swift API that is written anew on top of them.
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

/// Delays are in nanoseconds, and a negative one never passes.
typedef struct {
  /// Returns whether the simulation will start the task, in place of the runtime. `ending` is the
  /// runtime's function that completes it.
  bool (*did_create)(void *task, void *function, void *ending, us_executor executor, bool is_ours_to_start,
                     bool is_detached);
  /// Returns that `ending`, or null if the task must first come back to the simulation's thread.
  void *(*will_end)(void *owner);
  us_hop (*will_switch)(void *owner, us_executor from, us_executor to, void *place);
  /// `job` is the task, or one that the runtime has made to stand for it.
  void (*did_wake)(void *owner, void *job, bool is_for_main);
  /// A task from outside was woken. Returns whether the simulation will run it.
  bool (*did_wake_stranger)(void *task, bool is_for_main);
  bool (*may_stranger_join)(void);

  int64_t (*now)(bool is_wall_clock);
  bool (*fill_random)(void *bytes, size_t count);

  /// Blocks until the block `attempt` returns true. It is called again after each `wake` of `key`.
  us_outcome (*wait)(us_obstacle obstacle, const void *key, int64_t timeout, void *attempt);
  /// Returns whether anything was waiting. Any thread may call it.
  bool (*wake)(const void *key, bool all);
  void (*did_change_semaphore)(void *semaphore, bool is_taken);
  /// The strand that is waiting on the thread with this ID, or the caller's own, or -1.
  long (*strand_on_thread)(uint64_t thread);
  void (*may_switch)(void);
  void (*yield)(void);

  /// Each returns what the thread passes to `run_thread` or `join`, or null to leave it outside.
  void *(*will_start_thread)(void);
  void *(*invite)(void);
  void *(*did_reap)(const void *process, bool can_join);
  /// A null block withdraws the invitation.
  void (*run_thread)(void *invitation, void *block);
  void (*join)(void *invitation);
  void (*leave)(void);

  void (*async)(void *queue, void *block, bool is_barrier);
  void (*after)(int64_t delay, void *queue, void *block);
  void (*notify)(void *group_or_item, bool is_item, void *queue, void *block);
  /// Returns whether it has run the block.
  bool (*sync)(void *queue, void *block, bool is_barrier);
  void (*apply)(size_t count, void *block);
  /// One of the item's two captures is its operation.
  void (*did_add_operation)(void *work_item, void **captures);
  /// It is also called outside a simulation.
  void (*start_operation)(void *work_item, void *queue);

  void (*did_make_source)(void *source, void *queue, us_source_kind kind);
  void (*set_source_timer)(void *source, int64_t delay, uint64_t interval, uint64_t leeway);
  /// Each returns false for a source that the simulation did not make.
  bool (*set_source_handler)(void *source, us_source_change when, void *block);
  bool (*merge_source_data)(void *source, uintptr_t data);
  bool (*get_source_data)(void *source, uintptr_t *data);
  void (*change_source)(void *source, us_source_change change);

  /// Runs the block with the turn handed on and time held still.
  void (*do_real_work)(const char *name, void *block);
  void (*did_spawn)(const void *process, const char *path);
  /// Holds time for a transfer, whose callbacks another thread hands to `continue_transfer`.
  void *(*begin_transfer)(const char *name, void *queue);
  void (*continue_transfer)(void *transfer, void *block, bool is_last);
  /// `address` is what a name that may be reached has resolved to, or null.
  bool (*may_reach)(const char *host, int port, const char *address);

  /// The main run loop is passed as null.
  void (*did_ask_for_run_loop)(void *loop);
  void (*add_timer)(void *loop, void *timer);
  void (*did_add_observer)(void);
  void (*did_invalidate_timer)(void *timer);
  void (*perform)(void *loop, void *block);
  bool (*has_run_loop_work)(void *loop);
  /// Returns Core Foundation's result.
  int (*run_loop)(double seconds, bool returns_after_work, bool has_real_sources);
  /// Returns false if the simulation is not running that loop.
  bool (*wake_run_loop)(void *loop, bool stops);

  /// The values of a `UserDefaults` from before the simulation. The result is retained.
  void *(*copy_default)(void *key, void *suite);
  void (*set_default)(void *key, void *value, void *suite);

  /// A static cannot be made anew for the caller's simulation.
  void (*cannot_remake)(us_static *record);
  /// Waits for the simulation that a static belongs to, if the caller is another test.
  void (*await_simulation)(long simulation);
  void (*did_trap)(void);
  bool (*has_ended)(void);

  /// Returns false to have the original called.
  bool (*receive)(us_message *_Nonnull message);
} us_callbacks;

/// What a thread knows of the simulation that it works for.
typedef struct {
  /// Its `Carrier`, and the number of its simulation and of the strand that it is running.
  void *carrier;
  long simulation, strand;
  bool is_main, is_explored;
  /// While this is above zero the thread is in no simulation, whatever else says so.
  int outside;
  /// Whether it began outside, and has joined only until it next waits.
  bool is_guest;
  /// A task from outside that it is running, and the `SimulatedTask` that stands for that.
  void *stranger, *strangers_owner;
  /// Set while it is inside a lock of the runtime's that cannot be seen, where no run may switch.
  bool is_cancelling;
  /// Set while a task is sent to the gate only to get it off the thread.
  bool drops_task;
  /// The queue that it acts as, where that cannot really be entered.
  void *queue;
} us_thread;

void us_set_up(us_callbacks callbacks, us_executor gate, us_executor test_scope);

// MARK: Threads

us_thread *_Nonnull us_this_thread(void);
/// The caller's `SimulatedTask`, or else its thread's `Carrier`, or null.
void *us_member(void);
uint64_t us_thread_id(void);
uintptr_t us_thread_handle(void);
/// Starts a thread that is in no simulation, and returns whether that worked.
bool us_start_thread(void (*body)(void *), void *argument);
/// Calls the block. Returns false if that called `us_unwind`, which unlocks what its strand has
/// locked, and leaks all else that its frames held.
bool us_try(void *block);
bool us_can_unwind(void);
_Noreturn void us_unwind(void);
/// Ends the system call in which a thread waits.
void us_interrupt(uintptr_t thread);

/// The return addresses above the replaced function that was called last. Returns how many.
int us_callers(void **addresses, int count);
/// Has `wake` called for this key, until as many calls of `us_unwatch`.
void us_watch(const void *key);
void us_unwatch(const void *key);
bool us_is_watched(const void *key);

/// Each returns zero, or `EBUSY`.
typedef int (*us_lock_function)(void *_Nonnull lock);
/// Takes a lock for the caller's strand, and returns the C library's result. With no `take` it only tries.
int us_acquire(void *lock, int64_t timeout, us_lock_function try_to_take, us_lock_function take, us_lock_function unlock);
void us_did_unlock(const void *lock, bool wakes_all);
/// The strand that holds a lock, or -1, and the four callers that took it.
long us_holder_of(const void *lock, void **callers);
void us_forget_locks(long simulation);

/// Notes that something outside any simulation will wake after this delay.
void us_note_real_delay(int64_t delay);
/// Whether such a delay, or a child process, has yet to end.
bool us_has_real_delay(void);

// MARK: Tasks

/// Returns false if the runtime has no hook, or if another library has taken it.
bool us_take_hook(void);
bool us_has_hook(void);
/// The `SimulatedTask` that is noted in a task of the runtime.
void *us_owner_of(void *task);
void us_set_owner(void *task, void *owner);
/// The task that a job is, or stands for. Null for any other job.
void *us_task_of(void *job);
int us_priority_of(void *task);
/// Runs one step of a task. Returns false if it was a stranger that may not join.
bool us_run(void *task, void *job, us_executor executor);
void us_run_for_real(void *task, bool is_for_main);
void us_copy_task_locals(void *task);
void us_cancel(void *task);
void *us_current_task(void);
bool us_is_default_actor(us_executor executor);

// MARK: Statics

/// Notes that the caller takes something, in case it is a static's initializer.
void us_take(unsigned what);
bool us_is_in_initializer(void);
/// The static whose initializer started the current task outside any simulation, or null.
us_static *us_static_of_task(void);
bool us_stays(us_static *record);
void us_count_sleepers(us_static *record, int change);
void *us_initializer_of(us_static *record);
void us_set_running_simulation(long simulation);

// MARK: The system

/// The system's own version of a function that is replaced here.
void *us_system_function(const char *symbol);
/// The file of the image that holds an address, and the address at which that begins.
const char *us_image_of(const void *address, uintptr_t *start);
/// Swift cannot call a class's method through a pointer. `argument` is null or points at two words.
void *us_call_class_method(void *method, void *type, const void *argument);
/// A function that one of the app's images still calls for real, or null.
const char *us_import_that_stays_real(void);
/// Has `did_trap` called before a crash on a simulation's thread goes its usual way.
void us_watch_for_traps(void);

// MARK: Objective-C

/// Returns false if the original must be called, since the caller's simulation does not take it.
bool us_offer(us_message *_Nonnull message, bool is_from_app);
/// The first method that is needed and was not found, or null.
const char *us_missing_method(void);
/// Whether an operation's class has a `start` of its own, which then is not the swizzled one.
bool us_overrides_start(void *operation);

// MARK: Dispatch

/// Only where the system's libraries are out of reach.
extern const us_dispatch_functions us_dispatch;

void us_system_async(void *queue, void *block);
/// Returns false if the block was unwound.
bool us_system_sync(void *queue, void *block, bool is_barrier);
long us_system_wait(void *semaphore_or_group, bool is_group, uint64_t time);
void us_system_signal(void *semaphore);
void us_system_set_event_handler(void *source, void *block);
uintptr_t us_system_source_data(void *source);
void us_system_cancel(void *source);
/// Whether the block is that of a `DispatchWorkItem`, and then what holds for that.
bool us_is_work_item(void *block);
bool us_is_cancelled(void *block);
bool us_is_barrier(void *block);
bool us_is_performed(void *block);
/// Whether those, and the fields of queues and semaphores, are read rightly with this Dispatch.
bool us_knows_dispatch(void);
const char *us_label_of(void *queue);
/// Null for a global queue.
void *us_target_of(void *queue);
bool us_is_serial(void *queue);
bool us_is_suspended(void *queue);
/// Whether a semaphore began above zero, and so is given back by whoever takes it.
bool us_is_like_a_lock(void *semaphore);
// Dispatch's objects and blocks count their references in ways of their own.
void us_retain(void *object);
void us_release(void *object);
void *us_copy_block(void *block);
void us_release_block(void *block);
void us_call_block(void *block);
bool us_test_block(void *block);
void us_call_block_with(void *block, size_t index);
