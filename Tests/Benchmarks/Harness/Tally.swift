import Foundation

/// A count that any thread may add to. Sendable because `lock` guards `total`.
final class Tally: @unchecked Sendable {
  private let lock = NSLock()
  private var total = 0

  var count: Int { lock.withLock { total } }

  func add() { lock.withLock { total += 1 } }
}
