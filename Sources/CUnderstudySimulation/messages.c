// Swizzles the methods of Objective-C that a simulation replaces on Apple's systems.
//
// One function fits all of them: pointers and numbers travel in separate registers, and none takes
// more than five of the first or one of the second.

#include "internal.h"

// No object lies at this address.
const void *us_key_of_condition(void *condition) { return (char *)condition + 1; }

#ifndef REACHES_LIBRARIES

static unsigned taken_by(us_purpose purpose) {
  switch (purpose) {
  case US_DEFAULT_CENTER: case US_COOKIES: case US_CACHE: return US_TOOK_OBJECT;
  case US_STANDARD_DEFAULTS: case US_SUITE: case US_DEVICE_VALUE: return US_TOOK_OBJECT;
  case US_SHARED_SESSION: case US_MAKE_SESSION: return US_TOOK_FORWARDER;
  case US_SCHEDULE_TIMER: case US_ADD_TIMER: return US_TOOK_TIMER;
  case US_PERFORM: case US_PERFORM_IN_MODES: case US_ADD_OPERATION: case US_ADD_OPERATIONS: case US_ADD_BLOCK: return US_TOOK_BLOCK;
  default: return 0;
  }
}

bool us_offer(us_message *message, bool is_from_app) {
  if (is_from_app) us_take(taken_by(message->purpose));
  if (!us_is_in_use || us_this.outside) return false;
  us_own.frame = *(void ***)__builtin_frame_address(0);
  switch (message->purpose) {
  // The system's libraries call these too, also on threads of their own.
  case US_START_OPERATION: case US_MAKE_EXPECTATION: case US_FULFILL: case US_AWAIT_EXPECTATIONS:
    return us_swift.receive(message);
  // XCTest calls these for the test, on the test's thread.
  case US_AWAIT_EXPECTATIONS_ASYNC: case US_EXPECT_NOTIFICATION: case US_RUNS_OUTSIDE:
    return us_context() && us_swift.receive(message);
  // Any caller may wake a job, but only the app's own call is a place to switch jobs.
  case US_SIGNAL: case US_BROADCAST: {
    bool all = message->purpose == US_BROADCAST;
    const void *key = us_key_of_condition(message->receiver);
    return is_from_app ? us_signal(key, all) : us_wake(key, all) && !all;
  }
  // Foundation's Swift code may stand between the app and this.
  case US_READ_FILE_DATES: return us_context() && us_swift.receive(message);
  // What Apple's frameworks do for themselves outlives a simulation, and so stays out of it.
  default: return is_from_app && us_context() && us_swift.receive(message);
  }
}

#endif

#ifdef __APPLE__

#include <TargetConditionals.h>

typedef struct {
  const char *class_name, *selector;
  us_purpose purpose;
  void *original;
} method;

