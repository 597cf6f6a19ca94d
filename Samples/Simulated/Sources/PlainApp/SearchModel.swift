import Foundation

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

/// A search field that waits for a pause in typing, and drops the requests that typing outdates.
@MainActor
public final class SearchModel {
  public private(set) var results: [String] = []
  private var search: Task<Void, any Error>?

  public init() {}

  public func type(_ query: String) {
    search?.cancel()
    search = Task {
      try await Task.sleep(for: .milliseconds(300))
      var components = URLComponents(string: "https://example.com/search")
      components?.queryItems = [URLQueryItem(name: "q", value: query)]
      guard let url = components?.url else { return }
      let (data, _) = try await URLSession.shared.data(from: url)
      try Task.checkCancellation()
      results = try JSONDecoder().decode([String].self, from: data)
    }
  }
}
