// Replaces Dispatch's functions for queues, groups and semaphores, which its Swift API calls.
#include "dispatch.h"

int64_t us_delay_until(uint64_t time) {
  if (time == ~0ull) return -1;
  if (time == 0 || time == ~1ull) return 0;
  bool is_wall_time = us_is_wall_time(time);
  int64_t now = us_context() ? us_virtual_time(is_wall_time) : us_real_time(is_wall_time);
  double ticks = us_nanoseconds_per_tick();
  int64_t delay = (is_wall_time ? (int64_t)-time : ticks == 1 ? (int64_t)time : (int64_t)__builtin_fmin(time * ticks, 9e18)) - now;
  // Neither a date nor a tick of Apple's processors keeps nanoseconds.
  return delay < 0 ? 0 : is_wall_time || ticks != 1 ? (delay + 500) / 1000 * 1000 : delay;
}

// MARK: Submitting

/// Whether the caller, who hands over work, is in a simulation.
static bool submits(unsigned what) { return us_take(what), us_context(); }

static void submit(void *queue, void *block, bool is_barrier) {
  is_barrier |= us_is_barrier(block);
  if (!submits(US_TOOK_BLOCK)) {
    bool is_suspended = us_target_of(queue) && queue != &_dispatch_main_q && us_is_suspended(queue);
    return us_submit_external(block, queue, is_barrier, is_suspended ? queue : NULL, ^(void *real) {
      (is_barrier ? SYSTEM(dispatch_barrier_async) : SYSTEM(dispatch_async))(queue, real);
    });
  }
  void **frame = us_own.frame;
  us_swift.async(queue, block, is_barrier);
  us_own.frame = frame;
  us_offer_switch();
}

void dispatch_async(void *queue, void *block) { NOTE_CALLER(), submit(queue, block, false); }
void dispatch_barrier_async(void *queue, void *block) { NOTE_CALLER(), submit(queue, block, true); }

void dispatch_after(uint64_t time, void *queue, void *block) {
  if (submits(US_TOOK_TIMER)) return us_swift.after(us_delay_until(time), us_is_wall_time(time), queue, block);
  us_note_real_delay(us_delay_until(time));
  SYSTEM(dispatch_after)(time, queue, block);
}

void dispatch_block_notify(void *item, void *queue, void *block) {
  submits(US_TOOK_BLOCK) ? us_swift.notify(item, true, queue, block) : SYSTEM(dispatch_block_notify)(item, queue, block);
}

void dispatch_apply(size_t count, void *queue, void *block) {
  us_context() ? us_swift.apply(count, block) : SYSTEM(dispatch_apply)(count, queue, block);
}

// MARK: Groups

void dispatch_group_enter(void *group) {
  SYSTEM(dispatch_group_enter)(group);
  // Dispatch keeps a group in each work item, which nobody else waits for.
  if (us_context() && !us_is_dispatch(CALLER)) us_swift.did_change_hold(group, US_HELD_GROUP, true);
}

void dispatch_group_leave(void *group) {
  if (!us_is_in_use) return SYSTEM(dispatch_group_leave)(group);
  NOTE_CALLER();
  us_offer_switch();
  us_retain(group);
  if (us_context()) us_swift.did_change_hold(group, US_HELD_GROUP, false);
  __block bool is_empty;
  us_remove_obstacle(group, ^bool { return SYSTEM(dispatch_group_leave)(group), is_empty = !us_system_wait(group, true, 0); });
  if (is_empty) us_wake(group, true);
  us_release(group);
}

void dispatch_group_async(void *group, void *queue, void *block) {
#ifndef REACHES_LIBRARIES
  if (!submits(US_TOOK_BLOCK)) return SYSTEM(dispatch_group_async)(group, queue, block);
#endif
  void (^work)(void) = BLOCK(block);
  dispatch_group_enter(group);
  NOTE_CALLER();
  submit(queue, ^{ us_call_block(work), dispatch_group_leave(group); }, us_is_barrier(block));
}