// A class method begins with "+". One that schedules a timer is followed by the one that only makes it.
static method methods[] = {
    {"NSNotificationCenter", "+defaultCenter", US_DEFAULT_CENTER},
    {"NSNotificationCenter", "addObserverForName:object:queue:usingBlock:", US_OBSERVE},
    {"NSUserDefaults", "+standardUserDefaults", US_STANDARD_DEFAULTS},
    {"NSUserDefaults", "initWithSuiteName:", US_SUITE},
    {"NSHTTPCookieStorage", "+sharedHTTPCookieStorage", US_COOKIES},
    {"NSURLCache", "+sharedURLCache", US_CACHE},
    {"NSURLCache", "+setSharedURLCache:", US_SET_CACHE},
    {"NSURLSession", "+sharedSession", US_SHARED_SESSION},
    {"NSURLSession", "+sessionWithConfiguration:", US_MAKE_SESSION},
    {"NSURLSession", "+sessionWithConfiguration:delegate:delegateQueue:", US_MAKE_SESSION},
    {"NSTimer", "+scheduledTimerWithTimeInterval:repeats:block:", US_SCHEDULE_TIMER},
    {"NSTimer", "+timerWithTimeInterval:repeats:block:", US_MAKE_TIMER},
    {"NSTimer", "+scheduledTimerWithTimeInterval:target:selector:userInfo:repeats:", US_SCHEDULE_TIMER},
    {"NSTimer", "+timerWithTimeInterval:target:selector:userInfo:repeats:", US_MAKE_TIMER},
    {"NSRunLoop", "addTimer:forMode:", US_ADD_TIMER},
    {"NSRunLoop", "performBlock:", US_PERFORM},
    {"NSRunLoop", "performInModes:block:", US_PERFORM_IN_MODES},
    {"NSRunLoop", "run", US_RUN},
    {"NSRunLoop", "runUntilDate:", US_RUN_UNTIL},
    {"NSRunLoop", "runMode:beforeDate:", US_RUN_ONCE},
    {"NSThread", "+sleepForTimeInterval:", US_SLEEP_FOR},
    {"NSThread", "+sleepUntilDate:", US_SLEEP_UNTIL},
    {"NSProcessInfo", "systemUptime", US_UPTIME},
    {"_NSSwiftProcessInfo", "systemUptime", US_UPTIME},
    {"NSLock", "lock", US_TAKE_LOCK},
    {"NSLock", "lockBeforeDate:", US_TAKE_LOCK},
    {"NSLock", "tryLock", US_TRY_LOCK},
    {"NSLock", "unlock", US_UNLOCK},
    {"NSRecursiveLock", "lock", US_TAKE_LOCK},
    {"NSRecursiveLock", "lockBeforeDate:", US_TAKE_LOCK},
    {"NSRecursiveLock", "tryLock", US_TRY_LOCK},
    {"NSRecursiveLock", "unlock", US_UNLOCK},
    {"NSCondition", "lock", US_TAKE_LOCK},
    {"NSCondition", "unlock", US_UNLOCK},
    {"NSCondition", "wait", US_AWAIT_SIGNAL},
    {"NSCondition", "waitUntilDate:", US_AWAIT_SIGNAL},
    {"NSCondition", "signal", US_SIGNAL},
    {"NSCondition", "broadcast", US_BROADCAST},
    {"NSOperationQueue", "addOperation:", US_ADD_OPERATION},
    {"NSOperationQueue", "addOperations:waitUntilFinished:", US_ADD_OPERATIONS},
    {"NSOperationQueue", "addOperationWithBlock:", US_ADD_BLOCK},
    {"NSOperationQueue", "waitUntilAllOperationsAreFinished", US_AWAIT_OPERATIONS},
    {"NSOperation", "waitUntilFinished", US_AWAIT_OPERATIONS},
    {"NSOperation", "start", US_START_OPERATION},
    {"XCTestExpectation", "initWithDescription:", US_MAKE_EXPECTATION},
    {"XCTestExpectation", "fulfill", US_FULFILL},
    {"XCTNSNotificationExpectation", "initWithName:object:notificationCenter:", US_EXPECT_NOTIFICATION},
    {"XCTWaiter", "waitForExpectations:timeout:enforceOrder:", US_AWAIT_EXPECTATIONS},
    {"XCTWaiter", "+waitForExpectations:timeout:enforceOrder:", US_AWAIT_EXPECTATIONS},
    {"XCTWaiter", "swift_waitForExpectations:timeout:enforceOrder:completionHandler:", US_AWAIT_EXPECTATIONS_ASYNC},
    {"XCTWaiter", "+swift_waitForExpectations:timeout:enforceOrder:completionHandler:", US_AWAIT_EXPECTATIONS_ASYNC},
    // XCTest waits for Xcode through this class.
    {"XCTFuture", "_waitForFulfillmentSync:withCompletion:", US_RUNS_OUTSIDE},
    {"NSTimeZone", "+defaultTimeZone", US_DEVICE_VALUE},
    {"NSTimeZone", "+setDefaultTimeZone:", US_DEVICE_VALUE},
    {"NSTimeZone", "+systemTimeZone", US_DEVICE_VALUE},
    {"NSLocale", "+currentLocale", US_DEVICE_VALUE},
    {"NSCalendar", "+currentCalendar", US_DEVICE_VALUE},
    {"NSFileManager", "temporaryDirectory", US_DEVICE_VALUE},
    {"NSFileManager", "URLsForDirectory:inDomains:", US_DEVICE_VALUE},
    {"NSFileManager", "URLForDirectory:inDomain:appropriateForURL:create:error:", US_DEVICE_VALUE},
#if TARGET_OS_OSX
    {"NSFileManager", "homeDirectoryForCurrentUser", US_DEVICE_VALUE},
#endif
    {"NSFileManager", "attributesOfItemAtPath:error:", US_READ_FILE_DATES},
    {"NSFileManager", "contentsOfDirectoryAtURL:includingPropertiesForKeys:options:error:", US_READ_FILE_DATES},
    {"NSFileManager", "enumeratorAtURL:includingPropertiesForKeys:options:errorHandler:", US_READ_FILE_DATES},
    {"NSURL", "resourceValuesForKeys:error:", US_READ_FILE_DATES},
    {"NSURL", "getResourceValue:forKey:error:", US_READ_FILE_DATES},
    {"NSDateFormatter", "stringFromDate:", US_FORMAT},
    {"NSDateFormatter", "dateFromString:", US_FORMAT},
    {"NSDateFormatter", "stringForObjectValue:", US_FORMAT},
    {"NSDateFormatter", "timeZone", US_FORMAT},
    {"NSDateFormatter", "locale", US_FORMAT},
    {"NSDateFormatter", "calendar", US_FORMAT},
    {"NSDateFormatter", "dateFormat", US_FORMAT},
    {"NSDateFormatter", "monthSymbols", US_FORMAT},
    {"NSDateFormatter", "shortMonthSymbols", US_FORMAT},
    {"NSDateFormatter", "standaloneMonthSymbols", US_FORMAT},
    {"NSDateFormatter", "weekdaySymbols", US_FORMAT},
    {"NSDateFormatter", "shortWeekdaySymbols", US_FORMAT},
    {"NSDateFormatter", "veryShortWeekdaySymbols", US_FORMAT},
    {"NSDateFormatter", "setLocalizedDateFormatFromTemplate:", US_DEVICE_VALUE},
    {"NSDateFormatter", "setTimeZone:", US_CONFIGURE_FORMATTER},
    {"NSDateFormatter", "setLocale:", US_CONFIGURE_FORMATTER},
    {"NSNumberFormatter", "stringFromNumber:", US_FORMAT},
    {"NSNumberFormatter", "numberFromString:", US_FORMAT},
    {"NSNumberFormatter", "stringForObjectValue:", US_FORMAT},
    {"NSNumberFormatter", "locale", US_FORMAT},
    {"NSNumberFormatter", "decimalSeparator", US_FORMAT},
    {"NSNumberFormatter", "groupingSeparator", US_FORMAT},
    {"NSNumberFormatter", "currencyCode", US_FORMAT},
    {"NSNumberFormatter", "currencySymbol", US_FORMAT},
    {"NSNumberFormatter", "setLocale:", US_CONFIGURE_FORMATTER},
    {"NSThread", "start", US_STAYS_REAL},
    {"NSThread", "+detachNewThreadWithBlock:", US_STAYS_REAL},
    {"NSThread", "+detachNewThreadSelector:toTarget:withObject:", US_STAYS_REAL},
    {"NSObject", "performSelector:withObject:afterDelay:", US_STAYS_REAL},
    {"NSConditionLock", "lock", US_STAYS_REAL},
    {"NSConditionLock", "lockWhenCondition:", US_STAYS_REAL},
    {"NSOperationQueue", "addBarrierBlock:", US_STAYS_REAL},
    {"NSNotificationQueue", "enqueueNotification:postingStyle:", US_STAYS_REAL},
    {"CADisplayLink", "addToRunLoop:forMode:", US_STAYS_REAL},
    {"NSTask", "+launchedTaskWithExecutableURL:arguments:error:terminationHandler:", US_STAYS_REAL},
    {"NSConcreteTask", "launchAndReturnError:", US_STAYS_REAL},
};

