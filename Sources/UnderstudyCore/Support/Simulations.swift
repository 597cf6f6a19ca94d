/// The core's only link to simulations. It is nil until the first simulation sets it.
package enum Simulations {
  package struct Link: Sendable {
    let current: @Sendable () -> AnyObject?
    let leave: @Sendable () -> () -> Void

    /// - Parameters:
    ///   - current: Finds the simulation that the caller is in.
    ///   - leave: Takes the thread out of it, and returns the way back.
    package init(
      current: @escaping @Sendable () -> AnyObject?, leave: @escaping @Sendable () -> () -> Void
    ) {
      (self.current, self.leave) = (current, leave)
    }
  }

  package static let link = Locked<Link?>(nil)

  /// The simulation that the caller is in. Callers cast it to the type that they need.
  static var current: AnyObject? { link.value?.current() }
}

/// Work that needs real time or a real network, even when a simulation calls for it.
package enum RealWork {
  package static func run<Result>(_ work: () throws -> Result) rethrows -> Result {
    let goBack = Simulations.link.value?.leave()
    defer { goBack?() }
    return try work()
  }
}
