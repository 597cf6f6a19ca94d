// Replaces `swift_once`, through which every lazy static and global is initialized.
//
// A static that touches nothing simulated is initialized normally. For any other the token stays unset,
// so that each read comes here, and the initializer can run again for the next simulation.
#include "internal.h"

typedef void (*initializer)(void *);

struct us_static {
  us_static *next;
  intptr_t *token;
  initializer make;
  _Atomic unsigned taken;
  /// How many of the tasks that it started are in a real sleep.
  _Atomic int sleepers;
  /// The simulation that it belongs to, or `STAYS` once code outside any has used it.
  _Atomic long simulation;
};
enum { STAYS = 0, UNMADE = -1 };

/// An initializer that is running.
typedef struct making {
  struct making *next;
  intptr_t *token;
  us_thread *thread;
  initializer make;
} making;

static us_static *_Atomic records[256];
static making *makings;
static _Atomic bool is_busy;

unsigned us_taken_by(us_static *record) { return record->taken; }
bool us_stays(us_static *record) { return record->simulation == STAYS; }
void us_count_sleepers(us_static *record, int change) { record->sleepers += change; }
void *us_initializer_of(us_static *record) { return record->make; }

static us_static *record_of(intptr_t *token, initializer make_if_new) {
  us_static *_Atomic *list = &records[(uintptr_t)token / 8 % 256], *record = *list;
  while (record && record->token != token) record = record->next;
  if (record || !make_if_new) return record;
  record = malloc(sizeof *record);
  us_spin(&is_busy);
  *record = (us_static){*list, token, make_if_new, 0, 0, UNMADE};
  *list = record;
  is_busy = false;
  return record;
}

/// Returns the thread that is running the initializer, or null if the caller now is.
static us_thread *begin(making *mine) {
  us_spin(&is_busy);
  making *other = makings;
  while (other && other->token != mine->token) other = other->next;
  us_thread *thread = other ? other->thread : NULL;
  if (!other) mine->next = makings, makings = mine;
  is_busy = false;
  return thread;
}

static void end(making *mine) {
  us_spin(&is_busy);
  making **link = &makings;
  while (*link != mine) link = &(*link)->next;
  *link = mine->next;
  is_busy = false;
  us_wake(mine->token, true);
}

static void nothing(void *context) {}
void swift_once(intptr_t *token, initializer make, void *context);

#ifdef __APPLE__
// On arm64 a token first holds a generation, ending in the bits 10, and only a later call makes it -1.
static bool is_made(intptr_t *token) {
  intptr_t value = __atomic_load_n(token, __ATOMIC_ACQUIRE);
  if ((value & 3) == 2) SYSTEM(swift_once)(token, nothing, NULL);
  return value == -1 || (value & 3) == 2;
}
#define IS_MADE(token) is_made(token)
#else
// Under Thread Sanitizer a token holds 1 in place of -1, so that each read goes where it can be seen.
#define IS_MADE(token)                                                   \
  ({                                                                     \
    int32_t value = __atomic_load_n((int32_t *)token, __ATOMIC_ACQUIRE); \
    if (value > 0) SYSTEM(swift_once)(token, nothing, NULL);             \
    value != 0;                                                          \
  })
#endif

/// Whether the static is right for the caller as it is.
static bool is_usable(us_static *record, long simulation) {
  long owner = record ? record->simulation : UNMADE;
  if (owner == UNMADE) return false;
  if (owner == simulation) return true;
  if (!simulation && owner == us_running_simulation) {
    us_swift.await_simulation(owner, record);
    if (owner == us_running_simulation) return record->simulation = STAYS, true;
  }
#ifndef __OPTIMIZE__
  if (owner != STAYS) return false;
#endif
  // The optimizer may have laid the object out in advance, so that it would keep its old fields.
  unsigned harmless = US_TOOK_FORWARDER | (owner == STAYS ? US_TOOK_BLOCK | US_TOOK_WORKER : 0);
  if (simulation && (record->taken & ~harmless || record->sleepers)) us_swift.cannot_remake(record);
  return true;
}

