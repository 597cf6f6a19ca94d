// Replaces Dispatch's sources and its asynchronous I/O.
//
// A source that a simulation makes is a real one too, which keeps its state and traps where it would.
// Its handlers and its timer go to the simulation alone.
#include "dispatch.h"

extern char _dispatch_source_type_timer, _dispatch_source_type_data_add, _dispatch_source_type_data_or,
    _dispatch_source_type_data_replace, _dispatch_source_type_read, _dispatch_source_type_write;

void *dispatch_source_create(void *type, uintptr_t handle, uintptr_t mask, void *queue) {
  us_take(US_TOOK_TIMER);
  if (!us_member()) return SYSTEM(dispatch_source_create)(type, handle, mask, queue);
  void *source = OUTSIDE(SYSTEM(dispatch_source_create)(type, handle, mask, NULL));
  us_source_kind kind = type == &_dispatch_source_type_timer ? US_TIMER
                        : type == &_dispatch_source_type_data_add ? US_DATA_ADD
                        : type == &_dispatch_source_type_data_or ? US_DATA_OR
                        : type == &_dispatch_source_type_data_replace ? US_DATA_REPLACE
                        : type == &_dispatch_source_type_read || type == &_dispatch_source_type_write ? US_FILE
                        : US_OTHER_EVENTS;
  if (source) us_swift.did_make_source(source, queue, kind);
  return source;
}

void us_system_set_event_handler(void *source, void *block) { SYSTEM(dispatch_source_set_event_handler)(source, block); }
void us_system_cancel(void *source) { SYSTEM(dispatch_source_cancel)(source); }
uintptr_t us_system_source_data(void *source) { return SYSTEM(dispatch_source_get_data)(source); }

void dispatch_source_set_timer(void *source, uint64_t start, uint64_t interval, uint64_t leeway) {
  if (us_member()) return us_swift.set_source_timer(source, us_delay_until(start), interval, leeway);
  // A run loop sets one for each of its turns, and XCTest runs one all the time.
  NOTE_CALLER();
  if (us_is_called_by_app()) us_note_real_delay(us_delay_until(start));
  SYSTEM(dispatch_source_set_timer)(source, start, interval, leeway);
}

#define HANDLER(name, when)                                                                  \
  void name(void *source, void *block) {                                                     \
    if (!us_member() || !us_swift.set_source_handler(source, when, block)) SYSTEM(name)(source, block); \
  }
HANDLER(dispatch_source_set_event_handler, US_RESUME)
HANDLER(dispatch_source_set_cancel_handler, US_CANCEL)
HANDLER(dispatch_source_set_registration_handler, US_ACTIVATE)

void dispatch_source_merge_data(void *source, uintptr_t data) {
  if (!us_member() || !us_swift.merge_source_data(source, data)) SYSTEM(dispatch_source_merge_data)(source, data);
}

uintptr_t dispatch_source_get_data(void *source) {
  uintptr_t data;
  return us_member() && us_swift.get_source_data(source, &data) ? data : us_system_source_data(source);
}

// The object may be a queue, for which a simulation's jobs wait.
#define CHANGE(name, change)                                       \
  void name(void *object) {                                        \
    OUTSIDE((SYSTEM(name)(object), 0));                            \
    if (us_is_in_use && !us_this.outside) us_swift.change_source(object, change); \
  }
CHANGE(dispatch_resume, US_RESUME)
CHANGE(dispatch_suspend, US_SUSPEND)
CHANGE(dispatch_activate, US_ACTIVATE)
CHANGE(dispatch_source_cancel, US_CANCEL)

#ifdef REACHES_LIBRARIES

void dispatch_release(void *object) {
  if (us_member() && us_is_watched(object)) us_swift.change_source(object, US_RELEASE);
  SYSTEM(dispatch_release)(object);
}

// MARK: Transfers

typedef void (^part_handler)(bool is_done, void *data, int error);
typedef void (^whole_handler)(void *data, int error);

// Each handler holds up a real queue of its own until the simulation has run it.
#define TRANSFER(name, call, handler)                                   \
  void *transfer = us_swift.begin_transfer(name, queue);                \
  __auto_type users = handler;                                          \
  queue = dispatch_queue_create("Understudy.Transfer", NULL);           \
  OUTSIDE((call, 0));                                                   \
  dispatch_release(queue);
#define IN_PARTS ^(bool is_done, void *data, int error) { \
    us_swift.continue_transfer(transfer, ^{ users(is_done, data, error); }, is_done); }
#define WHOLE ^(void *data, int error) { us_swift.continue_transfer(transfer, ^{ users(data, error); }, true); }

void dispatch_io_read(void *channel, long offset, size_t length, void *queue, part_handler handler) {
  if (!us_member()) return SYSTEM(dispatch_io_read)(channel, offset, length, queue, handler);
  TRANSFER("DispatchIO.read", SYSTEM(dispatch_io_read)(channel, offset, length, queue, IN_PARTS), handler)
}

void dispatch_io_write(void *channel, long offset, void *bytes, void *queue, part_handler handler) {
  if (!us_member()) return SYSTEM(dispatch_io_write)(channel, offset, bytes, queue, handler);
  TRANSFER("DispatchIO.write", SYSTEM(dispatch_io_write)(channel, offset, bytes, queue, IN_PARTS), handler)
}

void dispatch_read(int file, size_t length, void *queue, whole_handler handler) {
  if (!us_member()) return SYSTEM(dispatch_read)(file, length, queue, handler);
  TRANSFER("DispatchIO.read", SYSTEM(dispatch_read)(file, length, queue, WHOLE), handler)
}

void dispatch_write(int file, void *bytes, void *queue, whole_handler handler) {
  if (!us_member()) return SYSTEM(dispatch_write)(file, bytes, queue, handler);
  TRANSFER("DispatchIO.write", SYSTEM(dispatch_write)(file, bytes, queue, WHOLE), handler)
}

// A channel's own queues and sources must be real, like the transfers that use them.
#define CHANNEL(name, parameters, arguments) \
  void *name parameters { return OUTSIDE(SYSTEM(name) arguments); }
CHANNEL(dispatch_io_create, (unsigned long type, int file, void *queue, void *cleanup), (type, file, queue, cleanup))
CHANNEL(dispatch_io_create_with_path, (unsigned long type, char *path, int flags, unsigned mode, void *queue, void *cleanup),
        (type, path, flags, mode, queue, cleanup))
CHANNEL(dispatch_io_close, (void *channel, unsigned long flags), (channel, flags))
CHANNEL(dispatch_io_set_low_water, (void *channel, size_t count), (channel, count))
CHANNEL(dispatch_io_set_high_water, (void *channel, size_t count), (channel, count))
#endif
