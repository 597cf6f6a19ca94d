import Foundation

/// What `JSONDecoder` refuses, kept because the first release read it. Each is nil if there is
/// nothing to mend.
extension JSON {
  /// Replaces the halves of characters that browsers escape, such as `\ud83d` alone.
  static func withWholeCharacters(_ data: Data) -> Data? {
    guard data.range(of: Data(#"\u"#.utf8)) != nil else { return nil }
    let text = String(decoding: data, as: UTF8.self)
    let half = #"(\\\\|\\u[dD][89abAB]..\\u[dD][c-fC-F]..)|\\u[dD][89a-fA-F][0-9a-fA-F]{2}"#
    var units = Array(text.utf16)
    let halves = (try? NSRegularExpression(pattern: half))?
      .matches(in: text, range: NSRange(location: 0, length: units.count))
      .filter { $0.range(at: 1).location == NSNotFound }
    guard let halves, !halves.isEmpty else { return nil }
    for match in halves {
      units.replaceSubrange(match.range.lowerBound..<match.range.upperBound, with: #"\uFFFD"#.utf16)
    }
    return Data(String(decoding: units, as: UTF16.self).utf8)
  }

  /// Escapes the tabs, line ends and other control characters that were typed into strings.
  static func withEscapedControls(_ data: Data) -> Data? {
    var (result, isInString, isEscaped) = ([UInt8](), false, false)
    for byte in data {
      if isInString, byte < 32 {
        result += String(format: #"\u%04x"#, byte).utf8
      } else {
        result.append(byte)
      }
      if byte == UInt8(ascii: "\""), !isEscaped { isInString.toggle() }
      isEscaped = byte == UInt8(ascii: "\\") && !isEscaped
    }
    return result.count == data.count ? nil : Data(result)
  }
}