static void run(making *mine, initializer make, void *context, long simulation) {
  intptr_t *token = mine->token;
  us_private outer = us_own;
  us_own.taken = 0, us_own.initializers++;
  us_own.record = ^{ return record_of(token, make); };
  us_own.making = mine;
  us_static *known = record_of(token, NULL);
  if (known && known->simulation != UNMADE) us_own.remade = known;
  bool has_returned = true;
  if (us_can_unwind()) has_returned = us_try_block(^{ make(context); }); else make(context);
  unsigned taken = us_own.taken;
  us_own.taken = outer.taken | taken, us_own.initializers--, us_own.record = outer.record, us_own.remade = outer.remade;
  us_own.making = outer.making;
  if (has_returned && (taken || record_of(token, NULL))) {
    us_static *record = record_of(token, make);
    record->taken |= taken, record->simulation = simulation;
  } else if (has_returned) {
    SYSTEM(swift_once)(token, nothing, NULL);
  }
  end(mine);
  if (!has_returned) us_unwind();
}

static void make_for_caller(intptr_t *token, initializer make, void *context) {
  // The system's statics outlive every simulation, and so must take nothing from one.
  if (!us_is_app(make)) return (void)OUTSIDE((SYSTEM(swift_once)(token, make, context), 0));
  NOTE_CALLER();
  long simulation = us_is_in_use && us_context() ? us_running_simulation : STAYS;
  making self = {.token = token, .thread = &us_this, .make = make}, *mine = &self;
  while (!IS_MADE(token)) {
    us_static *record = record_of(token, NULL);
    if (is_usable(record, simulation)) return us_take(record->taken);
    long owner = record ? record->simulation : UNMADE;
    us_thread *maker = begin(mine);
    if (!maker) {
      record = record_of(token, NULL);
      bool is_ready = IS_MADE(token) || (record && record->simulation != owner);
      if (!is_ready) return run(mine, make, context, simulation);
      end(mine);
    } else if (maker == &us_this) {
      // An initializer that reads its own static ends as it would without a simulation.
      return SYSTEM(swift_once)(token, make, context);
    } else if (HAS_TURN && maker->simulation == us_this.simulation) {
      __block int attempts = 0;
      us_swift.wait(US_STATIC, token, -1, ^bool { return attempts++; });
    } else {
      OUTSIDE(nanosleep(&(struct timespec){0, 50000}, NULL));
    }
  }
}

// MARK: Actors that start their worker at its first use

typedef struct static_actor {
  struct static_actor *next;
  void *actor;
  intptr_t *token;
  initializer make;
} static_actor;
static static_actor *_Atomic actors[256];
#define ACTORS(actor) (&actors[(uintptr_t)(actor) / 16 % 256])

static static_actor *find_actor(void *actor) {
  static_actor *each = *ACTORS(actor);
  while (each && each->actor != actor) each = each->next;
  return each;
}

bool us_is_static_actor(void *actor) {
  static_actor *found = find_actor(actor);
  return found && found->token;
}

SWIFT void swift_defaultActor_initialize(void *actor) {
  SYSTEM(swift_defaultActor_initialize)(actor);
  // An earlier actor may have had this address.
  static_actor *entry = find_actor(actor);
  making *maker = us_own.making;
  if (!entry && maker) {
    entry = malloc(sizeof *entry);
    us_spin(&is_busy);
    *entry = (static_actor){*ACTORS(actor), actor};
    *ACTORS(actor) = entry;
    is_busy = false;
  }
  if (entry) entry->token = maker ? maker->token : NULL, entry->make = maker ? maker->make : NULL;
}

void us_remake_static_of(void *actor) {
  static_actor *found = find_actor(actor);
  if (!found || !found->token || record_of(found->token, NULL)) return;
  us_static *record = record_of(found->token, found->make);
  record->taken = US_TOOK_WORKER, record->simulation = us_running_simulation;
  __atomic_store_n(found->token, 0, __ATOMIC_RELEASE);
}

// On Linux every read of a static comes here.
void swift_once(intptr_t *token, initializer make, void *context) {
  if (!IS_MADE(token)) make_for_caller(token, make, context);
}
