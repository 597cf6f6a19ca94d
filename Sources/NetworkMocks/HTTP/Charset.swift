import CoreFoundation
import Foundation

extension String {
  /// The text in the charset that a `Content-Type` names, or in UTF-8 if that cannot hold it.
  func data(inCharsetOf contentType: String?) -> Data {
    guard let charset = contentType?.headerParameter("charset"),
      let name = CFStringCreateWithCString(nil, charset, CFStringBuiltInEncodings.UTF8.rawValue),
      case let encoding = CFStringConvertIANACharSetNameToEncoding(name),
      encoding != kCFStringEncodingInvalidId
    else { return Data(utf8) }
    // On Linux with Swift 6.0, `String` knows only the Unicode encodings.
    return NSString(string: self)
      .data(using: UInt(CFStringConvertEncodingToNSStringEncoding(encoding))) ?? Data(utf8)
  }
}
