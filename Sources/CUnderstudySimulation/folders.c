// Replaces the C functions that say where the temporary folder and the home folder are.
#include "internal.h"

/// The device's folder that an environment variable names, or null.
static char *folder_named(const char *name) {
  bool is_temporary = !strcmp(name, "TMPDIR");
  if (!is_temporary && strcmp(name, "HOME") && strcmp(name, "CFFIXED_USER_HOME")) return NULL;
  us_take(US_TOOK_OBJECT);
  return us_context() ? (char *)us_device.folder(is_temporary) : NULL;
}

// A library of the system's may keep the answer for the whole process.
char *getenv(const char *name) {
  bool may_matter = (us_own.initializers || us_context()) && us_is_app(CALLER);
  return (may_matter ? folder_named(name) : NULL) ?: SYSTEM(getenv)(name);
}

#ifdef REACHES_LIBRARIES
// Foundation asks in this way each time, also to expand a tilde.
char *secure_getenv(const char *name) { return folder_named(name) ?: SYSTEM(secure_getenv)(name); }
#endif

#ifdef __APPLE__
/// These are answered as the methods of `NSFileManager` are. The result is null outside a simulation.
static void *answer(const char *function, uintptr_t directory, uintptr_t domains) {
  us_message message = {US_DEVICE_VALUE, "", function, .first = (void *)directory, .second = (void *)domains};
  return us_offer(&message, true) ? message.result : NULL;
}

void *NSTemporaryDirectory(void) { return answer(__func__, 0, 0) ?: SYSTEM(NSTemporaryDirectory)(); }
void *NSHomeDirectory(void) { return answer(__func__, 0, 0) ?: SYSTEM(NSHomeDirectory)(); }

void *NSSearchPathForDirectoriesInDomains(uintptr_t directory, uintptr_t domains, bool expands_tilde) {
  return answer(__func__, directory, domains) ?: SYSTEM(NSSearchPathForDirectoriesInDomains)(directory, domains, expands_tilde);
}
#endif
