// The list of which strand holds which lock, for finding deadlocks and for the end of a simulation.
#include "internal.h"

typedef struct {
  const void *lock;
  us_lock_function unlock;
  long simulation, strand;
  us_call_stack callers;
} holding;

static holding *held;
static size_t held_count, held_capacity;
static _Atomic bool is_held_busy;

/// Finds the newest holding that matches, and takes it off the list if asked to.
static bool find(holding *found, bool removes, bool (^matches)(holding *)) {
  us_spin(&is_held_busy);
  size_t index = held_count;
  while (index > 0 && !matches(&held[index - 1])) index--;
  if (index > 0 && found) *found = held[index - 1];
  if (index > 0 && removes) memmove(&held[index - 1], &held[index], (held_count-- - index) * sizeof *held);
  is_held_busy = false;
  return index > 0;
}

static bool is_callers(holding *each) { return each->simulation == us_this.simulation && each->strand == us_this.strand; }

void us_note_held(const void *lock, us_lock_function unlock, long strand) {
  holding new = {lock, unlock, us_this.simulation, strand};
  if (strand == us_this.strand) new.callers = us_callers();
  us_spin(&is_held_busy);
  if (held_count == held_capacity) held = realloc(held, (held_capacity += 64) * sizeof *held);
  held[held_count++] = new;
  is_held_busy = false;
}

void us_note_released(const void *lock) {
  // Several strands may hold a lock for reading, and one may unlock what another has locked.
  if (find(NULL, true, ^bool(holding *each) { return each->lock == lock && is_callers(each); })) return;
  find(NULL, true, ^bool(holding *each) { return each->lock == lock; });
}

long us_holder_of(const void *lock, us_call_stack *callers) {
  holding found;
  if (!find(&found, false, ^bool(holding *each) { return each->lock == lock && each->simulation == us_this.simulation; })) return -1;
  if (callers) *callers = found.callers;
  return found.strand;
}

bool us_holds_a_lock(void) {
  return find(NULL, false, ^bool(holding *each) { return is_callers(each); });
}

bool us_holds_any_lock(long simulation) {
  return find(NULL, false, ^bool(holding *each) { return each->simulation == simulation; });
}

void us_release_locks(void) {
  holding found;
  while (find(&found, true, ^bool(holding *each) { return is_callers(each); })) found.unlock((void *)found.lock);
}

void us_forget_locks(long simulation) {
  while (find(NULL, true, ^bool(holding *each) { return each->simulation == simulation; })) {}
}
