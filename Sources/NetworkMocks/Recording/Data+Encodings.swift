import Foundation

extension Data {
  /// The same text in another encoding, or nil if one of the two cannot hold it.
  func converted(from source: String.Encoding, to target: String.Encoding) -> Data? {
    // On Linux with Swift 6.0, `String` knows only the Unicode encodings.
    NSString(data: self, encoding: source.rawValue)?.data(using: target.rawValue)
  }
}