/// The two registers in which a pointer and a number come back. Only Swift's convention returns both.
typedef struct { void *pointer; double number; } results;
typedef SWIFT results (*implementation)(void *, void *, void *, void *, void *, void *, void *, double);

void *objc_getClass(const char *name);
void *object_getClass(void *object);
void *sel_registerName(const char *name);
void *class_getInstanceMethod(void *type, void *selector);
void *class_getMethodImplementation(void *type, void *selector);
void *method_getImplementation(void *method);
void *method_setImplementation(void *method, void *implementation);
void *objc_getAssociatedObject(void *object, const void *key);
void objc_setAssociatedObject(void *object, const void *key, void *value, uintptr_t policy);

// A formatter does not tell whether its zone and locale are its own or the machine's, so what the app sets is noted.
static char setting_keys[2];

static void note_own_setting(us_message *message) {
  // Only the presence of the value counts, so it is not retained.
  objc_setAssociatedObject(message->receiver, &setting_keys[!strcmp(message->selector, "setTimeZone:")], message->first, 0);
}

bool us_has_own_setting(void *formatter, bool is_zone) { return objc_getAssociatedObject(formatter, &setting_keys[is_zone]); }

static void *selectors[sizeof methods / sizeof *methods];
static const char *missing;

static void call(method *called, us_message *message) {
  results back = ((implementation)called->original)(message->receiver, selectors[called - methods], message->first, message->second,
                                                    message->third, message->fourth, message->fifth, message->seconds);
  message->result = back.pointer, message->seconds = back.number;
}

