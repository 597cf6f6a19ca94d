import NetworkSeams

/// Keeps the access token, and gets a new one when the server refuses it.
public protocol TokenStore: Actor {
  /// The token to send.
  var token: String { get }

  /// Makes a store that refreshes through `api`.
  init(token: String, api: API)

  /// The token to try in place of one that was refused.
  func token(replacing refused: String) async throws -> String
}

extension TokenStore {
  /// Loads `path`, and tries once more with a new token after a 401.
  public func load(_ path: String, from api: API) async throws -> String {
    let sent = token
    do {
      return try await api.send("GET", path, token: sent)
    } catch let error as HTTPStatusError where error.statusCode == 401 {
      return try await api.send("GET", path, token: token(replacing: sent))
    }
  }
}

/// The bug: callers share a refresh that is under way, but a 401 that comes after it starts another.
public actor DoubleRefreshingStore: TokenStore {
  /// The token to send.
  public private(set) var token: String
  private let api: API
  private var refresh: Task<String, any Error>?

  /// Makes a store that refreshes through `api`.
  public init(token: String, api: API) { (self.token, self.api) = (token, api) }

  /// The token to try in place of one that was refused.
  public func token(replacing refused: String) async throws -> String {
    if let refresh { return try await refresh.value }
    let task = Task { try await api.send("POST", "/refresh") }
    refresh = task
    defer { refresh = nil }
    token = try await task.value
    return token
  }
}

/// The fix: a token that has already been replaced needs no refresh.
public actor FixedTokenStore: TokenStore {
  /// The token to send.
  public private(set) var token: String
  private let api: API
  private var refreshes: [String: Task<String, any Error>] = [:]

  /// Makes a store that refreshes through `api`.
  public init(token: String, api: API) { (self.token, self.api) = (token, api) }

  /// The token to try in place of one that was refused.
  public func token(replacing refused: String) async throws -> String {
    guard refused == token else { return token }
    let task = refreshes[refused] ?? Task { try await api.send("POST", "/refresh") }
    refreshes[refused] = task
    defer { refreshes[refused] = nil }
    token = try await task.value
    return token
  }
}
