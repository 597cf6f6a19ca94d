// Replaces Dispatch's sources.
//
// A source belongs to whoever last set it off: to one simulation, or to the real Dispatch. It is always a
// real source too, which keeps its state and traps where it would. But while a simulation has it, the real
// source has no handlers and no timer. So that it can change hands, what the app sets is also kept here.
#include "dispatch.h"

extern char _dispatch_source_type_timer, _dispatch_source_type_data_add, _dispatch_source_type_data_or,
    _dispatch_source_type_data_replace, _dispatch_source_type_read, _dispatch_source_type_write, _dispatch_source_type_signal;

enum { REAL = 0, HANDLER_COUNT = 3 };

typedef struct record {
  struct record *next;
  us_source_state state;
  void *handlers[HANDLER_COUNT];
  /// The simulation that has it, or `REAL`.
  long owner;
  /// The timer as it was last set. Whoever takes the source starts it afresh, unless it may have fired for
  /// the last time, which it has not before the real uptime `due`.
  struct { bool is_set, has_started; int64_t delay, due; uint64_t interval, leeway; } timer;
  /// A simulation polls a file descriptor itself, so it keeps the real source suspended.
  bool is_held;
  /// The pipe or the signal that it listens to, and the next source that has one.
  const void *trigger;
  struct record *next_listener;
} record;

static record *listeners;

static record *records[1024];
#define BUCKET(source) (&records[(uintptr_t)(source) / 16 % 1024])
static _Atomic bool is_busy;

static record **link_to(void *source) {
  record **link = BUCKET(source);
  while (*link && (*link)->state.source != source) link = &(*link)->next;
  return link;
}

/// Changes a source's record under the lock, and returns a copy. Its `source` is null if there is none.
static record edit(void *source, void (^change)(record *)) {
  // Every queue and group that the process releases is looked up here.
  if (!__atomic_load_n(BUCKET(source), __ATOMIC_RELAXED)) return (record){0};
  us_spin(&is_busy);
  record *found = *link_to(source);
  if (found && change) change(found);
  record copy = found ? *found : (record){0};
  is_busy = false;
  return copy;
}

void us_system_set_handler(void *source, us_handler handler, void *block) {
  __auto_type set = handler == US_ON_EVENT    ? SYSTEM(dispatch_source_set_event_handler)
                    : handler == US_ON_CANCEL ? SYSTEM(dispatch_source_set_cancel_handler)
                                              : SYSTEM(dispatch_source_set_registration_handler);
  OUTSIDE((set(source, block), 0));
}

uintptr_t us_system_source_data(void *source) { return SYSTEM(dispatch_source_get_data)(source); }

static bool is_resumed(us_source_state state) { return state.is_active && !state.suspensions; }

// MARK: Changing hands

static void hold_real_source(void *source, bool holds) {
  __block bool changes = false;
  edit(source, ^(record *known) { changes = known->is_held != holds, known->is_held = holds; });
  if (changes) OUTSIDE(((holds ? SYSTEM(dispatch_suspend) : SYSTEM(dispatch_resume))(source), 0));
}

static void give_to_simulation(record known) {
  void *source = known.state.source;
  if (known.owner == REAL) {
    if (known.state.kind == US_TIMER) OUTSIDE((SYSTEM(dispatch_source_set_timer)(source, ~0ull, ~0ull, 0), 0));
    for (us_handler each = 0; each < HANDLER_COUNT; each++) {
      if (known.handlers[each]) us_system_set_handler(source, each, NULL);
    }
  }
  if (known.state.kind == US_READ || known.state.kind == US_WRITE) hold_real_source(source, true);
  us_swift.adopt_source(known.state);
  for (us_handler each = 0; each < HANDLER_COUNT; each++) {
    bool is_over = each != US_ON_CANCEL && (known.state.is_cancelled || (each == US_ON_REGISTRATION && known.state.is_active));
    if (known.handlers[each] && !is_over) us_swift.set_source_handler(source, each, known.handlers[each]);
  }
  if (known.timer.is_set) us_swift.set_source_timer(source, known.timer.delay, false, known.timer.interval, known.timer.leeway);
}

static void give_to_dispatch(record known) {
  void *source = known.state.source;
  if (known.state.queue) OUTSIDE((dispatch_set_target_queue(source, known.state.queue), 0));
  // The real source may still have an event pending that the simulation has long handled.
  if (known.state.is_cancelled) known.handlers[US_ON_EVENT] = NULL;
  for (us_handler each = 0; each < HANDLER_COUNT; each++) us_system_set_handler(source, each, known.handlers[each]);
  uint64_t start = known.timer.delay < 0 ? ~0ull : dispatch_time(0, known.timer.delay);
  if (known.timer.is_set) SYSTEM(dispatch_source_set_timer)(source, start, known.timer.interval, known.timer.leeway);
  hold_real_source(source, false);
}

