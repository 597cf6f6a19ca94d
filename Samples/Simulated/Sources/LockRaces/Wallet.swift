import Foundation

/// Every access takes the lock, so Thread Sanitizer has nothing to say about either bug.
///
/// Sendable because `lock` guards `coins`.
public final class Wallet: @unchecked Sendable {
  private let id: Int
  private let lock = NSLock()
  private var coins: Int

  public init(id: Int, coins: Int) { (self.id, self.coins) = (id, coins) }

  public var balance: Int { lock.withLock { coins } }

  /// The bug: another thread may spend between the check and the change.
  public func spend(_ amount: Int) {
    guard balance >= amount else { return }
    lock.withLock { coins -= amount }
  }

  /// The fix: one critical section for both.
  public func spendSafely(_ amount: Int) {
    lock.withLock { if coins >= amount { coins -= amount } }
  }

  /// The bug: two wallets that pay each other take the locks in opposite orders.
  public func pay(_ amount: Int, to other: Wallet) {
    lock.withLock {
      other.lock.withLock { move(amount, to: other) }
    }
  }

  /// The fix: always the lower ID first.
  public func paySafely(_ amount: Int, to other: Wallet) {
    let (first, second) = id < other.id ? (self, other) : (other, self)
    first.lock.withLock {
      second.lock.withLock { move(amount, to: other) }
    }
  }

  private func move(_ amount: Int, to other: Wallet) {
    coins -= amount
    other.coins += amount
  }
}
