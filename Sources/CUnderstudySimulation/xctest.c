// Starts to observe XCTest when the tests are loaded. A test's failures can be taken from it, or muted,
// only if it was seen to start, and with `--filter` the test that explores is often the first.
#include "internal.h"

#ifdef __linux__
void us_observe_xctest(void);

__attribute__((constructor)) static void observe_xctest(void) { us_observe_xctest(); }
#endif
