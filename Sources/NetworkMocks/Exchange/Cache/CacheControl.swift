import Foundation

/// The directives of a `Cache-Control` header. See RFC 9111, section 5.2.
struct CacheControl {
  /// By lowercased name. One with no argument has an empty one.
  private var directives: [String: String] = [:]

  init(_ header: String?) {
    guard let header else { return }
    for item in header.headerItems {
      let (name, argument) = item.utf8Bytes.cut(at: "=")
      let key = name.text.trimmingCharacters(in: .whitespaces).lowercased()
      directives[key] = directives[key] ?? argument?.text.trimmingCharacters(in: ["\"", " "]) ?? ""
    }
  }

  /// A request's, for which `Pragma: no-cache` is the older spelling.
  init(of request: ReceivedRequest) {
    self.init(request.header("Cache-Control") ?? request.header("Pragma"))
  }

  func has(_ name: String) -> Bool { directives[name] != nil }

  /// A directive's seconds. An argument that is no number counts as zero, and so as stale.
  func seconds(_ name: String) -> TimeInterval? { directives[name].map(Self.seconds(in:)) }

  /// How long after its expiry a request still accepts a response.
  var allowedStaleness: TimeInterval {
    directives["max-stale"] == "" ? .infinity : seconds("max-stale") ?? 0
  }

  /// See section 1.2.2.
  static func seconds(in text: String) -> TimeInterval {
    text.utf8.allSatisfy(\.isDigit) ? min(Double(text) ?? 0, 2_147_483_648) : 0
  }
}
