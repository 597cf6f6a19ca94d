#if canImport(FoundationNetworking)
  import Foundation

  /// What stands in for the shared cache on Linux.
  ///
  /// Unlike Foundation's, it tells queries apart, reads no folder that other tests write to, answers
  /// a task on the caller's thread, and stores in constant time.
  /// Sendable because `Locked` guards what it adds.
  final class MemoryCache: URLCache, @unchecked Sendable {
    private struct Item {
      let response: CachedURLResponse
      let number: Int
      let date: Date

      /// The head is taken to be 500 bytes, so that empty bodies fill the cache too.
      var cost: Int { response.data.count + 500 }
    }

    private struct State {
      var items: [String: Item] = [:]
      var size = 0
      var count = 0

      mutating func remove(_ key: String) { size -= items.removeValue(forKey: key)?.cost ?? 0 }
    }

    private let state = Locked(State())

    override var currentMemoryUsage: Int { state.withLock { $0.size } }

    override func cachedResponse(for request: URLRequest) -> CachedURLResponse? {
      request.url.flatMap { response(forKey: $0.cacheKey) }
    }

    override func getCachedResponse(
      for dataTask: URLSessionDataTask,
      completionHandler: @escaping @Sendable (CachedURLResponse?) -> Void
    ) {
      completionHandler(dataTask.currentRequest.flatMap(cachedResponse(for:)))
    }

    override func storeCachedResponse(_ response: CachedURLResponse, for request: URLRequest) {
      guard let key = request.url?.cacheKey, response.storagePolicy != .notAllowed else { return }
      store(response, forKey: key)
    }

    override func removeCachedResponse(for request: URLRequest) {
      guard let key = request.url?.cacheKey else { return }
      state.withLock { $0.remove(key) }
    }

    override func removeAllCachedResponses() { state.replace(with: State()) }

    override func removeCachedResponses(since date: Date) {
      state.withLock { state in
        for (key, item) in state.items where item.date >= date { state.remove(key) }
      }
    }

    func response(forKey key: String) -> CachedURLResponse? {
      state.withLock { $0.items[key]?.response }
    }

    func store(_ response: CachedURLResponse, forKey key: String) {
      let (capacity, date) = (memoryCapacity, Date())
      state.withLock { state in
        state.remove(key)
        state.count += 1
        let item = Item(response: response, number: state.count, date: date)
        guard item.cost <= capacity else { return }
        // Making more room than is needed keeps the sorting rare.
        if state.size + item.cost > capacity {
          for (key, _) in state.items.sorted(by: { $0.value.number < $1.value.number })
          where state.size + item.cost > capacity / 4 * 3 { state.remove(key) }
        }
        state.items[key] = item
        state.size += item.cost
      }
    }
  }
#endif
