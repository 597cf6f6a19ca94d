// Replaces the C functions that read the machine's time zone and locale.
#include "internal.h"

us_device_callbacks us_device;

void us_set_up_device(us_device_callbacks callbacks) { us_device = callbacks; }

/// Foundation looks for the machine's zone in this way, and keeps what it finds for the whole process.
static bool reads_device(void *caller) {
  if (!us_own.initializers && !us_context()) return false;
  uintptr_t start;
  if (!us_is_app(caller) && strstr(us_image_of(caller, &start) ?: "", "Foundation")) return false;
  us_take(US_TOOK_OBJECT);
  return us_context();
}

static struct tm *to_local_time(time_t time, struct tm *result) {
  us_zone_state zone = us_device.zone_at(time);
  if (__builtin_add_overflow(time, zone.seconds_from_gmt, &time) || !gmtime_r(&time, result)) return NULL;
  result->tm_gmtoff = zone.seconds_from_gmt, result->tm_isdst = zone.is_daylight_time;
  result->tm_zone = (char *)zone.abbreviation;
  return result;
}

static time_t from_local_time(struct tm *local) {
  int wants_daylight_time = local->tm_isdst;
  time_t shown = timegm(local);
  // Near a change of clocks two offsets may fit, or none. The earlier one wins unless the caller says otherwise.
  us_zone_state before = us_device.zone_at(shown - 86400), after = us_device.zone_at(shown + 86400);
  bool fits_before = us_device.zone_at(shown - before.seconds_from_gmt).seconds_from_gmt == before.seconds_from_gmt;
  bool fits_after = us_device.zone_at(shown - after.seconds_from_gmt).seconds_from_gmt == after.seconds_from_gmt;
  us_zone_state zone = fits_after && !fits_before ? after : before;
  // A caller who names the other kind of time means the offset that the zone has in that part of the year.
  for (int month = 0; wants_daylight_time >= 0 && zone.is_daylight_time != !!wants_daylight_time && month < 12; month++) {
    us_zone_state other = us_device.zone_at(shown + 86400 + month * 30 * 86400);
    if (other.is_daylight_time == !!wants_daylight_time) zone = other;
  }
  time_t time = shown - zone.seconds_from_gmt;
  return to_local_time(time, local) ? time : -1;
}

static _Thread_local struct tm shared_result;

struct tm *localtime_r(const time_t *restrict time, struct tm *restrict result) {
  return reads_device(CALLER) ? to_local_time(*time, result) : SYSTEM(localtime_r)(time, result);
}

struct tm *localtime(const time_t *time) {
  return reads_device(CALLER) ? to_local_time(*time, &shared_result) : SYSTEM(localtime)(time);
}

time_t mktime(struct tm *local) { return reads_device(CALLER) ? from_local_time(local) : SYSTEM(mktime)(local); }
time_t timelocal(struct tm *local) { return reads_device(CALLER) ? from_local_time(local) : SYSTEM(timelocal)(local); }

char *ctime_r(const time_t *restrict time, char *restrict text) {
  if (!reads_device(CALLER)) return SYSTEM(ctime_r)(time, text);
  struct tm local;
  return to_local_time(*time, &local) ? asctime_r(&local, text) : NULL;
}

char *ctime(const time_t *time) {
  if (!reads_device(CALLER)) return SYSTEM(ctime)(time);
  return to_local_time(*time, &shared_result) ? asctime(&shared_result) : NULL;
}

int setenv(const char *name, const char *value, int overwrites) {
  if (!us_context() || strcmp(name, "TZ")) return SYSTEM(setenv)(name, value, overwrites);
  return us_device.set_zone(value), 0;
}

int unsetenv(const char *name) {
  if (!us_context() || strcmp(name, "TZ")) return SYSTEM(unsetenv)(name);
  return us_device.set_zone(NULL), 0;
}

#ifdef REACHES_LIBRARIES
// Core Foundation has caches of its own, which the formatters that are built on it read.

enum { UTF8 = 0x08000100 };
void *CFStringCreateWithCString(void *allocator, const char *text, uint32_t encoding);
void *CFTimeZoneCreateWithName(void *allocator, void *name, bool tries_abbreviation);
void *CFTimeZoneCreateWithTimeIntervalFromGMT(void *allocator, double seconds);
void *CFLocaleCreate(void *allocator, void *identifier);
void CFRelease(void *object);

static void *copy_zone(bool is_default) {
  void *name = CFStringCreateWithCString(NULL, us_device.zone_name(is_default), UTF8);
  void *zone = OUTSIDE(CFTimeZoneCreateWithName(NULL, name, true));
  CFRelease(name);
  return zone ?: CFTimeZoneCreateWithTimeIntervalFromGMT(NULL, us_device.zone_at(time(NULL)).seconds_from_gmt);
}

void *CFTimeZoneCopySystem(void) { return us_context() ? copy_zone(false) : SYSTEM(CFTimeZoneCopySystem)(); }
void *CFTimeZoneCopyDefault(void) { return us_context() ? copy_zone(true) : SYSTEM(CFTimeZoneCopyDefault)(); }

void *CFLocaleCopyCurrent(void) {
  if (!us_context()) return SYSTEM(CFLocaleCopyCurrent)();
  void *name = CFStringCreateWithCString(NULL, us_device.locale_name(), UTF8);
  void *locale = OUTSIDE(CFLocaleCreate(NULL, name));
  CFRelease(name);
  return locale;
}
#endif
