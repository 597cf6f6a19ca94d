// Finds the line of a loop that never calls a replaced function, by interrupting its thread.
#include "internal.h"

#ifdef __linux__
#include <signal.h>
#include <ucontext.h>

static us_call_stack sample;
static _Atomic bool is_wanted;

static void take_sample(int number, siginfo_t *details, void *context) {
  if (!is_wanted) return;
  mcontext_t *registers = &((ucontext_t *)context)->uc_mcontext;
#ifdef __x86_64__
  char *place = (char *)registers->gregs[REG_RIP];
  us_call_stack callers = us_follow_frames((void **)registers->gregs[REG_RBP]);
#else
  char *place = (char *)registers->pc;
  us_call_stack callers = us_follow_frames((void **)registers->regs[29]);
#endif
  // The reader takes each for a return address, and so looks one byte before it.
  sample = (us_call_stack){1, {place + 1}};
  for (int index = 0; index < callers.count && sample.count < 12; index++) sample.addresses[sample.count++] = callers.addresses[index];
  is_wanted = false;
}

us_call_stack us_sample(uintptr_t thread) {
  // The system ignores this signal by default, so few programs have a use for it.
  struct sigaction action;
  sigaction(SIGURG, NULL, &action);
  if (action.sa_handler != SIG_DFL && action.sa_sigaction != take_sample) return (us_call_stack){0};
  sigaction(SIGURG, &(struct sigaction){.sa_sigaction = take_sample, .sa_flags = SA_SIGINFO | SA_RESTART}, NULL);
  is_wanted = true;
  pthread_kill((pthread_t)thread, SIGURG);
  for (int milliseconds = 0; is_wanted && milliseconds < 200; milliseconds++) SYSTEM(nanosleep)(&(struct timespec){0, 1000000}, NULL);
  return __c11_atomic_exchange(&is_wanted, false, __ATOMIC_SEQ_CST) ? (us_call_stack){0} : sample;
}

void us_allow_sampling(void) {
  static _Thread_local bool is_allowed;
  if (is_allowed) return;
  is_allowed = true;
  sigset_t signals;
  sigemptyset(&signals), sigaddset(&signals, SIGURG);
  pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
  // The first call looks up the bounds of the stack, which a signal handler must not do.
  us_follow_frames(NULL);
}
#else
// Reports have lines only on Linux.
us_call_stack us_sample(uintptr_t thread) { return (us_call_stack){0}; }
void us_allow_sampling(void) {}
#endif
