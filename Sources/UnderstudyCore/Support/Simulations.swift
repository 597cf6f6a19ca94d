/// All that the core knows of simulations. It does nothing unless that product is linked.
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

  /// The simulation that the caller is in. Each layer asks it for what it needs, by a protocol.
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
