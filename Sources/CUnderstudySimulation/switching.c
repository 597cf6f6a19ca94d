// Decides at which calls the running job may hand the turn to another.
//
// Only the app's own calls count. Those of Foundation depend on its caches, which other tests fill.
#include "internal.h"

static bool can_switch(void) {
  return HAS_TURN && !us_this.must_not_switch && !us_own.own_locks && !us_own.initializers && us_is_called_by_app();
}

static void let_others_run(bool must_yield) {
  void **frame = us_own.frame;
  us_swift.may_switch(must_yield);
  us_own.frame = frame;
}

void us_offer_switch(void) {
  if (us_this.is_explored && can_switch()) let_others_run(false);
}

void us_pass_switch_point(void) {
  if (!can_switch()) return;
  bool must_yield = ++us_this.switch_points >= US_TIME_SLICE;
  if (must_yield || us_this.is_explored) let_others_run(must_yield);
}

void us_pass_clock_reading(void) {
  // Foundation reads the clock for the app, so its calls count too. It takes many more to end a slice.
  enum { READINGS_PER_SLICE = 100 * US_TIME_SLICE };
  static _Thread_local struct { long simulation, strand; int count; } readings;
  if (!HAS_TURN || us_own.own_locks || us_own.initializers) return;
  if (readings.simulation != us_this.simulation || readings.strand != us_this.strand) {
    readings = (__typeof__(readings)){us_this.simulation, us_this.strand};
  }
  if (++readings.count % READINGS_PER_SLICE) return;
  us_own.frame = *(void ***)__builtin_frame_address(0);
  let_others_run(true);
}
