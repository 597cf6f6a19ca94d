/// A search field that shows the results for what was typed last.
@MainActor public protocol SearchField: Sendable {
  /// The results on screen.
  var shown: String? { get }

  /// Makes a field that searches through `api`.
  init(api: API)

  /// Starts a search.
  func type(_ query: String)
}

/// The bug: a slow answer to an old query replaces the answer to the new one.
@MainActor public final class StaleSearchField: SearchField {
  /// The results on screen.
  public private(set) var shown: String?
  private let api: API

  /// Makes a field that searches through `api`.
  public init(api: API) { self.api = api }

  /// Starts a search.
  public func type(_ query: String) {
    Task { shown = try await api.send("GET", "/search?q=\(query)") }
  }
}

/// The fix: a new query cancels the old one, and a cancelled search shows nothing.
@MainActor public final class FixedSearchField: SearchField {
  /// The results on screen.
  public private(set) var shown: String?
  private let api: API
  private var search: Task<Void, any Error>?

  /// Makes a field that searches through `api`.
  public init(api: API) { self.api = api }

  /// Starts a search.
  public func type(_ query: String) {
    search?.cancel()
    search = Task {
      let results = try await api.send("GET", "/search?q=\(query)")
      try Task.checkCancellation()
      shown = results
    }
  }
}
