/// Stubs that are added together, and made only when a request may need them.
protocol StubSource: AnyObject, Sendable {
  var all: [NetworkStub] { get }

  /// The stubs that may match a request, in the order in which they are tried.
  func candidates(for request: ReceivedRequest) -> [StubIndex.Candidates]
}

/// All the stubs of a network: the test's own, and those of the files that it replays.
struct StubTable {
  /// A source, and the stubs that were added after it and so take precedence.
  private struct Layer {
    var source: (any StubSource)?
    var added = StubIndex()
  }

  private var layers = [Layer()]
  /// Sources that answer only what all the layers leave, as the real host did when they recorded.
  var fallbacks: [any StubSource] = []

  /// The stubs that the test added one by one, in that order.
  var added: [NetworkStub] { layers.flatMap(\.added.all) }

  /// The sources in force. Those for the length of a closure come last.
  var sources: [any StubSource] { layers.compactMap(\.source) + fallbacks }

  var all: [NetworkStub] {
    fallbacks.flatMap(\.all) + layers.flatMap { ($0.source?.all ?? []) + $0.added.all }
  }

  /// Whether releasing the stubs could run a `deinit` of the user's.
  var mayHoldUserCode: Bool {
    layers.count > 1 || layers[0].added.all.contains { $0.mayHoldUserCode }
  }

  mutating func add(_ stub: NetworkStub, for pattern: URLPattern) {
    layers[layers.count - 1].added.add(stub, for: pattern)
  }

  mutating func add(_ source: any StubSource) {
    layers.append(Layer(source: source))
  }

  /// The stubs that may match a request, the newest first.
  func candidates(for request: ReceivedRequest) -> Candidates {
    var (groups, index) = ([StubIndex.Candidates](), 0)
    if !fallbacks.isEmpty { groups = fallbacks.flatMap { $0.candidates(for: request).reversed() } }
    while index < layers.count {
      if let source = layers[index].source { groups += source.candidates(for: request).reversed() }
      groups.append(layers[index].added.candidates(for: request.url))
      index += 1
    }
    return Candidates(groups: groups)
  }

  struct Candidates: Sequence, IteratorProtocol, Sendable {
    /// The last one is tried first.
    var groups: [StubIndex.Candidates]

    mutating func next() -> NetworkStub? {
      while !groups.isEmpty {
        if let stub = groups[groups.count - 1].next() { return stub }
        groups.removeLast()
      }
      return nil
    }
  }
}
