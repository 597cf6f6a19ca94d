// Follows the blocks that are submitted outside a simulation, since a simulation may later set them off.
//
// A block that waits in a suspended queue, or for a group, is listed here. The simulation
// that lets it run takes it off the list and runs it as a job, and the real queue then finds nothing to do.
// A block that has begun, and waits for a signal, joins the simulation that sends one: see wakeups.c.
#include "dispatch.h"

typedef struct waiting_block {
  struct waiting_block *next, **link;
  void *obstacle, *queue, *block;
  bool is_barrier;
  /// The simulation that was running when it was submitted. To that one it is another test's work.
  long neighbour;
} waiting_block;

/// The newest comes first. A block whose `link` is null has been taken over.
static waiting_block *lists[1024];
#define LIST(obstacle) (&lists[(uintptr_t)(obstacle) / 16 % 1024])
static _Atomic int waiting_count;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void unlist(waiting_block *entry) {
  if (entry->next) entry->next->link = entry->link;
  *entry->link = entry->next, entry->link = NULL;
  waiting_count--;
}

/// Returns false if a simulation has taken the block over.
static bool claim_for_real_queue(waiting_block *entry) {
  SYSTEM(pthread_mutex_lock)(&lock);
  bool is_free = entry->link;
  if (is_free) unlist(entry);
  SYSTEM(pthread_mutex_unlock)(&lock);
  free(entry);
  return is_free;
}

static void run(void *block, void *queue) {
  bool could_join = us_own.may_join;
  us_entered_queue entry;
  us_own.may_join = queue != &_dispatch_main_q;
  us_did_enter_queue(&entry, queue);
  us_call_block(block);
  us_will_leave_queue(&entry);
  us_own.may_join = could_join;
  us_dismiss_external_thread();
}

void us_submit_external(void *block, void *queue, bool is_barrier, void *obstacle, void (^submit)(void *)) {
#ifndef REACHES_LIBRARIES
  // There a work item carries its quality of service, which a block around it would hide.
  if (us_is_work_item(block)) return submit(block);
#endif
  if (us_this.outside) return submit(block);
  void *copy = _Block_copy(block);
  void (^work)(void) = copy;
  waiting_block *entry = obstacle ? malloc(sizeof *entry) : NULL;
  if (entry) {
    SYSTEM(pthread_mutex_lock)(&lock);
    *entry = (waiting_block){*LIST(obstacle), LIST(obstacle), obstacle, queue, copy, is_barrier, us_running_simulation};
    if (entry->next) entry->next->link = &entry->next;
    *LIST(obstacle) = entry, waiting_count++;
    SYSTEM(pthread_mutex_unlock)(&lock);
  }
  submit(^{ if (!entry || claim_for_real_queue(entry)) run(work, queue); });
  _Block_release(copy);
}

/// Copies of the entries that wait for an obstacle, the newest first. The caller holds the lock.
static waiting_block *take_over(void *obstacle) {
  waiting_block *taken = NULL, **end = &taken;
  for (waiting_block *each = *LIST(obstacle), *next; each; each = next) {
    next = each->next;
    if (each->obstacle != obstacle || each->neighbour == us_running_simulation) continue;
    unlist(each);
    *end = malloc(sizeof **end);
    **end = (waiting_block){.queue = each->queue, .block = _Block_copy(each->block), .is_barrier = each->is_barrier};
    us_retain(each->queue);
    end = &(*end)->next;
  }
  return taken;
}

static void submit_all(waiting_block *taken, void (*submit)(void *queue, void *block, bool is_barrier)) {
  for (waiting_block *next; taken; taken = next) {
    submit(taken->queue, taken->block, taken->is_barrier);
    _Block_release(taken->block), us_release(taken->queue);
    next = taken->next, free(taken);
  }
}

void us_adopt_queued_blocks(void *queue) {
  if (!waiting_count || !us_context()) return;
  SYSTEM(pthread_mutex_lock)(&lock);
  waiting_block *taken = take_over(queue);
  SYSTEM(pthread_mutex_unlock)(&lock);
  // Each goes ahead of the last, so the oldest ends up first.
  submit_all(taken, us_swift.adopt_block);
}

static waiting_block *reversed(waiting_block *list) {
  waiting_block *result = NULL;
  for (waiting_block *next; list; list = next) next = list->next, list->next = result, result = list;
  return result;
}

void us_remove_obstacle(void *obstacle, bool (^remove)(void)) {
  if (!waiting_count || !us_context()) return (void)remove();
  // The real queue may get the block at once, and must then wait to learn whose it is.
  SYSTEM(pthread_mutex_lock)(&lock);
  bool is_gone = remove();
  waiting_block *taken = is_gone ? take_over(obstacle) : NULL;
  if (is_gone && HAS_TURN) us_invite(obstacle, true);
  SYSTEM(pthread_mutex_unlock)(&lock);
  submit_all(reversed(taken), us_swift.async);
}

void us_wait_for_removal(void *obstacle, void (^wait)(void)) {
  waiting_count++;
  us_wait_externally(obstacle, us_running_simulation, ^{
    wait();
    // Whoever has removed it holds the lock until the invitation is there.
    SYSTEM(pthread_mutex_lock)(&lock), SYSTEM(pthread_mutex_unlock)(&lock);
  }, NULL);
  waiting_count--;
}
