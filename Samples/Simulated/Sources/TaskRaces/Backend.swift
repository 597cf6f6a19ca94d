/// Stands for a database or a server: it answers at once, but from an actor of its own.
public actor Backend {
  public private(set) var calls: Int = 0

  public init() {}

  public func fetch(_ name: String) -> String {
    calls += 1
    return "\(name) \(calls)"
  }
}
