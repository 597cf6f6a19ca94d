import Foundation

/// The UTF-8 of a text, for the length of one call.
///
/// Every request's URL is read through it, since generic collection code is slow in a debug build.
struct ByteString {
  private let start: UnsafePointer<UInt8>
  let count: Int

  static func with<Result>(_ text: String, _ read: (ByteString) -> Result) -> Result {
    text.withCString {
      read(
        ByteString(
          start: UnsafeRawPointer($0).assumingMemoryBound(to: UInt8.self), count: text.utf8.count))
    }
  }

  func has(_ character: Unicode.Scalar, at index: Int) -> Bool { start[index] == character.value }

  /// The first index of an ASCII character, or `end` if it is not there.
  func index(of character: Unicode.Scalar, from index: Int, to end: Int) -> Int {
    guard let found = memchr(start + index, Int32(bitPattern: character.value), end - index) else {
      return end
    }
    return UnsafeRawPointer(found) - UnsafeRawPointer(start)
  }

  func lastIndex(of character: Unicode.Scalar, from index: Int, to end: Int) -> Int? {
    var (last, next) = (Int?.none, self.index(of: character, from: index, to: end))
    while next < end { (last, next) = (next, self.index(of: character, from: next + 1, to: end)) }
    return last
  }

  func text(from index: Int, to end: Int) -> String {
    String(decoding: UnsafeBufferPointer(start: start + index, count: end - index), as: UTF8.self)
  }

  /// The text with its escapes resolved, as `String.percentDecoded` does.
  func decoded(from index: Int, to end: Int, plusIsSpace: Bool = false) -> String {
    let isPlain =
      self.index(of: "%", from: index, to: end) == end
      && (!plusIsSpace || self.index(of: "+", from: index, to: end) == end)
    let text = text(from: index, to: end)
    return isPlain ? text : text.percentDecoded(plusIsSpace: plusIsSpace)
  }
}
