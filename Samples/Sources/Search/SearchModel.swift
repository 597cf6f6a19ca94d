import Foundation
import NetworkSeams

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

/// A search field that waits for a pause in typing, and drops the requests that typing outdates.
@MainActor
public final class SearchModel {
  public private(set) var results: [String] = []
  public private(set) var isSearching: Bool = false
  public private(set) var hasFailed: Bool = false

  private let loader: APIRequestLoader<SearchRequest>
  private let clock: any Clock<Duration>
  private var search: Task<Void, Never>?

  public init(
    session: any SessionProtocol = URLSession.shared, clock: any Clock<Duration> = ContinuousClock()
  ) {
    loader = APIRequestLoader(apiRequest: SearchRequest(), urlSession: session)
    self.clock = clock
  }

  public func type(_ query: String) {
    search?.cancel()
    (isSearching, hasFailed) = (false, false)
    guard !query.isEmpty else {
      results = []
      return
    }
    search = Task {
      try? await clock.sleep(for: .milliseconds(300))
      guard !Task.isCancelled else { return }
      isSearching = true
      let found = try? await loader.load(query)
      // The answer may have been on its way when the search was cancelled.
      guard !Task.isCancelled else { return }
      (results, isSearching, hasFailed) = (found ?? [], false, found == nil)
    }
  }
}

private struct SearchRequest: APIRequest {
  func makeRequest(from query: String) throws -> URLRequest {
    var components = URLComponents(string: "https://example.com/search")
    components?.queryItems = [URLQueryItem(name: "q", value: query)]
    guard let url = components?.url else { throw URLError(.badURL) }
    return URLRequest(url: url)
  }

  func parseResponse(data: Data) throws -> [String] {
    try JSONDecoder().decode([String].self, from: data)
  }
}
