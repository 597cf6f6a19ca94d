// Replaces Linux's timer descriptors, on which event loops such as SwiftNIO's keep their time.
//
// A timer belongs to whoever last set it. While a simulation has it, the real one is disarmed, and an event
// of the simulation's makes it expire.
#include "internal.h"

#ifdef REACHES_LIBRARIES
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/timerfd.h>
#include <unistd.h>

static const int64_t SECOND = 1000000000;

/// The timer that the calling thread has last set, and the simulation's uptime at which that was due.
static _Thread_local struct { int file; int64_t due, interval; } last = {.file = -1};

// The table of watched keys also serves as two sets of timers: those on the wall clock, which a descriptor does
// not tell, and those that were running when their simulation ended.
#define ON_WALL_CLOCK(file) ((const char *)us_key_of_file(file) - 1)
#define WAS_RUNNING(file) ((const char *)us_key_of_file(file) - 2)

static struct timespec from_nanoseconds(int64_t time) { return (struct timespec){time / SECOND, time % SECOND}; }
static int64_t to_nanoseconds(struct timespec time) { return time.tv_sec > 9 * SECOND ? 0 : time.tv_sec * SECOND + time.tv_nsec; }

static struct itimerspec to_system(us_timer_setting setting) {
  return (struct itimerspec){.it_value = from_nanoseconds(setting.delay), .it_interval = from_nanoseconds(setting.interval)};
}

static void set_real_timer(int file, us_timer_setting setting) {
  struct itimerspec times = to_system(setting);
  SYSTEM(timerfd_settime)(file, 0, &times, NULL);
}

void us_expire_timer_file(int file) {
  us_change_descriptor(file, ^long {
    uint64_t count = 0;
    if (us_readiness(file, false)) SYSTEM(read)(file, &count, sizeof count);
    set_real_timer(file, (us_timer_setting){.delay = 1});
    while (SYSTEM(poll)(&(struct pollfd){file, POLLIN}, 1, 1000) < 0 && errno == EINTR) {}
    // Setting a timer clears the expirations that nobody has read. This is TFD_IOC_SET_TICKS.
    return count++ ? ioctl(file, _IOW('T', 0, uint64_t), &count) : 0;
  });
}

void us_leave_timer_file(int file, us_timer_setting left, bool is_external) {
  is_external ? set_real_timer(file, left) : us_watch(WAS_RUNNING(file));
}

void us_adopt_timer_file(void) {
  struct itimerspec left;
  if (last.file < 0 || SYSTEM(timerfd_gettime)(last.file, &left)) return;
  if (us_is_watched(WAS_RUNNING(last.file))) left = to_system((us_timer_setting){MAX(last.due - us_virtual_time(false), 1), last.interval});
  if (to_nanoseconds(left.it_value)) timerfd_settime(last.file, 0, &left, NULL);
}

int timerfd_create(int clock, int flags) {
  int file = SYSTEM(timerfd_create)(clock, flags);
  if (file < 0) return file;
  us_unwatch(ON_WALL_CLOCK(file)), us_unwatch(WAS_RUNNING(file));
  if (clock == CLOCK_REALTIME) us_watch(ON_WALL_CLOCK(file));
  return file;
}

int timerfd_gettime(int file, struct itimerspec *left) {
  us_timer_setting setting;
  if (!us_is_watched(us_key_of_file(file)) || !us_swift.get_timer_file(file, &setting)) return SYSTEM(timerfd_gettime)(file, left);
  return *left = to_system(setting), 0;
}

int timerfd_settime(int file, int flags, const struct itimerspec *new, struct itimerspec *old) {
  // Dispatch and Core Foundation have timers of their own, which are replaced above this call.
  if (us_this.outside || !us_is_app(CALLER)) return SYSTEM(timerfd_settime)(file, flags, new, old);
  last.file = file, us_unwatch(WAS_RUNNING(file));
  if (old && timerfd_gettime(file, old)) return -1;
  if (us_is_watched(us_key_of_file(file))) us_swift.did_close(file);
  if (!HAS_VIRTUAL_TIME) return SYSTEM(timerfd_settime)(file, flags, new, NULL);
  if (SYSTEM(timerfd_settime)(file, 0, &(struct itimerspec){0}, NULL)) return -1;
  us_timer_setting setting = {to_nanoseconds(new->it_value), to_nanoseconds(new->it_interval)};
  if (!setting.delay) return 0;
  if (flags & TFD_TIMER_ABSTIME) setting.delay = us_delay_until_deadline(&new->it_value, us_is_watched(ON_WALL_CLOCK(file)));
  last.due = us_virtual_time(false) + MIN(setting.delay, INT64_MAX / 2), last.interval = setting.interval;
  return us_swift.set_timer_file(file, setting), 0;
}
#else
void us_expire_timer_file(int file) {}
void us_leave_timer_file(int file, us_timer_setting left, bool is_external) {}
#endif
