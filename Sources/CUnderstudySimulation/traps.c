// Before a trap ends the process, lets a simulation name its seed, or the static that it was initializing again.
#include "internal.h"

#include <signal.h>
#include <unistd.h>

static const int numbers[] = {SIGILL, SIGTRAP, SIGABRT, SIGSEGV, SIGBUS, SIGFPE};
enum { COUNT = sizeof numbers / sizeof *numbers };
static struct sigaction earlier[COUNT];

static void handle(int number, siginfo_t *details, void *context) {
  for (int index = 0; index < COUNT; index++) sigaction(numbers[index], &earlier[index], NULL);
  // Swift's own handler, which comes next, must not be simulated.
  us_this.outside++;
  if (us_this.is_explored || us_own.remade) {
    // The report may need a lock that the trap has left taken.
    alarm(20);
    us_swift.did_trap(us_own.remade);
    alarm(0);
  }
  // A fault happens again when this returns. A signal that was sent does not.
  if (details->si_code <= 0 || number == SIGABRT) raise(number);
}

void us_watch_for_traps(void) {
  static _Atomic bool is_watching;
  if (__c11_atomic_exchange(&is_watching, true, __ATOMIC_SEQ_CST)) return;
  struct sigaction action = {.sa_sigaction = handle, .sa_flags = SA_SIGINFO};
  for (int index = 0; index < COUNT; index++) sigaction(numbers[index], &action, &earlier[index]);
}
