// Has a simulation run the destructors of queue-specific values, which Dispatch would run on its own threads.
//
// Dispatch is given each value with no destructor. Those are in a list, which is one more value of the queue's.
#include "dispatch.h"

#ifdef REACHES_LIBRARIES

typedef struct entry {
  struct entry *next;
  const void *key;
  void *value;
  void (*destroy)(void *);
} entry;

static const char key_of_list;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/// A list begins with an entry that stands for no value.
static void destroy_values(entry *list) {
  for (entry *first; (first = list->next); free(first)) {
    list->next = first->next;
    if (first->destroy) first->destroy(first->value);
  }
}

static void destroy_list(void *list) { destroy_values(list), free(list); }

void dispatch_queue_set_specific(void *queue, const void *key, void *value, void (*destroy)(void *)) {
  SYSTEM(pthread_mutex_lock)(&lock);
  entry *list = dispatch_queue_get_specific(queue, &key_of_list);
  if (!list) SYSTEM(dispatch_queue_set_specific)(queue, &key_of_list, list = calloc(1, sizeof *list), destroy_list);
  while (list->next && list->key != key) list = list->next;
  if (list->key != key) list = list->next = calloc(1, sizeof *list);
  entry old = *list;
  *list = (entry){old.next, key, value, value ? destroy : NULL};
  SYSTEM(dispatch_queue_set_specific)(queue, key, value, NULL);
  SYSTEM(pthread_mutex_unlock)(&lock);
  if (old.destroy) dispatch_async_f(dispatch_get_global_queue(0, 0), old.value, old.destroy);
}

void us_will_release(void *object) {
  entry *list = us_context() ? dispatch_queue_get_specific(object, &key_of_list) : NULL;
  if (!list) return;
  // Its blocks, and the queues that target it, still need the values.
  us_retain(object);
  us_swift.run_when(^bool { return us_has_one_reference(object); }, ^{ destroy_values(list), us_release(object); });
}

#endif
