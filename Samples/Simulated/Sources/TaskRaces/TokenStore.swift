public protocol TokenStoring: Actor {
  init(backend: Backend, keychain: Keychain)
  func validToken() async -> String
}

public actor Keychain {
  public private(set) var token: String?

  public init() {}

  func save(_ token: String) { self.token = token }
}

/// The bug: callers do share a refresh that is under way. But one that read the keychain before the
/// refresh saved, and comes back after it has ended, starts another.
public actor TokenStore: TokenStoring {
  private let backend: Backend
  private let keychain: Keychain
  private var refresh: Task<String, Never>?

  public init(backend: Backend, keychain: Keychain) {
    self.backend = backend
    self.keychain = keychain
  }

  public func validToken() async -> String {
    if let token = await keychain.token { return token }
    let task = refresh ?? Task { await renew() }
    refresh = task
    return await task.value
  }

  private func renew() async -> String {
    defer { refresh = nil }
    let token = await backend.fetch("token")
    await keychain.save(token)
    return token
  }
}

/// The fix: read the keychain inside the shared task.
public actor FixedTokenStore: TokenStoring {
  private let backend: Backend
  private let keychain: Keychain
  private var lookup: Task<String, Never>?

  public init(backend: Backend, keychain: Keychain) {
    self.backend = backend
    self.keychain = keychain
  }

  public func validToken() async -> String {
    let task = lookup ?? Task { await readOrRenew() }
    lookup = task
    return await task.value
  }

  private func readOrRenew() async -> String {
    defer { lookup = nil }
    if let token = await keychain.token { return token }
    let token = await backend.fetch("token")
    await keychain.save(token)
    return token
  }
}
