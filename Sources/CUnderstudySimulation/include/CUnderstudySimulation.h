// The parts of a simulation that Swift cannot spell: functions with the calling conventions of
// Swift's own runtime, and replacements for C functions. They decide nothing. Each finds out whether
// its caller is in a simulation and, if so, asks one of the Swift callbacks below.
//
// A `void *` is an object or an address that only the other side understands.
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/// Swift's `UnownedSerialExecutor`. A null identity is the global pool.
typedef struct {
  void *identity;
  uintptr_t kind;
} us_executor;

/// `member` is always the caller: its `SimulatedTask`, or else the `Turn` of its thread.
typedef struct {
  /// Returns whether the simulation will start the task, in place of the runtime. `ending` is the
  /// runtime's function that completes it.
  bool (*did_create)(void *member, void *task, void *function, void *ending, us_executor executor,
                     bool is_started);
  /// Returns that `ending`, or null if the task must first come back to the simulation's thread.
  void *(*will_end)(void *member);
  /// Returns whether the task must first wait for its turn.
  bool (*will_switch)(void *member, us_executor from, us_executor to, void *place);
  void (*did_wake)(void *member);
  void (*run_on_main_actor)(void *block);

  void (*async)(void *member, void *queue, void *block, bool is_barrier);
  void (*after)(void *member, uint64_t time, void *queue, void *block);
  void (*notify)(void *member, void *group, void *queue, void *block);
  /// Returns whether it has run the block.
  bool (*sync)(void *member, void *queue, void *block);
  long (*wait)(void *member, void *semaphore_or_group, bool is_group, uint64_t time);
  void (*did_compute_time)(void *member, uint64_t base, int64_t delta, uint64_t time);
  void (*did_make_source)(void *member, bool is_timer);
  /// These two are also called outside a simulation, where `member` is null.
  void (*did_add_operation)(void *member, void *work_item);
  void (*start_operation)(void *work_item, void *queue);
  void (*fill_random)(void *member, void *bytes, size_t count);
} us_callbacks;

/// What a thread knows of the simulation that it works for.
typedef struct {
  void *turn;
  /// Set while the thread counts as in `turn`'s simulation, or in none, whatever its task is.
  bool ignores_task;
} us_thread;

void us_set_up(us_callbacks callbacks, us_executor gate, us_executor test_scope);
/// Returns false if the runtime has no hook, or if another library has taken it.
bool us_take_hook(void);
bool us_has_hook(void);

/// The caller's place in a simulation, or null.
void *us_member(void);
us_thread us_get_thread(void);
void us_set_thread(us_thread thread);

/// The `SimulatedTask` that is noted in a task of the runtime.
void *us_owner_of(void *task);
void us_set_owner(void *task, void *owner);
/// Whether the task is running, or is queued on an executor.
bool us_is_active(void *task);
bool us_is_running(void *task);
void us_run(void *task, us_executor executor);
void us_cancel(void *task);
bool us_is_default_actor(us_executor executor);

/// The system's own version of a function that is replaced here.
void *us_system_function(const char *symbol);
/// The address at which the binary that holds this code begins.
void *us_image_start(void);
void *us_call_class_getter(void *getter, void *type);

// Dispatch's own functions, for a simulation to call when a block's turn has come.
void us_system_async(void *queue, void *block);
void us_system_sync(void *queue, void *block, bool is_barrier);
long us_system_wait(void *semaphore_or_group, bool is_group, uint64_t time);
/// Whether the block is that of a `DispatchWorkItem`, and then if that is cancelled, or a barrier.
bool us_is_work_item(void *block);
bool us_is_cancelled(void *block);
bool us_is_barrier(void *block);
/// Whether those are told rightly with this Dispatch.
bool us_knows_work_items(void);
const char *us_label_of(void *queue);
// Dispatch's objects and blocks count their references in ways of their own.
void us_retain(void *object);
void us_release(void *object);
void *us_copy_block(void *block);
void us_release_block(void *block);
void us_call_block(void *block);
