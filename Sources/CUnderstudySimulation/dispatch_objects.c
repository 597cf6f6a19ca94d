// Reads what Dispatch's API does not tell of its objects, and calls its functions as they really are.
#include "dispatch.h"

void us_system_async(void *queue, void *block) { OUTSIDE((SYSTEM(dispatch_async)(queue, block), 0)); }

typedef struct { void (*body)(void *), *argument, *queue; bool has_returned; } synchronous_call;

static void call_inside_queue(void *pointer) {
  synchronous_call *call = pointer;
  us_entered_queue entry;
  us_did_enter_queue(&entry, call->queue);
  // Unwinding stops here first, so that Dispatch releases the queue.
  call->has_returned = us_can_unwind() ? us_try(call->body, call->argument) : (call->body(call->argument), true);
  us_will_leave_queue(&entry);
}

bool us_system_sync(void *queue, bool is_barrier, void (*body)(void *), void *argument) {
  synchronous_call call = {body, argument, queue};
  (is_barrier ? dispatch_barrier_sync_f : dispatch_sync_f)(queue, &call, call_inside_queue);
  return call.has_returned;
}

long us_system_wait(void *object, bool is_group, uint64_t time) {
  return OUTSIDE((is_group ? SYSTEM(dispatch_group_wait) : SYSTEM(dispatch_semaphore_wait))(object, time));
}
void us_system_signal(void *semaphore) { SYSTEM(dispatch_semaphore_signal)(semaphore); }
// The app may have released a queue or a group that Dispatch still uses, and then only these work.
void us_retain(void *object) { _os_object_retain_internal(object); }
void us_release(void *object) { _os_object_release_internal(object); }
void *us_copy_block(void *block) { return _Block_copy(block); }
void us_release_block(void *block) { _Block_release(block); }
void us_call_block(void *block) {
  BLOCK(block)();
  if (us_is_work_item(block)) us_wake(block, true);
}
bool us_test_block(void *block) { return ((bool (^)(void))block)(); }
void us_call_block_with(void *block, size_t index) { ((void (^)(size_t))block)(index); }

// MARK: Work items. Their blocks share one function, and keep their flags after a check number.

typedef struct {
  void *isa, *flags, *function, *descriptor;
  unsigned long check, item_flags;
  unsigned state;
  _Atomic int runs;
} item;

bool us_is_work_item(void *block) {
  static item *_Atomic known;
  if (!known) known = dispatch_block_create(0, ^{});
  return ((item *)block)->function == ((item *)known)->function;
}
bool us_is_cancelled(void *block) { return us_is_work_item(block) && dispatch_block_testcancel(block); }
bool us_is_barrier(void *block) { return us_is_work_item(block) && (((item *)block)->item_flags & 1); }
bool us_is_performed(void *block) { return ((item *)block)->runs > 0; }

// MARK: Queues. Dispatch publishes these offsets for debuggers.

extern const struct {
  uint16_t version, label[2], flags[2], serial_number[2], width[2], running[2], suspensions[2], target[2];
} dispatch_queue_offsets;
enum { REFERENCES_OFFSET = 8, STATE_OFFSET = 56, FIRST_SUSPENSION_BIT = 55, FIRST_VALUE_OFFSET = 56 };

const char *us_label_of(void *queue) { return dispatch_queue_get_label(queue); }
void *us_target_of(void *queue) { return *FIELD(void *, queue, dispatch_queue_offsets.target[0]); }
bool us_is_serial(void *queue) { return *FIELD(uint16_t, queue, dispatch_queue_offsets.width[0]) == 1; }
bool us_is_suspended(void *queue) { return *FIELD(uint64_t, queue, STATE_OFFSET) >> FIRST_SUSPENSION_BIT; }
// The count starts at zero, and all of the app's references together are one.
bool us_has_one_reference(void *queue) { return !*FIELD(int, queue, REFERENCES_OFFSET); }
long us_permits_of(void *semaphore) { return *FIELD(long, semaphore, FIRST_VALUE_OFFSET); }

bool us_knows_dispatch(void) {
  void *plain = dispatch_block_create(0, ^{}), *barrier = dispatch_block_create(1, ^{});
  BLOCK(plain)();
  bool knows = !us_is_work_item(^{}) && !us_is_barrier(plain) && us_is_barrier(barrier) && us_is_performed(plain) &&
               !us_is_performed(barrier);
  _Block_release(plain), _Block_release(barrier);

  void *serial = dispatch_queue_create("", NULL), *concurrent = dispatch_queue_create("", &_dispatch_queue_attr_concurrent);
  void *lock = dispatch_semaphore_create(1), *signal = dispatch_semaphore_create(0);
  dispatch_suspend(serial);
  knows = knows && dispatch_queue_offsets.version >= 5 && us_is_serial(serial) && !us_is_serial(concurrent) &&
          us_is_suspended(serial) && !us_is_suspended(concurrent) && us_target_of(serial) &&
          !us_target_of(us_target_of(serial)) && us_permits_of(lock) == 1 && us_permits_of(signal) == 0;
  dispatch_resume(serial);
  dispatch_release(serial), dispatch_release(concurrent), dispatch_release(lock), dispatch_release(signal);
  return knows;
}
