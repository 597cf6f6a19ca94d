// Replaces the functions of Swift's runtime that start a task or move it to another executor.
#include "dispatch.h"

// What is relied on of the runtime's own layout. A simulation checks it before its first run.
enum {
  FLAGS_OFFSET = 32,  // It begins with a job's kind.
  RESUME_OFFSET = 56,
  FRAME_OFFSET = 64,
  STOLEN_TASK_OFFSET = 64,
  STEALER_KIND = 197,
};
enum { IS_CHILD = 1 << 8, COPIES_LOCALS = 1 << 10, START_AT_ONCE = 1 << 12 };
enum { FIRST_EXECUTOR = 0, GROUP = 1, RESULT_TYPE = 4, PREFERRED_EXECUTOR = 5, OWNED_PREFERRED_EXECUTOR = 6 };

typedef struct task_option {
  size_t kind;
  struct task_option *next;
  us_executor executor;
} task_option;
typedef struct { void *task, *frame; } new_task;
/// How an async function is passed: the distance to its code, and the size of its frame.
typedef struct { int32_t distance; uint32_t frame_size; } async_function;
typedef ASYNC void (*continuation)(FRAME void *);

SWIFT us_executor swift_task_getCurrentExecutor(void);
SWIFT us_executor swift_task_getMainExecutor(void);
SWIFT us_executor swift_task_getPreferredTaskExecutor(void);
SWIFT void swift_task_enqueue(void *, us_executor);
SWIFT void swift_task_enqueueTaskOnExecutor(void *, us_executor);
SWIFT void swift_task_localsCopyTo(void *);
void *swift_retain(void *);
SWIFT void swift_task_cancel(void *);
SWIFT size_t swift_task_currentPriority(void *);
SWIFT void swift_job_run(void *, us_executor);
SWIFT void *swift_task_alloc(size_t);
SWIFT void swift_task_dealloc(void *);
ASYNC void swift_task_switch(FRAME void *, continuation, us_executor);

static us_executor gate, test_scope;
static _Thread_local void *async_let;

void us_set_up(us_callbacks callbacks, us_executor new_gate, us_executor new_test_scope) {
  us_swift = callbacks, gate = new_gate, test_scope = new_test_scope;
}

void *us_task_of(void *job) {
  uint8_t kind = *FIELD(uint8_t, job, FLAGS_OFFSET);
  return kind == 0 ? job : kind == STEALER_KIND ? *FIELD(void *, job, STOLEN_TASK_OFFSET) : NULL;
}
int us_priority_of(void *task) { return (int)swift_task_currentPriority(task); }
void us_copy_task_locals(void *task) { swift_task_localsCopyTo(task); }
void us_cancel(void *task) { swift_task_cancel(task); }

static bool is_default_actor(us_executor executor) { return executor.identity && !executor.kind; }

static bool is_custom(us_executor executor) {
  return executor.identity && !is_default_actor(executor) && executor.identity != swift_task_getMainExecutor().identity;
}

// MARK: Running

static _Thread_local struct { continuation resume; bool is_refused; } step;

/// Runs in place of the function at which a task resumes. A step that is unwound so still ends in the
/// runtime, which then releases the task's actor.
__attribute__((noinline)) static ASYNC void take_step(void *frame) {
  continuation resume = step.resume;
  step.resume = NULL;
  bool is_refused = us_this.external_task == swift_task_getCurrent() && !us_swift.may_external_task_join();
  bool has_returned = !is_refused && us_try_block(^{ resume(frame); });
  step.is_refused = is_refused;
  if (has_returned) return;
  us_this.drops_task = true;
  return SYSTEM(swift_task_switch)(frame, resume, gate);
}

// A function with a `FRAME` marks its caller's frame pointer, on which a backtrace would crash.
static ASYNC void begin_step(FRAME void *frame) { return take_step(frame); }

bool us_run(void *task, void *job, us_executor executor) {
  // A job that stands for a task may find that it has nothing to do, and so may the task itself then.
  if (job != task) return swift_job_run(job, executor), true;
  step.resume = *FIELD(continuation, task, RESUME_OFFSET), step.is_refused = false;
  *FIELD(continuation, task, RESUME_OFFSET) = begin_step;
  swift_job_run(job, executor);
  if (step.resume) *FIELD(continuation, task, RESUME_OFFSET) = step.resume;
  step.resume = NULL, us_this.drops_task = false;
  return !step.is_refused;
}

void us_run_for_real(void *task, bool is_for_main) {
  OUTSIDE((swift_task_enqueue(task, is_for_main ? swift_task_getMainExecutor() : (us_executor){0}), 0));
}

// MARK: Ending

typedef ASYNC void (*ending)(FRAME void *, SELF void *error);
/// How the frame of every async function begins.
typedef struct { void *caller; ending return_to; } frame_header;
typedef struct { void *frame, *unused, *error; } postponed_end;
static ASYNC void end_task(FRAME void *, SELF void *);

