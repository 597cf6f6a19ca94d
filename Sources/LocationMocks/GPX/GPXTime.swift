/// Reads ISO 8601 times, and the spellings near them that cannot be misread.
///
/// A time with no zone is in UTC, as the GPX schema says of all times.
struct GPXTime {
  private let text: Bytes
  private var position = 0

  static func secondsSince1970(_ text: Bytes) -> Double? {
    var time = GPXTime(text: text)
    guard let days = time.date() else { return nil }
    if time.isAtEnd { return Double(days) * 86_400 }
    guard time.skip("t") || time.skip(" "), let seconds = time.timeOfDay(),
      let offset = time.zoneOffset(), time.isAtEnd
    else { return nil }
    return Double(days) * 86_400 - Double(offset) + seconds
  }

  private init(text: Bytes) {
    self.text = text
  }

  private var isAtEnd: Bool { position == text.count }

  /// Reads a date with the year first, and returns the days since 1970.
  private mutating func date() -> Int? {
    guard let year = number(digits: 4...4) else { return nil }
    let digits = skip("-") || skip("/") ? 1...2 : 2...2
    guard let month = number(digits: digits), (1...12).contains(month) else { return nil }
    _ = skip("-") || skip("/")
    let first = Self.days(toYear: year, month: month)
    guard let day = number(digits: digits), day >= 1,
      first + day <= Self.days(toYear: year, month: month + 1)
    else { return nil }
    return first + day - 1
  }

  /// Returns the days from 1970 to the first of a month, which may be the thirteenth.
  private static func days(toYear year: Int, month: Int) -> Int {
    // Years that start in March end with the leap day. One cycle is added to keep them positive.
    let years = year + 400 - (month <= 2 ? 1 : 0)
    let months = (month + 9) % 12
    return years * 365 + years / 4 - years / 100 + years / 400 + (153 * months + 2) / 5 - 865_565
  }

  private mutating func timeOfDay() -> Double? {
    guard let hour = number(digits: 1...2) else { return nil }
    _ = skip(":")
    guard let minute = number(digits: 2...2), minute < 60 else { return nil }
    let needsSeconds = skip(":")
    // 60 is a leap second.
    guard let second = number(digits: 2...2) ?? (needsSeconds ? nil : 0), second <= 60 else {
      return nil
    }
    var (fraction, scale) = (0.0, 1.0)
    if skip(".") || skip(",") {
      while let digit = number(digits: 1...1) {
        if scale < 1e12 { (fraction, scale) = (fraction * 10 + Double(digit), scale * 10) }
      }
    }
    let seconds = Double(hour * 3600 + minute * 60 + second) + fraction / scale
    return hour < 24 || seconds == 86_400 ? seconds : nil
  }

  /// Reads the zone, if there is one, and returns its seconds east of UTC.
  private mutating func zoneOffset() -> Int? {
    _ = skip(" ")
    if skip("z") { return 0 }
    if text.has("utc", at: position) || text.has("gmt", at: position) { position += 3 }
    if isAtEnd { return 0 }
    let isWest = skip("-")
    guard isWest || skip("+"), let hours = number(digits: 1...2), hours <= 14 else { return nil }
    let needsMinutes = skip(":")
    guard let minutes = number(digits: 2...2) ?? (needsMinutes ? nil : 0), minutes < 60 else {
      return nil
    }
    return (isWest ? -60 : 60) * (hours * 60 + minutes)
  }

  private mutating func skip(_ character: Unicode.Scalar) -> Bool {
    guard !isAtEnd, text[position].lowercased.is(character) else { return false }
    position += 1
    return true
  }

  private mutating func number(digits: ClosedRange<Int>) -> Int? {
    var (value, end) = (0, position)
    while end < text.count, end - position < digits.upperBound, text[end].isDigit {
      value = value * 10 + Int(text[end] - 48)
      end += 1
    }
    guard end - position >= digits.lowerBound else { return nil }
    position = end
    return value
  }
}