void dispatch_group_notify(void *group, void *queue, void *block) {
  if (submits(US_TOOK_BLOCK)) return us_swift.notify(group, false, queue, block);
  if (us_is_barrier(block)) return SYSTEM(dispatch_group_notify)(group, queue, block);
  us_submit_external(block, queue, false, group, ^(void *real) { SYSTEM(dispatch_group_notify)(group, queue, real); });
}

// MARK: What a simulation leaves waiting

void us_leave_behind(void *block, void *queue, bool is_barrier, void *awaited, bool is_item) {
  void (^work)(void) = BLOCK(block);
  void (^if_simulated)(void) = ^{ if (us_context()) work(); };
  us_thread inside = us_this;
  us_this = (us_thread){0};
  if (awaited) (is_item ? dispatch_block_notify : dispatch_group_notify)(awaited, queue, if_simulated);
  else submit(queue, if_simulated, is_barrier);
  us_this = inside;
}

// MARK: Blocking

void dispatch_sync(void *queue, void *block) {
  NOTE_CALLER();
  us_pass_switch_point();
  if (!HAS_TURN || !us_swift.sync(queue, block, us_is_barrier(block))) SYSTEM(dispatch_sync)(queue, block);
}

void dispatch_barrier_sync(void *queue, void *block) {
  NOTE_CALLER();
  us_pass_switch_point();
  if (!HAS_TURN || !us_swift.sync(queue, block, true)) SYSTEM(dispatch_barrier_sync)(queue, block);
}

/// Returns `US_LEFT` if the caller must really wait.
static us_outcome wait_for(us_obstacle obstacle, void *key, uint64_t time, bool (^attempt)(void)) {
  us_pass_switch_point();
  if (!HAS_TURN) return US_LEFT;
  void **frame = us_own.frame;
  int64_t timeout = us_delay_until(time);
  us_own.frame = frame;
  return attempt() ? US_DONE : (us_is_wall_time(time) ? us_device.wait_until_date : us_swift.wait)(obstacle, key, timeout, attempt);
}

/// The same deadline on the real clock, for a simulated task that runs on a thread outside.
static uint64_t real_deadline(uint64_t time) {
  int64_t delay = us_context() ? us_delay_until(time) : -1;
  return delay < 0 ? time : OUTSIDE(SYSTEM(dispatch_time)(0, delay));
}

long dispatch_semaphore_wait(void *semaphore, uint64_t time) {
  NOTE_CALLER();
  bool (^attempt)(void) = ^bool { return !us_system_wait(semaphore, false, 0); };
  bool is_permit = us_permits_of(semaphore) > 0;
  bool leaves = time == ~0ull && !is_permit && HAS_TURN && us_may_join();
  if (leaves && attempt()) return 0;
  us_outcome outcome = leaves ? US_LEFT : wait_for(is_permit ? US_PERMIT : US_SEMAPHORE, semaphore, time, attempt);
  if (outcome == US_DONE && is_permit && HAS_TURN) NOTE_CALLER(), us_swift.did_change_hold(semaphore, US_HELD_PERMIT, true);
  if (outcome != US_LEFT) return outcome == US_TIMED_OUT;
  __block long result;
  void (^wait)(void) = ^{ result = us_system_wait(semaphore, false, real_deadline(time)); };
  // A thread that waits for a permit has work of its own, which the simulation only holds up.
  if (is_permit || !time || !us_may_join()) return wait(), result;
  us_wait_externally(semaphore, 0, wait, NULL);
  return result;
}

long dispatch_semaphore_signal(void *semaphore) {
  if (!us_is_in_use) return SYSTEM(dispatch_semaphore_signal)(semaphore);
  NOTE_CALLER();
  us_offer_switch();
  if (HAS_TURN && us_permits_of(semaphore) > 0) us_swift.did_change_hold(semaphore, US_HELD_PERMIT, false);
  if (HAS_TURN) us_invite(semaphore, false);
  long has_woken = SYSTEM(dispatch_semaphore_signal)(semaphore);
  return has_woken || us_wake(semaphore, false);
}

