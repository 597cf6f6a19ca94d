// Lets a main thread that is parked in a simulation run the real main run loop.
//
// Apple's frameworks send their callbacks to the real main queue. A synchronous test
// that waits for such work must serve that queue, as it would outside a simulation.
#include "internal.h"

#ifndef REACHES_LIBRARIES

/// Core Foundation's `CFRunLoopSourceContext`.
typedef struct {
  long version;
  void *info, *unused_callbacks[7];
  void (*perform)(void *info);
} source_context;

void *CFRunLoopGetMain(void);
void *CFRunLoopSourceCreate(void *allocator, long order, source_context *context);
void CFRunLoopAddSource(void *loop, void *source, void *mode);
void CFRunLoopSourceSignal(void *source);
void CFRunLoopWakeUp(void *loop);
int CFRunLoopRunInMode(void *mode, double seconds, bool returns_after_source);

/// A signalled source makes the loop return, even if the signal came before the loop began to run.
static void *_Atomic wake_up;
static _Atomic bool is_running;

static void do_nothing(void *info) {}

void us_run_main_loop(bool (*is_woken)(void)) {
  // A timer's callback that runs the loop again can use up the signal, so the caller gets to look now and then.
  const double longest_run = 1;
  us_thread in_simulation = us_this;
  us_this = (us_thread){};
  if (!wake_up) {
    void *source = SYSTEM(CFRunLoopSourceCreate)(NULL, 0, &(source_context){.perform = do_nothing});
    SYSTEM(CFRunLoopAddSource)(SYSTEM(CFRunLoopGetMain)(), source, us_default_run_loop_mode());
    wake_up = source;
  }
  bool was_running = is_running;
  is_running = true;
  if (!is_woken()) SYSTEM(CFRunLoopRunInMode)(us_default_run_loop_mode(), longest_run, true);
  is_running = was_running;
  us_this = in_simulation;
}

void us_wake_main_loop(void) {
  if (!is_running) return;
  SYSTEM(CFRunLoopSourceSignal)(wake_up);
  SYSTEM(CFRunLoopWakeUp)(SYSTEM(CFRunLoopGetMain)());
}

#else

void us_run_main_loop(bool (*is_woken)(void)) {}
void us_wake_main_loop(void) {}

#endif
