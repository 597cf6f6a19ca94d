import Foundation

/// Reads a time in ISO 8601. With no zone it is in UTC, as the GPX schema says of all times.
enum GPXTime {
  private static let whole = Date.ISO8601FormatStyle()
  private static let fractional = Date.ISO8601FormatStyle(includingFractionalSeconds: true)

  /// Returns the seconds since the reference date, 2001-01-01.
  static func seconds(in written: String) -> Double? {
    let isZoned =
      written.utf8.last == UInt8(ascii: "Z") || written.dropFirst(10).contains(where: "+-".contains)
    let text = isZoned ? written : written + "Z"
    let style = strchr(text, 0x2E) == nil ? whole : fractional
    let all = text.startIndex..<text.endIndex
    guard let (end, date) = try? style.consuming(text, startingAt: text.startIndex, in: all),
      end == text.endIndex
    else { return nil }
    // The style takes February 30 for a day in March, which shows when it is written back.
    let clock = text.utf8.count == 20 ? text : String(text.prefix(19)) + "Z"
    let onClock = clock == text ? date : try? whole.parse(clock)
    return onClock.map(whole.format) == clock ? date.timeIntervalSinceReferenceDate : nil
  }
}