long dispatch_group_wait(void *group, uint64_t time) {
  NOTE_CALLER();
  // The group may have been entered again by the time that this goes on.
  __block int attempts = 0;
  us_outcome outcome = wait_for(US_GROUP, group, time, ^bool { return attempts++ > 1 || !us_system_wait(group, true, 0); });
  if (outcome != US_LEFT) return outcome == US_TIMED_OUT;
  __block long result;
  void (^wait)(void) = ^{ result = us_system_wait(group, true, real_deadline(time)); };
  time && us_may_join() ? us_wait_for_removal(group, wait) : wait();
  return result;
}

long dispatch_block_wait(void *item, uint64_t time) {
  NOTE_CALLER();
  us_outcome outcome = wait_for(US_WORK_ITEM, item, time, ^bool { return us_is_performed(item); });
  if (outcome != US_LEFT) return outcome == US_TIMED_OUT;
  if (!us_context()) return SYSTEM(dispatch_block_wait)(item, time);
  time = real_deadline(time);
  return OUTSIDE(SYSTEM(dispatch_block_wait)(item, time));
}

#ifdef REACHES_LIBRARIES

// Swift's runtime sends jobs to the main actor in this way, and Dispatch calls the deallocator of a `DispatchData`.
void dispatch_async_f(void *queue, void *job, void (*run)(void *)) {
  bool is_runtimes = us_is_in_use && us_is_runtime(run), is_for_main_actor = is_runtimes && queue == &_dispatch_main_q;
  if (is_for_main_actor && us_wake_on_main(job)) return;
  bool stays_real = !us_context() || (is_runtimes && (!is_for_main_actor || us_task_of(job)));
  if (stays_real) return SYSTEM(dispatch_async_f)(queue, job, run);
  NOTE_CALLER();
  us_swift.async(queue, ^{ run(job); }, false);
}

// MARK: A queue that targets the main one, and so cannot be entered from there

void dispatch_assert_queue(void *queue) {
  void *acted = HAS_TURN ? us_this.queue : NULL;
  while (acted && acted != queue) acted = us_target_of(acted);
  if (!acted) SYSTEM(dispatch_assert_queue)(queue);
}

void *dispatch_get_specific(const void *key) {
  void *value = SYSTEM(dispatch_get_specific)(key);
  for (void *acted = HAS_TURN ? us_this.queue : NULL; acted && acted != &_dispatch_main_q; acted = us_target_of(acted)) {
    if (dispatch_queue_get_specific(acted, key)) return dispatch_queue_get_specific(acted, key);
  }
  return value;
}
#else

void dispatch_async_and_wait(void *queue, void *block) {
  HAS_TURN ? dispatch_sync(queue, block) : SYSTEM(dispatch_async_and_wait)(queue, block);
}

// Dispatch reads the clocks by itself.

uint64_t dispatch_time(uint64_t base, int64_t delay) {
  return SYSTEM(dispatch_time)(!base && us_context() ? us_virtual_time(false) / us_nanoseconds_per_tick() : base, delay);
}

uint64_t dispatch_walltime(const struct timespec *base, int64_t delay) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  return SYSTEM(dispatch_walltime)(base ?: &now, delay);
}

const us_dispatch_functions us_dispatch = {
    dispatch_async, dispatch_group_async, dispatch_after, dispatch_sync, dispatch_barrier_sync, dispatch_apply,
    dispatch_group_notify, dispatch_block_notify, dispatch_group_leave, dispatch_group_wait, dispatch_block_wait,
    dispatch_semaphore_wait, dispatch_semaphore_signal, dispatch_source_set_timer, dispatch_source_set_event_handler,
    dispatch_source_set_cancel_handler, dispatch_source_set_registration_handler, dispatch_source_get_data,
    dispatch_resume, dispatch_suspend, dispatch_activate, dispatch_source_cancel,
};

#endif
