import Foundation

/// What a device keeps for its app besides files. All of it is in memory, and is made at first use.
final class DeviceStorage: Sendable {
  /// By suite.
  let defaults = Locked<[String: [String: Any]]>([:])
  private let made = Locked<(cookies: HTTPCookieStorage?, cache: URLCache?)>((nil, nil))

  var cookies: HTTPCookieStorage {
    if let known = made.value.cookies { return known }
    let new = onTheMachine { URLSessionConfiguration.ephemeral.httpCookieStorage ?? .shared }
    made.withLock { $0.cookies = new }
    return new
  }

  var cache: URLCache {
    if let known = made.value.cache { return known }
    let new = onTheMachine { URLCache.inMemory() }
    made.withLock { $0.cache = new }
    return new
  }
}