/// Makes the source the caller's, unless a running simulation has it. Call it before setting a source off.
static void take(void *source) {
  if (!us_is_in_use || us_this.outside) return;
  uintptr_t data;
  long caller = us_context() ? us_running_simulation ?: -1 : REAL;
  record known = edit(source, NULL);
  if (!known.state.source || known.owner == caller || us_swift.get_source_data(source, &data)) return;
  bool repeats = known.timer.interval < INT64_MAX;
  known.timer.is_set &= repeats || !known.timer.has_started || us_real_time(false) < known.timer.due;
  edit(source, ^(record *each) { each->owner = caller, each->timer.is_set = known.timer.is_set, each->timer.due = 0; });
  caller == REAL ? give_to_dispatch(known) : give_to_simulation(known);
}

bool us_has_listeners(void) { return __atomic_load_n(&listeners, __ATOMIC_RELAXED); }

void us_take_listeners(const void *key) {
  if (!us_has_listeners() || !us_is_in_use || us_this.outside) return;
  // Taking one needs the lock, so each lap looks for the next address.
  for (void *last = NULL, *next = NULL;; last = next, next = NULL) {
    us_spin(&is_busy);
    for (record *each = listeners; each; each = each->next_listener) {
      void *source = each->state.source;
      if (each->trigger == key && each->handlers[US_ON_EVENT] && source > last && (!next || source < next)) next = source;
    }
    if (next) us_retain(next);
    is_busy = false;
    if (!next) return;
    take(next), us_release(next);
  }
}

static void release_handlers(void *source) {
  __block record old = {0};
  edit(source, ^(record *known) { old = *known, memset(known->handlers, 0, sizeof known->handlers); });
  for (us_handler each = 0; each < HANDLER_COUNT; each++) _Block_release(old.handlers[each]);
}

// MARK: The replaced functions

void *dispatch_source_create(void *type, uintptr_t handle, uintptr_t mask, void *queue) {
  us_take(US_TOOK_TIMER);
  bool is_simulated = us_context();
  void *source = OUTSIDE(SYSTEM(dispatch_source_create)(type, handle, mask, is_simulated ? NULL : queue));
  if (!source || us_this.outside) return source;
  us_source_kind kind = type == &_dispatch_source_type_timer          ? US_TIMER
                        : type == &_dispatch_source_type_data_add     ? US_DATA_ADD
                        : type == &_dispatch_source_type_data_or      ? US_DATA_OR
                        : type == &_dispatch_source_type_data_replace ? US_DATA_REPLACE
                        : type == &_dispatch_source_type_read         ? US_READ
                        : type == &_dispatch_source_type_write        ? US_WRITE
                        : type == &_dispatch_source_type_signal       ? US_SIGNAL_SOURCE
                                                                      : US_OTHER_EVENTS;
  us_source_state state = {source, queue, kind, handle};
#ifdef REACHES_LIBRARIES
  // The sources of Dispatch and of Core Foundation are set up with functions that are not replaced.
  if (!is_simulated && !us_is_app(CALLER) && !us_is_dispatch_overlay(CALLER)) return source;
  // A record needs the release of its source, which only Linux lets us see.
  record *new = malloc(sizeof *new);
  *new = (record){.state = state};
  new->trigger = kind == US_READ ? us_key_of_pipe(handle) : kind == US_SIGNAL_SOURCE ? us_key_of_signal(handle) : NULL;
  if (queue) us_retain(queue);
  us_spin(&is_busy);
  if (new->trigger) new->next_listener = listeners, __atomic_store_n(&listeners, new, __ATOMIC_RELAXED);
  __atomic_store_n(link_to(source), new, __ATOMIC_RELAXED);
  is_busy = false;
  take(source);
#else
  if (is_simulated) us_swift.adopt_source(state);
#endif
  return source;
}

