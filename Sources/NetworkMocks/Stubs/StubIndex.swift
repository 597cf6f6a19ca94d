/// The stubs of a network, filed so that finding the ones for a URL does not depend on their number.
///
/// A stub is filed under a hash of the parts that its pattern spells out. A URL is looked up once
/// for each shape in use. Collisions are harmless, because a full match follows.
struct StubIndex {
  /// Which parts of a URL a pattern spells out.
  private struct Shape: Equatable {
    var hasHost: Bool
    /// The positions of literal path segments.
    var positions: [Int]
    var hasQueryItem: Bool

    func key(host: String, segment: (Int) -> String?, item: Field?) -> Int {
      var hasher = Hasher()
      if hasHost { hasher.combine(host) }
      for position in positions { hasher.combine(segment(position)) }
      hasher.combine(item)
      return hasher.finalize()
    }
  }

  /// In the order in which they were added.
  private(set) var all: [NetworkStub] = []
  private var shapes: [Shape] = []
  /// Positions in `all`.
  private var buckets: [Int: [Int]] = [:]

  mutating func add(_ stub: NetworkStub, for pattern: URLPattern) {
    let literals = pattern.path.segments.prefix { !$0.isAnyDepth }.map(\.literal)
    let items = pattern.query.items.compactMap { item in
      item.value.literal.map { Field(name: item.name, value: $0) }
    }
    let host = pattern.host?.literal
    let shape = Shape(
      hasHost: host != nil, positions: literals.indices.filter { literals[$0] != nil },
      hasQueryItem: !items.isEmpty)
    if !shapes.contains(shape) { shapes.append(shape) }
    func key(_ item: Field?) -> Int {
      shape.key(host: host ?? "", segment: { literals[$0] }, item: item)
    }
    // The rarest query item tells the stub from its neighbours best.
    let rarest = items.map(key).min { buckets[$0]?.count ?? 0 < buckets[$1]?.count ?? 0 }
    buckets[rarest ?? key(nil), default: []].append(all.count)
    all.append(stub)
  }

  /// The stubs that may match a URL, the newest first.
  func candidates(for url: URLParts) -> Candidates {
    var found: [Int] = []
    func look(_ shape: Shape, _ item: Field?) {
      let key = shape.key(host: url.host, segment: { url.segments[$0] }, item: item)
      guard let bucket = buckets[key] else { return }
      found = found.isEmpty ? bucket : Set(found + bucket).sorted()
    }
    for shape in shapes where shape.positions.last ?? -1 < url.segments.count {
      if shape.hasQueryItem {
        for item in url.query { look(shape, item) }
      } else {
        look(shape, nil)
      }
    }
    return Candidates(stubs: all, positions: found, remaining: found.count)
  }

  struct Candidates: Sequence, IteratorProtocol, Sendable {
    let stubs: [NetworkStub]
    let positions: [Int]
    var remaining: Int

    mutating func next() -> NetworkStub? {
      guard remaining > 0 else { return nil }
      remaining -= 1
      return stubs[positions[remaining]]
    }
  }
}
