// Replaces `DispatchIO`. Dispatch's own threads do the reading and writing, and the simulation runs the callbacks.
#include "dispatch.h"

#ifdef REACHES_LIBRARIES

typedef void (^part_handler)(bool is_done, void *data, int error);
typedef void (^whole_handler)(void *data, int error);

// Each handler holds up a real queue of its own until the simulation has run it.
#define TRANSFER(call, handler)                                         \
  void *transfer = us_swift.begin_transfer(queue);                      \
  __auto_type users = handler;                                          \
  queue = dispatch_queue_create("Understudy.Transfer", NULL);           \
  OUTSIDE((call, 0));                                                   \
  dispatch_release(queue);
#define IN_PARTS ^(bool is_done, void *data, int error) { \
    us_swift.continue_transfer(transfer, ^{ users(is_done, data, error); }, is_done); }
#define WHOLE ^(void *data, int error) { us_swift.continue_transfer(transfer, ^{ users(data, error); }, true); }

void dispatch_io_read(void *channel, long offset, size_t length, void *queue, part_handler handler) {
  if (!us_context()) return SYSTEM(dispatch_io_read)(channel, offset, length, queue, handler);
  TRANSFER(SYSTEM(dispatch_io_read)(channel, offset, length, queue, IN_PARTS), handler)
}

void dispatch_io_write(void *channel, long offset, void *bytes, void *queue, part_handler handler) {
  if (!us_context()) return SYSTEM(dispatch_io_write)(channel, offset, bytes, queue, handler);
  TRANSFER(SYSTEM(dispatch_io_write)(channel, offset, bytes, queue, IN_PARTS), handler)
}

void dispatch_read(int file, size_t length, void *queue, whole_handler handler) {
  if (!us_context()) return SYSTEM(dispatch_read)(file, length, queue, handler);
  TRANSFER(SYSTEM(dispatch_read)(file, length, queue, WHOLE), handler)
}

void dispatch_write(int file, void *bytes, void *queue, whole_handler handler) {
  if (!us_context()) return SYSTEM(dispatch_write)(file, bytes, queue, handler);
  TRANSFER(SYSTEM(dispatch_write)(file, bytes, queue, WHOLE), handler)
}

// A channel's own queues and sources must be real, like the transfers that use them.
#define CHANNEL(name, parameters, arguments) \
  void *name parameters { return OUTSIDE(SYSTEM(name) arguments); }
CHANNEL(dispatch_io_set_low_water, (void *channel, size_t count), (channel, count))
CHANNEL(dispatch_io_set_high_water, (void *channel, size_t count), (channel, count))

// MARK: Clean-up handlers

typedef void (^cleanup_handler)(int error);

/// A handler that has not run. It is a transfer of the simulation that last made, closed or released its channel.
typedef struct cleanup {
  struct cleanup *next;
  void *channel, *queue, *transfer;
} cleanup;

static cleanup *cleanups;
static _Atomic bool is_busy;

void us_take_channel(void *object) {
  if (!__atomic_load_n(&cleanups, __ATOMIC_RELAXED) || !us_context()) return;
  // The lock is kept over the call, which only posts, so that the handler cannot start meanwhile.
  us_spin(&is_busy);
  cleanup *found = cleanups;
  while (found && found->channel != object) found = found->next;
  void *earlier = found ? found->transfer : NULL;
  if (found) found->transfer = us_swift.begin_transfer(found->queue);
  is_busy = false;
  if (earlier) us_swift.continue_transfer(earlier, NULL, true);
}

void dispatch_io_close(void *channel, unsigned long flags) {
  us_take_channel(channel);
  OUTSIDE((SYSTEM(dispatch_io_close)(channel, flags), 0));
}

static void clean_up(cleanup *entry, void (^handler)(void)) {
  us_spin(&is_busy);
  cleanup **link = &cleanups;
  while (*link != entry) link = &(*link)->next;
  __atomic_store_n(link, entry->next, __ATOMIC_RELAXED);
  is_busy = false;
  entry->transfer ? us_swift.continue_transfer(entry->transfer, handler, true) : dispatch_async(entry->queue, handler);
  us_release(entry->queue), free(entry);
}

static void *make_channel(void *queue, cleanup_handler users, void *(^make)(void *queue, cleanup_handler)) {
  if (us_this.outside || !users || !queue) return OUTSIDE(make(queue, users));
  cleanup *entry = malloc(sizeof *entry);
  *entry = (cleanup){.queue = queue, .transfer = us_context() ? us_swift.begin_transfer(queue) : NULL};
  us_retain(queue);
  // The handler waits until the entry is listed.
  void *own = dispatch_queue_create("Understudy.Transfer", NULL);
  SYSTEM(dispatch_suspend)(own);
  void *channel = entry->channel = OUTSIDE(make(own, ^(int error) { clean_up(entry, ^{ users(error); }); }));
  us_spin(&is_busy);
  entry->next = cleanups, __atomic_store_n(&cleanups, entry, __ATOMIC_RELAXED);
  is_busy = false;
  OUTSIDE((SYSTEM(dispatch_resume)(own), dispatch_release(own), 0));
  return channel;
}

void *dispatch_io_create(unsigned long type, int file, void *queue, cleanup_handler cleanup) {
  return make_channel(queue, cleanup, ^(void *queue, cleanup_handler cleanup) { return SYSTEM(dispatch_io_create)(type, file, queue, cleanup); });
}

void *dispatch_io_create_with_path(unsigned long type, char *path, int flags, unsigned mode, void *queue, cleanup_handler cleanup) {
  return make_channel(queue, cleanup, ^(void *queue, cleanup_handler cleanup) {
    return SYSTEM(dispatch_io_create_with_path)(type, path, flags, mode, queue, cleanup);
  });
}
#endif