void dispatch_source_set_timer(void *source, uint64_t start, uint64_t interval, uint64_t leeway) {
  NOTE_CALLER();
  take(source);
  int64_t delay = us_delay_until(start);
  bool is_simulated = us_is_in_use && !us_this.outside && us_swift.set_source_timer(source, delay, us_is_wall_time(start), interval, leeway);
  // A few microseconds have passed since the caller read the real clock. A simulation needs the delay that was meant.
  int64_t meant = delay > 0 && !is_simulated ? (delay + 999999) / 1000000 * 1000000 : delay;
  int64_t due = is_simulated || delay > INT64_MAX / 2 ? 0 : us_real_time(false) + delay;
  edit(source, ^(record *known) {
    known->timer = (__typeof__(known->timer)){true, is_resumed(known->state), meant, due, interval, leeway};
  });
  if (is_simulated) return;
  // A run loop sets one for each of its turns, and XCTest runs one all the time.
  if (us_is_called_by_app()) us_note_real_delay(delay);
  SYSTEM(dispatch_source_set_timer)(source, start, interval, leeway);
}

static void set_handler(void *source, us_handler handler, void *block) {
  __block void *kept = block ? _Block_copy(block) : NULL;
  record known = edit(source, ^(record *each) {
    void *old = each->handlers[handler];
    each->handlers[handler] = kept, kept = old;
  });
  _Block_release(kept);
  bool is_simulated = us_is_in_use && !us_this.outside && us_swift.set_source_handler(source, handler, block);
  if (!is_simulated && known.owner == REAL) us_system_set_handler(source, handler, block);
}

void dispatch_source_set_event_handler(void *source, void *block) { set_handler(source, US_ON_EVENT, block); }
void dispatch_source_set_cancel_handler(void *source, void *block) { set_handler(source, US_ON_CANCEL, block); }
void dispatch_source_set_registration_handler(void *source, void *block) { set_handler(source, US_ON_REGISTRATION, block); }

void dispatch_source_merge_data(void *source, uintptr_t data) {
  take(source);
  if (!us_is_in_use || us_this.outside || !us_swift.merge_source_data(source, data)) SYSTEM(dispatch_source_merge_data)(source, data);
}

uintptr_t dispatch_source_get_data(void *source) {
  uintptr_t data;
  return us_context() && us_swift.get_source_data(source, &data) ? data : us_system_source_data(source);
}

/// The object may also be a queue.
static void change(void *object, us_source_change change, void (*real)(void *)) {
  bool is_source = edit(object, ^(record *known) { known->state.is_cancelled |= change == US_CANCEL; }).state.source;
  if (change != US_SUSPEND) is_source ? take(object) : us_adopt_queued_blocks(object);
  us_source_state now = edit(object, ^(record *known) {
    us_source_state *state = &known->state;
    if (change == US_SUSPEND) state->suspensions++;
    else if (change == US_RESUME && state->suspensions) state->suspensions--;
    else if (change != US_CANCEL) state->is_active = true;
    known->timer.has_started |= is_resumed(*state);
  }).state;
  OUTSIDE((real(object), 0));
  if (now.is_cancelled) hold_real_source(object, false);
  // Until it is resumed its handlers may be all that keeps it alive, and Dispatch traps if it frees it then.
  if (now.is_cancelled && is_resumed(now)) release_handlers(object);
  if (!us_is_in_use || us_this.outside) return;
  if (us_context() && change <= US_SUSPEND) us_swift.did_change_hold(object, US_HELD_SUSPENSION, change == US_SUSPEND);
  us_swift.change_source(object, change);
}

void dispatch_resume(void *object) { change(object, US_RESUME, SYSTEM(dispatch_resume)); }
void dispatch_suspend(void *object) { change(object, US_SUSPEND, SYSTEM(dispatch_suspend)); }
void dispatch_activate(void *object) { change(object, US_ACTIVATE, SYSTEM(dispatch_activate)); }
void dispatch_source_cancel(void *source) { change(source, US_CANCEL, SYSTEM(dispatch_source_cancel)); }

#ifdef REACHES_LIBRARIES
// Swift's object for a source holds the only reference of this kind, so this is the end of the source.
void dispatch_release(void *object) {
  if (edit(object, NULL).state.source) {
    hold_real_source(object, false);
    if (us_is_in_use) us_swift.change_source(object, US_RELEASE);
    release_handlers(object);
    us_spin(&is_busy);
    record **link = link_to(object), *known = *link;
    __atomic_store_n(link, known->next, __ATOMIC_RELAXED);
    for (link = &listeners; known->trigger && *link != known;) link = &(*link)->next_listener;
    if (known->trigger) __atomic_store_n(link, known->next_listener, __ATOMIC_RELAXED);
    is_busy = false;
    if (known->state.queue) us_release(known->state.queue);
    free(known);
  } else {
    us_take_channel(object);
    us_will_release(object);
  }
  SYSTEM(dispatch_release)(object);
}
#endif
