// Replaces the functions of Swift's runtime that start a task or move it to another executor.
//
// A function that is defined here under the runtime's name is linked in its place. `SYSTEM` finds
// the original, to which everything outside a simulation is passed on.
#include "internal.h"

// What is relied on of the runtime's own layout. A simulation checks each before its first run.
enum {
  OWNER_OFFSET = 48,   // A field of every task that is reserved, and starts as null.
  FRAME_OFFSET = 64,
  STATUS_OFFSET = 96,  // Flags that debuggers read too.
  RUNNING = 0x800,
  QUEUED = 0x1000,
  START_AT_ONCE = 1 << 12,
};

typedef struct option {
  size_t kind;  // Zero names the executor on which the task starts.
  struct option *next;
  us_executor executor;
} option;
typedef struct { void *task, *frame; } new_task;
/// How an async function is passed: the distance to its code, and the size of its frame.
typedef struct { int32_t distance; uint32_t frame_size; } async_function;

SWIFT void *swift_task_getCurrent(void);
SWIFT us_executor swift_task_getCurrentExecutor(void);
SWIFT void swift_task_enqueueTaskOnExecutor(void *, us_executor);
void *swift_retain(void *);
SWIFT void swift_task_cancel(void *);
SWIFT void swift_job_run(void *, us_executor);
SWIFT void *swift_task_alloc(size_t);
SWIFT void swift_task_dealloc(void *);

us_callbacks us_swift;
static us_executor gate, test_scope;
static _Thread_local us_thread this_thread;
static _Thread_local struct { void *parent, *function; } async_let;

void us_set_up(us_callbacks callbacks, us_executor new_gate, us_executor new_test_scope) {
  us_swift = callbacks, gate = new_gate, test_scope = new_test_scope;
}

#define FIELD(type, task, offset) ((_Atomic(type) *)((char *)(task) + (offset)))
void *us_owner_of(void *task) { return *FIELD(void *, task, OWNER_OFFSET); }
void us_set_owner(void *task, void *owner) { *FIELD(void *, task, OWNER_OFFSET) = owner; }
bool us_is_active(void *task) { return *FIELD(uint32_t, task, STATUS_OFFSET) & (RUNNING | QUEUED); }
bool us_is_running(void *task) { return *FIELD(uint32_t, task, STATUS_OFFSET) & RUNNING; }
void us_run(void *task, us_executor executor) { swift_job_run(task, executor); }
void us_cancel(void *task) { swift_task_cancel(task); }
bool us_is_default_actor(us_executor executor) { return executor.identity && !executor.kind; }
us_thread us_get_thread(void) { return this_thread; }
void us_set_thread(us_thread thread) { this_thread = thread; }
void *us_system_function(const char *symbol) { return dlsym(RTLD_NEXT, symbol); }
void *us_image_start(void) {
  Dl_info image;
  return dladdr((void *)us_image_start, &image) ? image.dli_fbase : NULL;
}

// Until the first simulation has begun, a task's reserved field is not even read.
_Atomic bool us_is_in_use;

void *us_member(void) {
  if (!us_is_in_use) return NULL;
  void *task = swift_task_getCurrent();
  if (!task || this_thread.ignores_task) return this_thread.turn;
  void *owner = *FIELD(void *, task, OWNER_OFFSET);
  if (owner || !this_thread.turn) return owner;
  // Another test's task may run on this thread. A test scope's runs for whoever calls it.
  return swift_task_getCurrentExecutor().identity == test_scope.identity ? this_thread.turn : NULL;
}

// MARK: Ending

typedef ASYNC void (*continuation)(FRAME void *);
typedef ASYNC void (*ending)(FRAME void *, SELF void *error);
/// How the frame of every async function begins.
typedef struct { void *caller; ending return_to; } frame_header;
typedef struct { void *frame, *unused, *error; } postponed_end;
ASYNC void swift_task_switch(FRAME void *, continuation, us_executor);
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
static bool adopt(void *parent, void *task, async_function *function, us_executor executor,
                  bool is_started) {
  frame_header *frame = *FIELD(void *, task, FRAME_OFFSET);
  ending complete = frame->return_to;
  frame->return_to = end_task;
  void *code = (char *)function + function->distance;
  return us_swift.did_create(parent, task, code, complete, executor, is_started);
}

