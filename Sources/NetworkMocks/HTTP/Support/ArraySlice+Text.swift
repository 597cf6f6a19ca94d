import Foundation

extension ArraySlice<UInt8> {

  /// The generic search is slow in a debug build.
  func firstIndex(of byte: UInt8) -> Int? {
    withUnsafeBytes { bytes in
      guard let start = bytes.baseAddress, let found = memchr(start, Int32(byte), bytes.count)
      else { return nil }
      return startIndex + (UnsafeRawPointer(found) - start)
    }
  }

  /// What comes before the first separator, and what comes after it if there is one.
  func cut(at separator: Unicode.Scalar) -> (before: Self, after: Self?) {
    guard let index = firstIndex(of: UInt8(ascii: separator)) else { return (self, nil) }
    return (self[..<index], self[(index + 1)...])
  }

  /// The text with its escapes resolved.
  ///
  /// Text with a stray `%`, or whose escapes are not UTF-8, stays as it is. That keeps `%FE` and
  /// `%FF` apart.
  func percentDecoded(plusIsSpace: Bool = false) -> String {
    text.percentDecoded(plusIsSpace: plusIsSpace)
  }
}

extension String {
  var utf8Bytes: ArraySlice<UInt8> { Array(utf8)[...] }

  /// Whether the text has one of these ASCII characters before any null character.
  func contains(anyOf characters: String) -> Bool { strcspn(self, characters) < strlen(self) }

  func percentDecoded(plusIsSpace: Bool = false) -> String {
    guard contains(anyOf: "%+") else { return self }
    let spaced = plusIsSpace ? replacingOccurrences(of: "+", with: " ") : self
    // A "%" that begins no escape stands for itself, as in a browser.
    return spaced.removingPercentEncoding
      ?? spaced.replacingOccurrences(
        of: "%(?![0-9A-Fa-f]{2})", with: "%25", options: .regularExpression
      )
      .removingPercentEncoding ?? spaced
  }

  /// The text with an escape for each byte that is neither unreserved in a URL nor in `kept`.
  func percentEncoded(keeping kept: String = "") -> String {
    let plain = CharacterSet(charactersIn: Self.lettersAndDigits + "-._~" + kept)
    return addingPercentEncoding(withAllowedCharacters: plain) ?? self
  }

  static let lettersAndDigits = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
}