static ASYNC void end_task_now(FRAME void *frame) {
  postponed_end postponed = *(postponed_end *)frame;
  swift_task_dealloc(frame);
  return end_task(postponed.frame, postponed.error);
}

// A task ends on the simulation's own thread, so that whoever awaits it is woken within that job.
static ASYNC void end_task(FRAME void *frame, SELF void *error) {
  ending complete = (ending)us_swift.will_end(us_owner_of(swift_task_getCurrent()));
  if (complete) return complete(frame, error);
  postponed_end *postponed = swift_task_alloc(sizeof *postponed);
  *postponed = (postponed_end){frame, NULL, error};
  return SYSTEM(swift_task_switch)(postponed, end_task_now, gate);
}

/// Hands a task that has not run yet to its simulation, and has its closure return to `end_task`.
static bool adopt(void *task, async_function *function, us_executor executor, bool is_ours_to_start, bool needs_test) {
  frame_header *frame = *FIELD(void *, task, FRAME_OFFSET);
  ending complete = frame->return_to;
  frame->return_to = end_task;
  void *code = (char *)function + function->distance;
  return us_swift.did_create(task, code, complete, executor, is_ours_to_start, needs_test);
}

// MARK: Waking

static bool wake(void *job, bool is_for_main) {
  void *task = us_task_of(job), *owner = task ? us_owner_of(task) : NULL;
  if (owner) return us_swift.did_wake(owner, job, is_for_main), true;
  return task == job && us_context() && us_swift.did_wake_external_task(task, is_for_main);
}

bool us_wake_on_main(void *job) { return wake(job, true); }

// The runtime calls this hook with whatever it would put on the global pool, as when it wakes a task.
typedef SWIFT void (*enqueue_function)(void *job);
static SWIFT void enqueue_hook(void *job, enqueue_function enqueue) {
  if (async_let && us_task_of(job) == job) {
    adopt(job, async_let, (us_executor){0}, true, false);
  } else if (!wake(job, false)) {
    OUTSIDE((enqueue(job), 0));
  }
}

static _Atomic(void *) *hook(void) {
  static _Atomic(void *) *_Atomic found;
  if (!found) found = dlsym(RTLD_DEFAULT, "swift_task_enqueueGlobal_hook");
  return found;
}
bool us_has_hook(void) { return hook() && *hook() == (void *)enqueue_hook; }
bool us_take_hook(void) {
  us_is_in_use = true;
  if (hook() && !*hook()) *hook() = (void *)enqueue_hook;
  return us_has_hook();
}

// MARK: Starting

/// Older runtimes have no preferred executors.
bool us_prefers_an_executor(void) {
  static _Atomic int is_known;
  if (!is_known) is_known = us_system_function("swift_task_getPreferredTaskExecutor") ? 1 : -1;
  return is_known > 0 && SYSTEM(swift_task_getPreferredTaskExecutor)().identity;
}

SWIFT new_task swift_task_create(size_t flags, task_option *options, void *type, async_function *function, void *captures) {
  bool is_simulated = us_context(), is_in_initializer = us_own.initializers && !us_this.outside;
  if (!is_simulated && !is_in_initializer) return SYSTEM(swift_task_create)(flags, options, type, function, captures);
  us_executor executor = {0};
  bool is_child = flags & IS_CHILD, has_preference = false, has_record = false;
  for (task_option *each = options; each; each = each->next) {
    uint8_t kind = each->kind;
    if (kind == FIRST_EXECUTOR) executor = each->executor;
    is_child |= kind == GROUP;
    has_record |= kind != FIRST_EXECUTOR && kind != RESULT_TYPE;
    has_preference |= (kind == PREFERRED_EXECUTOR || kind == OWNED_PREFERRED_EXECUTOR) && each->executor.identity;
  }
  if (executor.identity && executor.identity == test_scope.identity) {
    return SYSTEM(swift_task_create)(flags, options, type, function, captures);
  }
  us_take(US_TOOK_WORKER);
  bool is_started = flags & START_AT_ONCE;
  // A detached task needs the values by which an `#expect` finds its test, and none of its creator's.
  // Most get them just before their first step. But a task frees its memory in reverse order, so one that
  // begins with a name or a preference must get them while it is made, as must one that we do not start.
  bool needs_test = is_simulated && !is_child && !(flags & COPIES_LOCALS);
  __block new_task made = {0};
  if (needs_test && (has_record || !is_started || is_custom(executor))) {
    us_swift.run_in_test(^{ made = SYSTEM(swift_task_create)((flags & ~START_AT_ONCE) | COPIES_LOCALS, options, type, function, captures); });
    needs_test = false;
  }
  if (!made.task) made = SYSTEM(swift_task_create)(flags & ~START_AT_ONCE, options, type, function, captures);
  if (is_started) swift_retain(made.task);  // A started task keeps itself alive.
  if (!is_simulated) us_set_static_of(made.task, us_own.record());
  has_preference = !executor.identity && (has_preference || (is_child && us_prefers_an_executor()));
  if (!(is_simulated && adopt(made.task, function, executor, is_started && !has_preference, needs_test)) && is_started) {
    SYSTEM(swift_task_enqueueTaskOnExecutor)(made.task, executor);
  }
  return made;
}

