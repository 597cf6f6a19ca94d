import Foundation

/// What a scan has found so far, in any order.
struct Findings {
  typealias Occurrence = SecretScanner.Occurrence

  var all: [Occurrence] = []
  /// The ranges of the values that the test has named with `keeping`.
  var kept: [Range<Int>] = []
  /// The full range of each match of a known token format. The parts of it that stay readable, such
  /// as a prefix, are not doubtful.
  var shapes: [Range<Int>] = []

  /// Adds the findings from a part of the text. `origin` maps their ranges to this text.
  mutating func add(_ inner: Findings, at origin: (Range<Int>) -> Range<Int>) {
    for var finding in inner.all {
      finding.range = origin(finding.range)
      all.append(finding)
    }
    kept += inner.kept.map(origin)
    shapes += inner.shapes.map(origin)
  }

  /// The findings in order, with overlapping ones merged. A doubtful value that the test has named
  /// with `adding` becomes a secret, and one named with `keeping` is dropped.
  func merged(answer: (String) -> SecretRules.Meaning?) -> [Occurrence] {
    guard !all.isEmpty else { return [] }
    func set(of ranges: [Range<Int>]) -> IndexSet {
      ranges.reduce(into: IndexSet()) { $0.insert(integersIn: $1) }
    }
    let spared = set(of: kept)
    let settled = set(of: shapes + all.filter { $0.question == nil }.map(\.range))
    let open = all.compactMap { finding -> Occurrence? in
      guard !spared.intersects(integersIn: finding.range) else { return nil }
      guard let question = finding.question else { return finding }
      // A doubtful value that overlaps a secret is dropped, since the rest of it is the secret's
      // prefix. It stays if that rest is long enough to be a secret itself.
      let covered = settled.count(in: finding.range)
      guard covered == 0 || finding.range.count - covered >= 12, answer(question) != .kept else {
        return nil
      }
      var finding = finding
      if answer(question) == .added { (finding.meaning, finding.question) = (.added, nil) }
      return finding
    }
    let sorted = open.sorted {
      ($0.range.lowerBound, $1.range.count) < ($1.range.lowerBound, $0.range.count)
    }
    return sorted.reduce(into: []) { result, next in
      guard let last = result.last, last.range.overlaps(next.range) else {
        return result.append(next)
      }
      result[result.count - 1].range =
        last.range.lowerBound..<max(last.range.upperBound, next.range.upperBound)
    }
  }
}
