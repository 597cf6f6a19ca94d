public protocol Withdrawing: Actor {
  init(balance: Int, backend: Backend)
  var balance: Int { get }
  func withdraw(_ amount: Int) async
}

/// The bug: the balance may have changed while the bank was asked for approval.
public actor Account: Withdrawing {
  public private(set) var balance: Int
  private let backend: Backend

  public init(balance: Int, backend: Backend) {
    self.balance = balance
    self.backend = backend
  }

  public func withdraw(_ amount: Int) async {
    guard balance >= amount else { return }
    _ = await backend.fetch("approval")
    balance -= amount
  }
}

/// The fix: check and change with no `await` between them.
public actor FixedAccount: Withdrawing {
  public private(set) var balance: Int
  private let backend: Backend

  public init(balance: Int, backend: Backend) {
    self.balance = balance
    self.backend = backend
  }

  public func withdraw(_ amount: Int) async {
    _ = await backend.fetch("approval")
    guard balance >= amount else { return }
    balance -= amount
  }
}
