/// The lock around a `Device`, which a fetcher shares with its siblings.
final class SharedDevice: Sendable {
  enum Delivery {
    /// For what the app asks: its callbacks never come inside its call.
    case later
    /// For what happens to the device, by the test's hand or the timeline's.
    case now
  }

  let context: MockContext
  private let device: Locked<Device>
  /// Set once a wait for the main thread has failed the test, so that it does so only once.
  let hasGivenUpOnMainThread = Locked(false)

  init(context: MockContext, authorization: LocationAuthorization) {
    self.context = context
    device = Locked(Device(context: context, authorization: authorization))
    device.withLock { $0.shared = self }
  }

  /// Reads or sets something that has no effects.
  func access<Value>(_ body: (Device) -> Value) -> Value {
    device.withLock { body($0) }
  }

  /// Tells the waits of the async methods that the test is alive.
  func renewWaits() {
    access { $0.renewWaits() }
  }

  /// Decides inside the lock, then reports failures and calls the app outside it.
  func change(_ delivery: Delivery, _ body: (Device) -> Void) {
    let (failures, clients) = device.withLock { device in
      body(device)
      device.renewWaits()
      defer { device.failures = [] }
      return (device.failures, device.clients)
    }
    for failure in failures {
      context.fail(failure.message, at: failure.site, cause: failure.message)
    }
    for client in clients {
      if delivery == .now { client.queue.run() } else { client.queue.runLater() }
    }
  }
}
