import Foundation

extension URLCache {
  #if canImport(FoundationNetworking)
    private typealias InMemory = MemoryCache
    /// Given no path, Foundation would make a folder that all caches share. This one cannot be made.
    static let noDiskPath: String? = "/dev/null"
  #else
    private typealias InMemory = URLCache
    static let noDiskPath: String? = nil
  #endif

  /// A cache that reads and writes no file, to stand in for the shared one.
  package static func inMemory() -> URLCache {
    InMemory(memoryCapacity: 4 << 20, diskCapacity: 0, diskPath: noDiskPath)
  }
}

#if canImport(FoundationNetworking)
  // This Foundation files a response under its host, port and path, and leaves out the query. The
  // latest response for a path is kept there, where the app finds and removes it. One that it
  // displaces moves to a place of its own, and stays valid until the first place is emptied. A
  // number that they all share, the generation, shows that.
  extension URLCache {
    private static let generationKey = "Understudy.generation"
    private static let generations = Locked(0)

    func response(for url: URL) -> CachedURLResponse? {
      if let own = self as? MemoryCache { return own.response(forKey: url.cacheKey) }
      guard let latest = cachedResponse(for: URLRequest(url: url)) else { return nil }
      if latest.response.url?.cacheKey == url.cacheKey { return latest }
      guard let generation = latest.userInfo?[Self.generationKey] as? Int,
        let own = Self.ownPlace(of: url).flatMap(cachedResponse(for:))
      else { return nil }
      return own.userInfo?[Self.generationKey] as? Int == generation ? own : nil
    }

    func store(_ response: CachedURLResponse, for url: URL) {
      if let own = self as? MemoryCache { return own.store(response, forKey: url.cacheKey) }
      let place = URLRequest(url: url)
      let latest = cachedResponse(for: place)
      var userInfo = response.userInfo ?? [:]
      let generation = latest?.userInfo?[Self.generationKey] as? Int ?? Self.newGeneration()
      userInfo[Self.generationKey] = generation
      if let latest, let other = latest.response.url, other.cacheKey != url.cacheKey,
        let own = Self.ownPlace(of: other)
      {
        var userInfo = latest.userInfo ?? [:]
        userInfo[Self.generationKey] = generation
        replace(at: own, with: latest.with(userInfo))
      }
      replace(at: place, with: response.with(userInfo))
    }

    func removeResponse(for url: URL) {
      guard let latest = cachedResponse(for: URLRequest(url: url)) else { return }
      if latest.response.url?.cacheKey == url.cacheKey {
        removeCachedResponse(for: URLRequest(url: url))
      }
      Self.ownPlace(of: url).map(removeCachedResponse(for:))
    }

    /// A response that is stored over another traps when the cache later evicts it.
    private func replace(at place: URLRequest, with response: CachedURLResponse) {
      removeCachedResponse(for: place)
      storeCachedResponse(response, for: place)
    }

    private static func newGeneration() -> Int {
      generations.withLock { count in
        count += 1
        return count
      }
    }

    private static func ownPlace(of url: URL) -> URLRequest? {
      URL(string: "https://understudy.invalid/" + url.cacheKey.percentEncoded()).map {
        URLRequest(url: $0)
      }
    }
  }

  extension CachedURLResponse {
    fileprivate func with(_ userInfo: [AnyHashable: Any]) -> CachedURLResponse {
      CachedURLResponse(
        response: response, data: data, userInfo: userInfo, storagePolicy: storagePolicy)
    }
  }

  extension URL {
    /// The URL without its fragment, which no server sees.
    var cacheKey: String {
      ByteString.with(absoluteString) {
        $0.text(from: 0, to: $0.index(of: "#", from: 0, to: $0.count))
      }
    }
  }
#else
  extension URLCache {
    func response(for url: URL) -> CachedURLResponse? { cachedResponse(for: URLRequest(url: url)) }

    func store(_ response: CachedURLResponse, for url: URL) {
      storeCachedResponse(response, for: URLRequest(url: url))
    }

    func removeResponse(for url: URL) { removeCachedResponse(for: URLRequest(url: url)) }
  }
#endif