// The runtime makes this kind of task by itself, so the hook above adopts it.
SWIFT void swift_asyncLet_begin(void *storage, task_option *options, void *type, async_function *function, void *captures,
                                void *result) {
  async_let = us_context() ? function : NULL;
  SYSTEM(swift_asyncLet_begin)(storage, options, type, function, captures, result);
  async_let = NULL;
}

// MARK: Switching

typedef struct { void *frame; continuation resume; us_executor to; } postponed_switch;

static ASYNC void go_on(FRAME void *frame) {
  postponed_switch postponed = *(postponed_switch *)frame;
  swift_task_dealloc(frame);
  return SYSTEM(swift_task_switch)(postponed.frame, postponed.resume, postponed.to);
}

static void *_Atomic skipped_hops[32];

void us_skip_hop_at(void *place) {
  size_t index = 0;
  while (index < 31 && skipped_hops[index] && skipped_hops[index] != place) index++;
  if (index < 31) skipped_hops[index] = place;
}

static bool is_skipped(void *place) {
  for (size_t index = 0; skipped_hops[index]; index++) {
    if (skipped_hops[index] == place) return true;
  }
  return false;
}

// Compiled code calls this wherever a task may change actors. The runtime would walk straight into
// an idle actor, so a simulated task is first sent to the gate, where it waits for its turn.
ASYNC void swift_task_switch(FRAME void *frame, continuation resume, us_executor to) {
  void *task = us_is_in_use ? swift_task_getCurrent() : NULL;
  void *owner = task ? us_owner_of(task) : NULL;
  if (!owner) return SYSTEM(swift_task_switch)(frame, resume, to);
  us_executor from = swift_task_getCurrentExecutor();
  if (!to.identity && is_skipped(resume) && !is_custom(from)) return resume(frame);
  // The runtime keeps a task on its thread if the executor stays the same, and a lock may count on that.
  bool stays = HAS_TURN && from.identity == to.identity && us_holds_a_lock();
  if (stays || !us_swift.will_switch(owner, from, to, resume)) return SYSTEM(swift_task_switch)(frame, resume, to);
  postponed_switch *postponed = swift_task_alloc(sizeof *postponed);
  *postponed = (postponed_switch){frame, resume, to};
  return SYSTEM(swift_task_switch)(postponed, go_on, gate);
}

// MARK: Cancellation

// Code often checks for cancellation and then takes a `Mutex`, which calls no function while it is free.
// So a seed may switch here, after the check.
#define IS_CANCELLED "$sScTss5NeverORszABRs_rlE11isCancelledSbvgZ"
#ifdef REACHES_LIBRARIES
SWIFT bool is_cancelled(void) __asm__(IS_CANCELLED);
SWIFT bool is_cancelled(void) {
  bool result = SYSTEM_AS(is_cancelled, IS_CANCELLED)();
  NOTE_CALLER();
  if (us_this.is_explored && !result) us_offer_switch();
  return result;
}
#endif

// MARK: Isolated deinitializers

// If the actor is taken, the runtime would later run the deinitializer on one of its own threads.
SWIFT void swift_task_deinitOnExecutor(void *object, void *work, us_executor executor, size_t flags) {
  void (^deinit)(void) = ^{ SYSTEM(swift_task_deinitOnExecutor)(object, work, executor, flags); };
#ifndef REACHES_LIBRARIES
  // The runtime would send it to the real main queue.
  bool needs_main_thread = HAS_TURN && !us_this.is_main && executor.identity == swift_task_getMainExecutor().identity;
  if (needs_main_thread) return us_swift.async(&_dispatch_main_q, ^{ ((SWIFT void (*)(void *))work)(object); }, false);
#endif
  bool may_wait = HAS_TURN && is_default_actor(executor) && swift_task_getCurrentExecutor().identity != executor.identity;
  if (!may_wait || !us_swift.defer_deinit(executor, deinit)) deinit();
}

// MARK: Calling originals

/// The system's `now` of any `Clock`. Swift cannot call a generic getter through a pointer.
SWIFT void us_system_clock_now(RESULT void *instant, void *type, void *conformance, SELF void *clock) {
  SYSTEM_AS(us_system_clock_now, "$ss5ClockP3now7InstantQzvgTj")(instant, type, conformance, clock);
}

void *us_call_class_method(void *method, void *type, const void *argument) {
  const uintptr_t *words = argument ?: (uintptr_t[2]){0};
  return ((SWIFT void *(*)(uintptr_t, uintptr_t, SELF void *))method)(words[0], words[1], type);
}
