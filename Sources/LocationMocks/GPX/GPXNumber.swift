/// Reads decimal numbers, also with the comma that some locales make a writer use.
enum GPXNumber {
  static func parse(_ text: Bytes) -> Double? {
    var index = text.first?.is("-") == true ? 1 : 0
    let sign: Double = index == 1 ? -1 : 1
    var (digits, value, divisor) = (0, 0.0, 1.0)
    var isFraction = false
    // Up to 15 digits, both numbers are exact, so their quotient is the nearest Double.
    while index < text.count, digits < 15 {
      if text[index].isDigit {
        value = value * 10 + Double(text[index] - 48)
        digits += 1
        if isFraction { divisor *= 10 }
      } else if text[index].is("."), !isFraction {
        isFraction = true
      } else {
        break
      }
      index += 1
    }
    if index == text.count, digits > 0 { return sign * value / divisor }
    // `Double.init` would stop at a zero byte, and would read hexadecimal.
    guard !text.contains(where: { $0.isSpace || $0.lowercased.is("x") }) else { return nil }
    return Double(String(decoding: text.map { $0.is(",") ? UInt8(ascii: ".") : $0 }, as: UTF8.self))
  }

  /// Returns whether the number reads like "1,234", which may be a thousand times what it seems.
  static func isAmbiguous(_ text: Bytes) -> Bool {
    guard text.count > 4, text[text.count - 4].is(",") else { return false }
    let whole = text.dropLast(4).filter(\.isDigit)
    return whole.count <= 3 && whole.first?.is("0") == false
  }
}
