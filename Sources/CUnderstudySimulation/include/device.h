// The device that a simulation runs on: its zone, locale and files. The main header includes this one.
#pragma once

/// A time zone at one instant.
typedef struct {
  long seconds_from_gmt;
  bool is_daylight_time;
  const char *abbreviation;
} us_zone_state;

/// A file or a folder, whatever its name.
typedef struct {
  uint64_t volume, node;
} us_file_id;

/// A `TimeZone`, a `Locale` or a `Calendar`: an object, and the table of its methods.
typedef struct {
  void *object;
  void **table;
} us_existential;

/// Only code inside a simulation calls these. A string that one returns lasts as long as the device.
typedef struct {
  /// With `is_default` it is the zone that the app has set in place of the device's, if it has.
  const char *(*zone_name)(bool is_default);
  const char *(*locale_name)(void);
  us_zone_state (*zone_at)(int64_t seconds);
  /// The app has set the variable `TZ`, or has removed it if this is null.
  void (*set_zone)(const char *name);
  /// The temporary folder, or else the home folder.
  const char *(*folder)(bool is_temporary);

  /// Returns whether the file is new to the device.
  bool (*did_write)(us_file_id file);
  void (*did_remove)(us_file_id file);
  /// Returns false for a file that was not written on the device.
  bool (*get_creation_date)(us_file_id file, us_time *date);

  /// The same as `wait`, with a timeout that follows the wall clock.
  us_outcome (*wait_until_date)(us_obstacle obstacle, const void *key, int64_t timeout, void *attempt);
} us_device_callbacks;

void us_set_up_device(us_device_callbacks callbacks);

/// Returns a table of methods that pass each call on to the value that `target` gives for this `kind`, or to
/// the original if its object is null. Returns null if the original is not laid out as expected.
void **us_forwarding_table(us_existential original, int kind, us_existential (*_Nonnull target)(int kind));
/// While this is on, each method that the calling thread calls is kept with the original for good.
void us_pin_forwarded_calls(bool pins);

/// Whether the app has given a formatter of Objective-C's a zone, or else a locale, of its own.
bool us_has_own_setting(void *formatter, bool is_zone);
