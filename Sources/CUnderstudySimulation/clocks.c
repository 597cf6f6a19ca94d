// Replaces the functions below every way to read the time or to sleep.
#include "internal.h"

#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifdef __APPLE__
#include <mach/mach_time.h>
#define UPTIME CLOCK_UPTIME_RAW
#else
#define UPTIME CLOCK_MONOTONIC
#endif

static const int64_t SECOND = 1000000000;

double us_nanoseconds_per_tick(void) {
#ifdef __APPLE__
  mach_timebase_info_data_t base;
  if (!mach_timebase_info(&base)) return (double)base.numer / base.denom;
#endif
  return 1;
}

int64_t us_real_time(bool is_wall_clock) {
  struct timespec time;
  SYSTEM(clock_gettime)(is_wall_clock ? CLOCK_REALTIME : UPTIME, &time);
  return time.tv_sec * SECOND + time.tv_nsec;
}

static _Atomic int64_t last_real_wake_up;

void us_note_real_delay(int64_t delay) {
  // No deadlock is waited out for longer than this by default.
  if (delay < 0 || delay > 10 * SECOND || us_this.outside) return;
  __c11_atomic_fetch_max(&last_real_wake_up, us_real_time(false) + delay + SECOND / 20, __ATOMIC_RELAXED);
}

bool us_has_real_delay(void) {
  siginfo_t child;
  return us_real_time(false) < last_real_wake_up || !waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT);
}

static struct timespec split(int64_t time) {
  int64_t rest = (time % SECOND + SECOND) % SECOND;
  return (struct timespec){(time - rest) / SECOND, rest};
}

#define IS_VIRTUAL (us_is_in_use && us_member())

int clock_gettime(clockid_t clock, struct timespec *time) {
  if (!IS_VIRTUAL || (int)clock < 0 || clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID) {
    return SYSTEM(clock_gettime)(clock, time);
  }
#ifdef __linux__
  *time = split(us_swift.now(clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_TAI));
#else
  *time = split(us_swift.now(clock == CLOCK_REALTIME));
#endif
  return 0;
}

int gettimeofday(struct timeval *restrict time, void *restrict zone) {
  int result = SYSTEM(gettimeofday)(time, zone);
  if (!IS_VIRTUAL) return result;
  struct timespec now = split(us_swift.now(true) + 500);
  *time = (struct timeval){now.tv_sec, (int)(now.tv_nsec / 1000)};
  return 0;
}

time_t time(time_t *copy) {
  if (!IS_VIRTUAL) return SYSTEM(time)(copy);
  time_t now = split(us_swift.now(true)).tv_sec;
  return copy ? *copy = now : now;
}

/// Returns false if the caller must really sleep.
static bool sleep_for(int64_t seconds, int64_t nanoseconds, void *caller) {
  if (!HAS_TURN || us_own.own_locks || seconds < 0 || nanoseconds < 0) return false;
  if (us_is_runtime(caller)) return false;
  return us_swift.wait(US_SLEEP, NULL, seconds > 9 * SECOND ? -1 : seconds * SECOND + nanoseconds, NULL) != US_LEFT;
}

int nanosleep(const struct timespec *length, struct timespec *left) {
  NOTE_CALLER();
  return sleep_for(length->tv_sec, length->tv_nsec, CALLER) ? 0 : SYSTEM(nanosleep)(length, left);
}

int usleep(useconds_t length) {
  NOTE_CALLER();
  return sleep_for(0, length * (int64_t)1000, CALLER) ? 0 : SYSTEM(usleep)(length);
}

unsigned sleep(unsigned length) {
  NOTE_CALLER();
  // That is how Core Foundation spins on a lock, which another test may hold for a moment.
  if (!length && !us_is_app(CALLER)) return SYSTEM(sleep)(0);
  return sleep_for(length, 0, CALLER) ? 0 : SYSTEM(sleep)(length);
}

#ifdef REACHES_LIBRARIES
int clock_nanosleep(clockid_t clock, int flags, const struct timespec *time, struct timespec *left) {
  NOTE_CALLER();
  int64_t since = HAS_TURN && (flags & TIMER_ABSTIME) ? us_swift.now(clock == CLOCK_REALTIME) : 0;
  int64_t length = time->tv_sec > 9 * SECOND ? INT64_MAX : time->tv_sec * SECOND + time->tv_nsec - since;
  return sleep_for(0, length > 0 ? length : 0, CALLER) ? 0 : SYSTEM(clock_nanosleep)(clock, flags, time, left);
}
#endif

#ifdef __APPLE__

#define TICKS(name) \
  uint64_t name(void) { return IS_VIRTUAL ? us_swift.now(false) / us_nanoseconds_per_tick() : SYSTEM(name)(); }

TICKS(mach_absolute_time)
TICKS(mach_continuous_time)

uint64_t clock_gettime_nsec_np(clockid_t clock) {
  struct timespec time;
  return clock_gettime(clock, &time) ? 0 : time.tv_sec * SECOND + time.tv_nsec;
}

double CFAbsoluteTimeGetCurrent(void) {
  return IS_VIRTUAL ? (us_swift.now(true) - 978307200 * SECOND) / 1e9 : SYSTEM(CFAbsoluteTimeGetCurrent)();
}

#endif
