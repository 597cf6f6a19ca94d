// Replaces Dispatch's C functions, which its Swift API calls.
//
// On Linux every library finds these first, Foundation too, so operation queues and URLSession stay
// in their simulation. On Apple's systems no library would, so there the Swift API is replaced.
#include "internal.h"

#define BLOCK(pointer) ((void (^)(void))(pointer))

void dispatch_async(void *queue, void *block);
void dispatch_barrier_async(void *queue, void *block);
void dispatch_sync(void *queue, void *block);
void dispatch_barrier_sync(void *queue, void *block);
long dispatch_semaphore_wait(void *semaphore, uint64_t time);
long dispatch_group_wait(void *group, uint64_t time);
void dispatch_group_enter(void *group);
void dispatch_group_leave(void *group);
void *dispatch_block_create(unsigned long flags, void (^block)(void));
long dispatch_block_testcancel(void *block);
const char *dispatch_queue_get_label(void *queue);
void dispatch_retain(void *object);
void dispatch_release(void *object);
void *_Block_copy(const void *block);
void _Block_release(const void *block);

// Thread Sanitizer replaces these functions too, and must still see every call.
#if __has_feature(thread_sanitizer) && defined(__linux__)
#define DISPATCH(function)                                          \
  ({                                                                \
    extern __typeof__(function) __interceptor_##function __attribute__((weak)); \
    __interceptor_##function ? __interceptor_##function : SYSTEM(function);     \
  })
#else
#define DISPATCH SYSTEM
#endif

void us_system_async(void *queue, void *block) { DISPATCH(dispatch_async)(queue, block); }
void us_system_sync(void *queue, void *block, bool is_barrier) {
  (is_barrier ? DISPATCH(dispatch_barrier_sync) : DISPATCH(dispatch_sync))(queue, block);
}
long us_system_wait(void *object, bool is_group, uint64_t time) {
  return (is_group ? DISPATCH(dispatch_group_wait) : DISPATCH(dispatch_semaphore_wait))(object, time);
}
const char *us_label_of(void *queue) { return dispatch_queue_get_label(queue); }
void us_retain(void *object) { dispatch_retain(object); }
void us_release(void *object) { dispatch_release(object); }
void *us_copy_block(void *block) { return _Block_copy(block); }
void us_release_block(void *block) { _Block_release(block); }
void us_call_block(void *block) { BLOCK(block)(); }

// The blocks of all work items share one function, and keep their flags after a check number.
typedef struct { void *isa, *flags, *function, *descriptor; unsigned long check, item_flags; } item;
bool us_is_work_item(void *block) {
  static item *_Atomic known;
  if (!known) known = dispatch_block_create(0, ^{});
  return ((item *)block)->function == ((item *)known)->function;
}
bool us_is_cancelled(void *block) { return us_is_work_item(block) && dispatch_block_testcancel(block); }
bool us_is_barrier(void *block) { return us_is_work_item(block) && (((item *)block)->item_flags & 1); }
bool us_knows_work_items(void) {
  void *plain = dispatch_block_create(0, ^{}), *barrier = dispatch_block_create(1, ^{});
  bool knows = !us_is_work_item(^{}) && !us_is_barrier(plain) && us_is_barrier(barrier);
  _Block_release(plain), _Block_release(barrier);
  return knows;
}

#ifdef __linux__

// MARK: Submitting

void dispatch_async(void *queue, void *block) {
  void *member = us_member();
  member ? us_swift.async(member, queue, block, false) : us_system_async(queue, block);
}

void dispatch_barrier_async(void *queue, void *block) {
  void *member = us_member();
  member ? us_swift.async(member, queue, block, true) : DISPATCH(dispatch_barrier_async)(queue, block);
}

void dispatch_group_async(void *group, void *queue, void *block) {
  void *member = us_member();
  if (!member) return DISPATCH(dispatch_group_async)(group, queue, block);
  void (^work)(void) = BLOCK(block);
  dispatch_group_enter(group);
  us_swift.async(member, queue, ^{ work(), dispatch_group_leave(group); }, us_is_barrier(block));
}

void dispatch_group_notify(void *group, void *queue, void *block) {
  void *member = us_member();
  if (!member) return DISPATCH(dispatch_group_notify)(group, queue, block);
  us_swift.notify(member, group, queue, block);
}

void dispatch_after(uint64_t time, void *queue, void *block) {
  void *member = us_member();
  member ? us_swift.after(member, time, queue, block) : DISPATCH(dispatch_after)(time, queue, block);
}

// Helper threads would be outside the simulation, and Dispatch need not use any.
void dispatch_apply(size_t count, void *queue, void (^block)(size_t)) {
  if (!us_member()) return DISPATCH(dispatch_apply)(count, queue, block);
  for (size_t index = 0; index < count; index++) block(index);
}

// MARK: Blocking

void dispatch_sync(void *queue, void *block) {
  void *member = us_member();
  if (!member || !us_swift.sync(member, queue, block)) us_system_sync(queue, block, false);
}

void dispatch_barrier_sync(void *queue, void *block) {
  void *member = us_member();
  if (!member || !us_swift.sync(member, queue, block)) us_system_sync(queue, block, true);
}

long dispatch_semaphore_wait(void *semaphore, uint64_t time) {
  void *member = us_member();
  return member ? us_swift.wait(member, semaphore, false, time) : us_system_wait(semaphore, false, time);
}

long dispatch_group_wait(void *group, uint64_t time) {
  void *member = us_member();
  return member ? us_swift.wait(member, group, true, time) : us_system_wait(group, true, time);
}

// MARK: Watching. These stay real, and the simulation only takes note.

uint64_t dispatch_time(uint64_t base, int64_t delta) {
  uint64_t time = SYSTEM(dispatch_time)(base, delta);
  void *member = us_member();
  if (member) us_swift.did_compute_time(member, base, delta, time);
  return time;
}

uint64_t dispatch_walltime(void *base, int64_t delta) {
  uint64_t time = SYSTEM(dispatch_walltime)(base, delta);
  void *member = base ? NULL : us_member();
  if (member) us_swift.did_compute_time(member, 0, delta, time);
  return time;
}

extern char _dispatch_source_type_timer;

void *dispatch_source_create(void *type, uintptr_t handle, uintptr_t mask, void *queue) {
  void *member = us_member();
  if (member) us_swift.did_make_source(member, type == &_dispatch_source_type_timer);
  return SYSTEM(dispatch_source_create)(type, handle, mask, queue);
}

#include <sys/syscall.h>

// The standard library gets its random bytes through this one function of the C library.
long syscall(long number, long a, long b, long c, long d, long e, long f) {
  void *member = number == SYS_getrandom ? us_member() : NULL;
  if (!member) return SYSTEM(syscall)(number, a, b, c, d, e, f);
  us_swift.fill_random(member, (void *)a, (size_t)b);
  return b;
}
#endif
