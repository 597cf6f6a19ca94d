import Foundation

/// Reads the times of one file. With no zone they are in UTC, as the GPX schema says of all times.
final class GPXTime {
  private static let style = Date.ISO8601FormatStyle()

  // The style takes as long as the XML does, so it reads each half of a time only once: the hour,
  // "2024-05-17T09:", and the time within it, "30:00Z".
  private var hour: (text: String, start: Double?) = ("", nil)
  private var offsets: [String: Double] = [:]

  /// Returns the seconds since the reference date, 2001-01-01.
  func seconds(in text: String) -> Double? {
    let (from, to) = (text.startIndex, text.endIndex)
    let middle = text.utf8.index(from, offsetBy: 14, limitedBy: to) ?? to
    let (first, second) = (String(text[from..<middle]), String(text[middle..<to]))
    if first != hour.text { hour = (first, Self.standard(first + "00:00")) }
    guard let start = hour.start, let offset = offsets[second] ?? readOffset(second) else {
      return Self.respelled(text)
    }
    return start + offset
  }

  private func readOffset(_ text: String) -> Double? {
    offsets[text] = Self.standard("2001-01-01T00:" + text)
    return offsets[text]
  }

  /// Reads ISO 8601 as devices write it.
  private static func standard(_ written: String) -> Double? {
    let text = written.utf8.count == "2024-05-17T09:30:00".utf8.count ? written + "Z" : written
    let whole = text.startIndex..<text.endIndex
    guard let (end, date) = try? style.consuming(text, startingAt: text.startIndex, in: whole),
      end == text.endIndex
    else { return nil }
    // The style takes February 30 for a day in March, which shows when it is written back.
    let clockText = String(text.prefix(19)) + "Z"
    guard let clock = text.hasSuffix("Z") ? date : try? style.parse(clockText),
      style.format(clock) == clockText, abs(clock.timeIntervalSince(date)) < 15 * 3600
    else { return nil }
    return date.timeIntervalSinceReferenceDate
  }

  private static let spellings = try? NSRegularExpression(
    pattern: #"""
      ^(\d{4}) [-/]? (\d\d|(?<=[-/])\d(?=[-/])) [-/]? (\d\d|(?<=[-/])\d)
      (?: [t\ ] (\d\d?+) :? ([0-5]\d) (?: :? ([0-5]\d|60) )? (?: [.,] (\d*) )?
          \ ? (?: z | (?:utc|gmt)? (?: ([-+]) (1[0-4]|0?\d(?!\d\d?$)|0\d) (?: :? ([0-5]\d) )? )? ) )? $
      """#, options: [.allowCommentsAndWhitespace, .caseInsensitive])

  /// Reads the spellings near ISO 8601 that cannot be misread, such as "2024/3/1 0:00 UTC".
  ///
  /// This keeps the promise that a file which the first release read is still read.
  private static func respelled(_ text: String) -> Double? {
    let whole = NSRange(text.startIndex..., in: text)
    guard let match = spellings?.firstMatch(in: text, range: whole) else { return nil }
    let parts = (0...10).map { Range(match.range(at: $0), in: text).map { text[$0] } ?? "" }
    let numbers = parts.map { Int($0) ?? 0 }
    let day = String(format: "%04d-%02d-%02dT00:00:00Z", max(numbers[1], 1), numbers[2], numbers[3])
    let seconds = Double(numbers[4] * 3600 + numbers[5] * 60 + numbers[6])
    let offset = Double((parts[8] == "-" ? -60 : 60) * (numbers[9] * 60 + numbers[10]))
    guard seconds <= 86_400 else { return nil }
    return standard(day).map { $0 + (seconds - offset) + (Double("0." + parts[7]) ?? 0) }
  }
}
