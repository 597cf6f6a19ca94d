// Follows the operations of an OperationQueue from the test that adds them to their start.
//
// A queue that tests share starts the next operation from the end of the last, which may be another
// test's. Foundation makes a work item for each as it is added, and submits it when its turn comes.
#include "internal.h"

#ifdef REACHES_LIBRARIES

#define MAKE_ITEM "$s8Dispatch0A8WorkItemC3qos5flags5blockAcA0A3QoSV_AA0abC5FlagsVyyXBtcfc"
#define SUBMIT_ITEM "$s8Dispatch0A5QueueC5async7executeyAA0A8WorkItemC_tF"

static bool is_for_operation(void) { return us_is_in_use && us_is_called_from("14OperationQueueC", 2); }

// DispatchWorkItem(qos:flags:block:), whose arguments fill four registers.
SWIFT void *make_item(long, long, long, long, SELF void *) __asm__(MAKE_ITEM);
SWIFT void *make_item(long a, long b, long c, long d, SELF void *self) {
  NOTE_CALLER();
  // The block holds a Swift closure, whose captures come after two words of its own.
  void **captures = !us_this.outside && is_for_operation() ? ((void ***)d)[5] + 2 : NULL;
  void *item = SYSTEM_AS(make_item, MAKE_ITEM)(a, b, c, d, self);
  if (captures) us_swift.did_add_operation(item, captures);
  return item;
}

// DispatchQueue.async(execute:)
SWIFT void submit_item(void *, SELF void *) __asm__(SUBMIT_ITEM);
SWIFT void submit_item(void *item, SELF void *queue) {
  NOTE_CALLER();
  if (is_for_operation()) return us_swift.start_operation(item, queue);
  SYSTEM_AS(submit_item, SUBMIT_ITEM)(item, queue);
}
#endif
