// Dispatch's C functions. Its own headers are not on the search path on Linux.
#include "internal.h"

void dispatch_async(void *queue, void *block);
void dispatch_async_f(void *queue, void *argument, void (*body)(void *));
void *dispatch_get_global_queue(long priority, unsigned long flags);
void dispatch_sync(void *queue, void *block);
void dispatch_barrier_sync(void *queue, void *block);
void dispatch_barrier_async(void *queue, void *block);
void dispatch_sync_f(void *queue, void *argument, void (*body)(void *));
void dispatch_barrier_sync_f(void *queue, void *argument, void (*body)(void *));
void dispatch_group_notify(void *group, void *queue, void *block);
void dispatch_set_target_queue(void *object, void *queue);
void *dispatch_queue_create(const char *label, void *attributes);
const char *dispatch_queue_get_label(void *queue);
void *dispatch_queue_get_specific(void *queue, const void *key);
void *dispatch_semaphore_create(long value);
long dispatch_semaphore_wait(void *semaphore, uint64_t time);
long dispatch_semaphore_signal(void *semaphore);
long dispatch_group_wait(void *group, uint64_t time);
void dispatch_group_enter(void *group);
void dispatch_group_leave(void *group);
void *dispatch_block_create(unsigned long flags, void (^block)(void));
long dispatch_block_testcancel(void *block);
uint64_t dispatch_time(uint64_t base, int64_t delay);
void dispatch_source_set_timer(void *source, uint64_t start, uint64_t interval, uint64_t leeway);
void dispatch_source_set_event_handler(void *source, void *block);
void dispatch_source_set_cancel_handler(void *source, void *block);
void dispatch_source_set_registration_handler(void *source, void *block);
uintptr_t dispatch_source_get_data(void *source);
void dispatch_source_cancel(void *source);
void dispatch_activate(void *object);
void dispatch_suspend(void *object);
void dispatch_resume(void *object);
void *_os_object_retain_internal(void *object);
void _os_object_release_internal(void *object);
void dispatch_release(void *object);
void *_Block_copy(const void *block);
void _Block_release(const void *block);
extern char _dispatch_main_q, _dispatch_queue_attr_concurrent;

#pragma GCC visibility push(hidden)

/// The delay until one of Dispatch's times.
int64_t us_delay_until(uint64_t time);
/// A wall time counts down from the largest number, which itself means never.
static inline bool us_is_wall_time(uint64_t time) { return (int64_t)time < -1; }

// dispatch_objects.c

/// Whether nothing keeps a queue alive but one call of `us_retain`.
bool us_has_one_reference(void *queue);

// external_blocks.c

/// Hands the real Dispatch a block that is submitted outside any simulation, by calling `submit`.
///
/// If the block has to wait for `obstacle`, a simulation that removes the obstacle can take the block over.
void us_submit_external(void *block, void *queue, bool is_barrier, void *obstacle, void (^submit)(void *block));
/// Takes over the blocks that wait in a suspended queue.
void us_adopt_queued_blocks(void *queue);
/// Calls `remove`. If that returns true the obstacle is gone, and the blocks that waited for it are taken over.
void us_remove_obstacle(void *obstacle, bool (^remove)(void));
/// Calls `wait`, on an external thread. A later simulation that removes the obstacle takes the thread along.
void us_wait_for_removal(void *obstacle, void (^wait)(void));

// dispatch_io.c

/// Has the caller's simulation run the clean-up handler of an object, if that is a channel.
void us_take_channel(void *object);

// queue_values.c

/// The app is about to release its last reference to an object, which may be a queue.
void us_will_release(void *object);

#pragma GCC visibility pop
