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

static struct timespec read_clock(bool is_wall_clock) {
  // A loop that spins on a clock has no other switch point.
  us_pass_clock_reading();
  us_time time = us_swift.now(is_wall_clock);
  return (struct timespec){time.seconds, time.nanoseconds};
}

int64_t us_virtual_time(bool is_wall_clock) {
  us_time now = us_swift.now(is_wall_clock);
  return llabs(now.seconds) > 9 * SECOND ? (now.seconds > 0 ? INT64_MAX : 0) : now.seconds * SECOND + now.nanoseconds;
}

int64_t us_delay_until_deadline(const struct timespec *deadline, bool is_wall_clock) {
  if (!deadline) return -1;
  us_time now = us_swift.now(is_wall_clock);
  double seconds = (double)deadline->tv_sec - now.seconds;
  if (seconds > 9e9 || seconds < -1) return seconds > 0 ? -1 : 0;
  int64_t delay = (deadline->tv_sec - now.seconds) * SECOND + deadline->tv_nsec - now.nanoseconds;
  // A deadline on the wall clock comes from a date, which keeps about a microsecond.
  if (is_wall_clock && llabs(delay) < 500) us_swift.round_date_up();
  return delay < 0 ? 0 : is_wall_clock ? (delay + 500) / 1000 * 1000 : delay;
}

int clock_gettime(clockid_t clock, struct timespec *time) {
  if (!HAS_VIRTUAL_TIME || (int)clock < 0 || clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID) {
    return SYSTEM(clock_gettime)(clock, time);
  }
#ifdef __linux__
  *time = read_clock(clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_TAI);
#else
  *time = read_clock(clock == CLOCK_REALTIME);
#endif
  return 0;
}

int gettimeofday(struct timeval *restrict time, void *restrict zone) {
  int result = SYSTEM(gettimeofday)(time, zone);
  if (!HAS_VIRTUAL_TIME) return result;
  us_time now = us_swift.now(true);
  int64_t microseconds = (now.nanoseconds + 500) / 1000;
  *time = (struct timeval){now.seconds + microseconds / 1000000, (int)(microseconds % 1000000)};
  return 0;
}

time_t time(time_t *copy) {
  if (!HAS_VIRTUAL_TIME) return SYSTEM(time)(copy);
  time_t now = us_swift.now(true).seconds;
  return copy ? *copy = now : now;
}

int timespec_get(struct timespec *time, int base) {
  return base == TIME_UTC && HAS_VIRTUAL_TIME ? (*time = read_clock(true), base) : SYSTEM(timespec_get)(time, base);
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
  bool is_deadline = HAS_TURN && (flags & TIMER_ABSTIME);
  int64_t delay = is_deadline ? us_delay_until_deadline(time, clock == CLOCK_REALTIME) : 0;
  bool has_slept = is_deadline ? sleep_for(delay < 0 ? INT64_MAX : 0, delay < 0 ? 0 : delay, CALLER)
                               : sleep_for(time->tv_sec, time->tv_nsec, CALLER);
  return has_slept ? 0 : SYSTEM(clock_nanosleep)(clock, flags, time, left);
}
#endif

#ifdef __APPLE__

#define TICKS(name) \
  uint64_t name(void) { return HAS_VIRTUAL_TIME ? us_virtual_time(false) / us_nanoseconds_per_tick() : SYSTEM(name)(); }

TICKS(mach_absolute_time)
TICKS(mach_continuous_time)

uint64_t clock_gettime_nsec_np(clockid_t clock) {
  struct timespec time;
  return clock_gettime(clock, &time) ? 0 : time.tv_sec * SECOND + time.tv_nsec;
}

double CFAbsoluteTimeGetCurrent(void) {
  if (!HAS_VIRTUAL_TIME) return SYSTEM(CFAbsoluteTimeGetCurrent)();
  us_time now = us_swift.now(true);
  return (now.seconds - 978307200) + now.nanoseconds / 1e9;
}

#endif