static void call_original(us_message *message) {
  call((method *)message->method + (message->purpose == US_SCHEDULE_TIMER), message);
}

#define HAS_ROOM(index) (index < sizeof methods / sizeof *methods)
#define REPLACEMENT(index)                                                                                             \
  static SWIFT results replacement_##index(void *self, void *selector, void *a, void *b, void *c, void *d, void *e, double x) { \
    method *called = &methods[HAS_ROOM(0##index) ? 0##index : 0];                                                      \
    us_message message = {called->purpose, called->class_name, called->selector, self, a, b, c, d, e, x, NULL, call_original, called}; \
    if (called->purpose == US_CONFIGURE_FORMATTER && us_is_in_app_image(CALLER)) note_own_setting(&message);           \
    bool may_matter = us_is_in_use || us_own.initializers;                                                             \
    if (!may_matter || !us_offer(&message, (us_own.initializers || us_context()) && us_is_in_app_image(CALLER))) call(called, &message); \
    return (results){message.result, message.seconds};                                                                 \
  }
#define NAME(index) replacement_##index,
// The indices are octal.
#define EIGHT(make, high) make(high##0) make(high##1) make(high##2) make(high##3) make(high##4) make(high##5) make(high##6) make(high##7)
#define ALL(make) EIGHT(make, 0) EIGHT(make, 1) EIGHT(make, 2) EIGHT(make, 3) EIGHT(make, 4) EIGHT(make, 5) EIGHT(make, 6) EIGHT(make, 7) \
  EIGHT(make, 10) EIGHT(make, 11) EIGHT(make, 12) EIGHT(make, 13) EIGHT(make, 14) EIGHT(make, 15)

ALL(REPLACEMENT)
static const implementation replacements[] = {ALL(NAME)};
_Static_assert(sizeof methods / sizeof *methods <= sizeof replacements / sizeof *replacements, "too few replacements");

/// Whether simulations also work on a system that lacks the method.
static bool is_optional(us_purpose purpose) {
  return purpose == US_STAYS_REAL || purpose == US_RUNS_OUTSIDE || purpose == US_AWAIT_EXPECTATIONS_ASYNC;
}

__attribute__((constructor)) static void swizzle(void) {
  for (size_t index = 0; HAS_ROOM(index); index++) {
    method *each = &methods[index];
    bool is_of_class = *each->selector == '+';
    // A framework that the tests do not link has no classes.
    void *type = objc_getClass(each->class_name);
    selectors[index] = sel_registerName(each->selector + is_of_class);
    void *found = type ? class_getInstanceMethod(is_of_class ? object_getClass(type) : type, selectors[index]) : NULL;
    if (type && !found && !is_optional(each->purpose)) missing = each->selector;
    if (!found) continue;
    each->original = method_getImplementation(found);
    method_setImplementation(found, replacements[index]);
  }
}

const char *us_missing_method(void) { return missing; }

bool us_overrides_start(void *operation) {
  void *start = sel_registerName("start");
  return class_getMethodImplementation(object_getClass(operation), start) !=
         class_getMethodImplementation(objc_getClass("NSOperation"), start);
}

#else

const char *us_missing_method(void) { return NULL; }
bool us_overrides_start(void *operation) { return false; }
bool us_has_own_setting(void *formatter, bool is_zone) { return false; }

#endif
