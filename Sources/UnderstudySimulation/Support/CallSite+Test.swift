import Foundation
import Testing

extension CallSite {
  private static let texts = Locked<[String: StaticString]>([:])

  /// The line of a test, for what has no caller to point at.
  init(_ location: SourceLocation) {
    self.init(Self.keep(location.fileID), Self.keep(location.path), UInt(location.line))
  }

  init(module: String, path: String, line: UInt) {
    self.init(
      Self.keep("\(module)/\(path.split(separator: "/").last ?? "")"), Self.keep(path), line)
  }

  /// A static string is an address, a length and flags. Each file's name is kept once, for good.
  private static func keep(_ text: String) -> StaticString {
    texts.withLock { texts in
      let parts = { (strdup(text), text.utf8.count, UInt8(0)) }
      let kept = texts[text] ?? unsafeBitCast(parts(), to: StaticString.self)
      texts[text] = kept
      return kept
    }
  }
}
