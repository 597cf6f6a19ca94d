// Tells which simulation the caller is in.
#include "internal.h"

us_callbacks us_swift;
_Atomic bool us_is_in_use;
_Atomic long us_running_simulation;
_Thread_local us_thread us_this;
_Thread_local us_private us_own;

us_thread *us_this_thread(void) { return &us_this; }
void us_set_running_simulation(long simulation) { us_running_simulation = simulation; }
void us_note_caller(void) { us_own.frame = *(void ***)__builtin_frame_address(0); }

// Every task of the runtime's has a reserved field that starts as null. It holds the task's owner, or
// else, with the lowest bit set, the record of the static that started it.
enum { OWNER_OFFSET = 48 };
#define OWNER(task) (*FIELD(uintptr_t, task, OWNER_OFFSET))

void *us_current_task(void) { return swift_task_getCurrent(); }
void us_set_owner(void *task, void *owner) { OWNER(task) = (uintptr_t)owner; }
void us_set_static_of(void *task, us_static *record) { OWNER(task) = (uintptr_t)record | 1; }

void *us_owner_of(void *task) {
  if (task == us_this.external_task) return us_this.external_task_owner;
  uintptr_t owner = OWNER(task);
  return owner & 1 ? NULL : (void *)owner;
}

us_static *us_static_of_task(void) {
  void *task = swift_task_getCurrent();
  return task && OWNER(task) & 1 ? (us_static *)(OWNER(task) - 1) : NULL;
}

void *us_context(void) {
  // Until the first simulation has checked the layout of tasks, their reserved field is not read.
  if (!us_is_in_use || us_this.outside) return NULL;
  void *task = swift_task_getCurrent();
  return (task ? us_owner_of(task) : NULL) ?: us_this.carrier;
}

void us_take(unsigned what) { us_own.taken |= us_this.outside ? 0 : what; }
bool us_is_in_initializer(void) { return us_own.initializers; }
