// Replaces the functions of Core Foundation below run loops, the main thread and the defaults.
#include "internal.h"

// MARK: What an app also calls directly

enum { STOPPED = 2 };
void *CFRunLoopGetMain(void);

void *us_default_run_loop_mode(void) { return *(void **)us_system_function("kCFRunLoopDefaultMode"); }

static void *key_of(void *loop) { return loop == OUTSIDE(SYSTEM(CFRunLoopGetMain)()) ? NULL : loop; }

static bool run_real_sources(void *mode);

int CFRunLoopRunInMode(void *mode, double seconds, bool returns_after_work) {
  us_dismiss_external_thread();
  if (!HAS_TURN) return SYSTEM(CFRunLoopRunInMode)(mode, seconds, returns_after_work);
  bool has_sources = run_real_sources(mode);
  NOTE_CALLER();
  return us_swift.run_loop(seconds, returns_after_work, has_sources);
}

void CFRunLoopRun(void) {
  us_dismiss_external_thread();
  if (!HAS_TURN) return SYSTEM(CFRunLoopRun)();
  while (CFRunLoopRunInMode(us_default_run_loop_mode(), 1e10, false) > STOPPED) {}
}

void CFRunLoopStop(void *loop) {
  if (!us_is_in_use || !us_swift.wake_run_loop(key_of(loop), true)) SYSTEM(CFRunLoopStop)(loop);
}

void CFRunLoopWakeUp(void *loop) {
  if (!us_is_in_use || !us_swift.wake_run_loop(key_of(loop), false)) SYSTEM(CFRunLoopWakeUp)(loop);
}

void CFRunLoopPerformBlock(void *loop, void *modes, void *block) {
  us_take(US_TOOK_BLOCK);
  NOTE_CALLER();
  us_context() ? us_swift.perform(key_of(loop), block) : SYSTEM(CFRunLoopPerformBlock)(loop, modes, block);
}

#ifndef REACHES_LIBRARIES
static bool run_real_sources(void *mode) {
  // The simulation knows any other loop only as Foundation's object.
  if (!us_this.is_main) us_swift.refuse("CFRunLoopRun off the main thread");
  return false;
}
#else
// MARK: What Foundation's run loops and timers call

typedef struct { long version; void *info, *retain, *release, *describe; } timer_context;

double CFAbsoluteTimeGetCurrent(void);
double CFRunLoopTimerGetNextFireDate(void *timer);
void CFRunLoopTimerGetContext(void *timer, timer_context *context);
extern void *kCFPreferencesCurrentApplication;

// On iOS the main actor's thread is the main thread, which here it need not be.
bool _CFIsMainThread(void) { return HAS_TURN ? us_this.is_main : SYSTEM(_CFIsMainThread)(); }

void *CFRunLoopGetCurrent(void) {
  if (HAS_TURN && us_this.is_main) return OUTSIDE(CFRunLoopGetMain());
  void *loop = OUTSIDE(SYSTEM(CFRunLoopGetCurrent)());
  if (HAS_TURN && !us_this.is_external) us_swift.did_ask_for_run_loop(loop);
  return loop;
}

void CFRunLoopAddTimer(void *loop, void *timer, void *mode) {
  us_take(US_TOOK_TIMER);
  if (!us_context()) {
    double delay = CFRunLoopTimerGetNextFireDate(timer) - CFAbsoluteTimeGetCurrent();
    if (delay < 60) us_note_real_delay(delay * 1e9);
    return SYSTEM(CFRunLoopAddTimer)(loop, timer, mode);
  }
  NOTE_CALLER();
  timer_context context = {0};
  CFRunLoopTimerGetContext(timer, &context);
  // Foundation's `Timer` is the context of its own.
  us_swift.add_timer(key_of(loop), us_is_app(CALLER) ? NULL : context.info);
}

void CFRunLoopAddObserver(void *loop, void *observer, void *mode) {
  NOTE_CALLER();
  us_context() ? us_swift.did_add_observer() : SYSTEM(CFRunLoopAddObserver)(loop, observer, mode);
}

/// Foundation's `Timer` for this one, if a simulation has it.
static void *simulated_timer(void *timer) {
  timer_context context = {0};
  if (us_is_in_use && !us_own.own_locks) CFRunLoopTimerGetContext(timer, &context);
  return context.info && us_is_watched(context.info) ? context.info : NULL;
}

void CFRunLoopTimerInvalidate(void *timer) {
  void *owner = simulated_timer(timer);
  SYSTEM(CFRunLoopTimerInvalidate)(timer);
  if (owner) us_swift.did_change_timer(owner);
}

void CFRunLoopTimerSetNextFireDate(void *timer, double date) {
  SYSTEM(CFRunLoopTimerSetNextFireDate)(timer, date);
  void *owner = simulated_timer(timer);
  if (owner) us_swift.did_change_timer(owner);
}

bool _CFRunLoopFinished(void *loop, void *mode) {
  NOTE_CALLER();
  return OUTSIDE(SYSTEM(_CFRunLoopFinished)(loop, mode)) && !(HAS_TURN && us_swift.has_run_loop_work(key_of(loop)));
}

/// Runs a real source that is ready, such as a port's, and returns whether the caller's loop has any.
static bool run_real_sources(void *mode) {
  void *loop = CFRunLoopGetCurrent();
  // The real main loop has other tests' work too.
  if (us_this.is_main || OUTSIDE(SYSTEM(_CFRunLoopFinished)(loop, mode))) return false;
  return SYSTEM(CFRunLoopRunInMode)(mode, 0, true), true;
}

// `Process` makes one. The first sets up sockets on the loopback, which wake the thread that serves all.
void *CFSocketCreateWithNative(void *allocator, int file, unsigned long events, void *callback, void *context) {
  return OUTSIDE(SYSTEM(CFSocketCreateWithNative)(allocator, file, events, callback, context));
}

// MARK: A `UserDefaults` from before the simulation

#define SUITE(name) (name == kCFPreferencesCurrentApplication ? NULL : name)

void *CFPreferencesCopyAppValue(void *key, void *suite) {
  return us_context() ? us_swift.copy_default(key, SUITE(suite)) : SYSTEM(CFPreferencesCopyAppValue)(key, suite);
}

void CFPreferencesSetAppValue(void *key, void *value, void *suite) {
  us_context() ? us_swift.set_default(key, value, SUITE(suite)) : SYSTEM(CFPreferencesSetAppValue)(key, value, suite);
}
#endif