// MARK: Waking

// The runtime calls this hook with whatever it would put on the global pool, as when it wakes a task.
typedef SWIFT void (*enqueue_function)(void *job);
static SWIFT void enqueue_hook(void *job, enqueue_function enqueue) {
  bool is_task = ((uint8_t *)job)[4 * sizeof(void *)] == 0;
  if (is_task && async_let.parent) {
    adopt(async_let.parent, job, async_let.function, (us_executor){0}, true);
  } else if (is_task && us_owner_of(job)) {
    us_swift.did_wake(us_owner_of(job));
  } else {
    enqueue(job);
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

SWIFT new_task swift_task_create(size_t flags, option *options, void *type,
                                 async_function *function, void *captures) {
  us_executor executor = {0};
  void *member = us_member();
  for (option *each = options; member && each; each = each->next) {
    if ((each->kind & 0xff) == 0) executor = each->executor;
  }
  if (!member || executor.identity == test_scope.identity) {
    return SYSTEM(swift_task_create)(flags, options, type, function, captures);
  }
  new_task made = SYSTEM(swift_task_create)(flags & ~START_AT_ONCE, options, type, function, captures);
  bool is_started = flags & START_AT_ONCE;
  if (is_started) swift_retain(made.task);  // A started task keeps itself alive.
  if (!adopt(member, made.task, function, executor, is_started) && is_started) {
    SYSTEM(swift_task_enqueueTaskOnExecutor)(made.task, executor);
  }
  return made;
}

// The runtime makes this kind of task by itself, so the hook above adopts it.
SWIFT void swift_asyncLet_begin(void *storage, option *options, void *type,
                                async_function *function, void *captures, void *result) {
  async_let.parent = us_member(), async_let.function = function;
  SYSTEM(swift_asyncLet_begin)(storage, options, type, function, captures, result);
  async_let.parent = NULL;
}

// MARK: Switching

typedef struct { void *frame; continuation resume; us_executor to; } postponed_switch;

static ASYNC void go_on(FRAME void *frame) {
  postponed_switch postponed = *(postponed_switch *)frame;
  swift_task_dealloc(frame);
  return SYSTEM(swift_task_switch)(postponed.frame, postponed.resume, postponed.to);
}

// Compiled code calls this wherever a task may change actors. The runtime would walk straight into
// an idle actor, so a simulated task is first sent to the gate, where it waits for its turn.
ASYNC void swift_task_switch(FRAME void *frame, continuation resume, us_executor to) {
  void *task = us_is_in_use ? swift_task_getCurrent() : NULL;
  void *owner = task ? *FIELD(void *, task, OWNER_OFFSET) : NULL;
  if (!owner || !us_swift.will_switch(owner, swift_task_getCurrentExecutor(), to, resume)) {
    return SYSTEM(swift_task_switch)(frame, resume, to);
  }
  postponed_switch *postponed = swift_task_alloc(sizeof *postponed);
  *postponed = (postponed_switch){frame, resume, to};
  return SYSTEM(swift_task_switch)(postponed, go_on, gate);
}

#ifdef __linux__
SWIFT us_executor swift_task_getMainExecutor(void);

// The runtime would put an `isolated deinit` straight on the main queue.
SWIFT void swift_task_deinitOnExecutor(void *object, void *deinit, us_executor on, size_t flags) {
  void (^run)(void) = ^{ SYSTEM(swift_task_deinitOnExecutor)(object, deinit, on, flags); };
  bool must_hop = us_member() && on.identity == swift_task_getMainExecutor().identity &&
                  on.identity != swift_task_getCurrentExecutor().identity;
  must_hop ? us_swift.run_on_main_actor(run) : run();
}
#endif

// MARK: Calling originals

/// The system's `now` of any `Clock`. Swift cannot call a generic getter through a pointer.
SWIFT void us_system_clock_now(RESULT void *instant, void *type, void *conformance,
                               SELF void *clock) {
  SYSTEM_AS(us_system_clock_now, "$ss5ClockP3now7InstantQzvgTj")(instant, type, conformance, clock);
}

/// Calls a class's getter, which Swift cannot do through a pointer either. The result is retained.
void *us_call_class_getter(void *getter, void *type) {
  return ((SWIFT void *(*)(SELF void *))getter)(type);
}
