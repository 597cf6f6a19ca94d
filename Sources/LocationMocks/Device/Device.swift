import Foundation

/// The model of a phone and its location daemon. Each service extends it in a file of its own.
///
/// Everything here runs under the lock of `SharedDevice`, so nothing here calls the user's code.
final class Device {
  /// What a change leaves to be done once the lock is released.
  struct Outcome {
    var failures: [(message: String, site: CallSite?)] = []
    var requests: [Double] = []
  }

  let context: MockContext
  weak var shared: SharedDevice?
  var clients: [Client] = []
  var outcome = Outcome()

  var permissions: Permissions
  var prompts = Prompts()
  var isInForeground = true
  /// Whether the app is in the foreground, or has kept updates going since it was.
  var isInUse = true

  var receiver = Receiver()
  var requestedAccuracies: [Double] = []
  var requestCount = 0
  var playback: Playback?
  /// How far routes that played at once, without a timeline, have put the device's clock ahead.
  var clockLead: TimeInterval = 0

  var hasCompass = true
  var direction: Heading?
  var deliveredHeading: Heading?

  var geofences: [Geofence] = []
  var largestRadius = 100_000.0

  init(context: MockContext, authorization: LocationAuthorization) {
    self.context = context
    permissions = Permissions(setting: authorization)
  }

  /// The time that a measurement gets.
  var now: Date { context.now + clockLead }

  func setDelegate(_ delegate: (any LocationFetcherDelegate)?, of client: Client) {
    client.delegate = delegate
    guard delegate != nil, !client.hasHadDelegate else { return }
    client.hasHadDelegate = true
    send(.authorizationChanged, to: client)
  }

  /// Forgets a fetcher that was released, which stops its services as it does in Core Location.
  func remove(_ client: Client) {
    stopUpdates(client)
    stopSignificantChanges(client)
    stopHeading(client)
    clients.removeAll { $0 === client }
  }

  func fail(_ message: String, at site: CallSite? = nil) {
    outcome.failures.append((message, site))
  }

  /// Queues a call to the app. Stopping `service` withdraws it.
  func send(
    _ call: DelegateCall, to client: Client, for service: CallbackQueue.Service? = nil,
    isNoted: Bool = true
  ) {
    queueStep(of: client, for: service) { $0.deliver(call, to: $1, isNoted: isNoted) }
  }

  /// Queues a step that runs outside the lock, in turn with the client's callbacks.
  func queueStep(
    of client: Client, for service: CallbackQueue.Service? = nil,
    _ step: @escaping (SharedDevice, Client) -> Void
  ) {
    client.queue.add(for: service) { [weak shared, weak client] in
      if let shared, let client { step(shared, client) }
    }
  }

  /// Makes a change after a delay, unless the result is released first.
  func after(
    _ duration: Duration, label: String, at site: CallSite? = nil, options: EventOptions = [],
    then body: @escaping (Device) -> Void
  ) -> Delay {
    let delay = Delay(body)
    let needsMain = context.timeline == nil || clients.contains { $0.queue.needsMainThread }
    delay.event = context.schedule(
      after: duration, label: label, at: site,
      options: options.union(needsMain ? [.silent, .onMain] : .silent)
    ) { [weak shared, weak delay] in
      shared?.change(by: .time) { delay?.body($0) }
    }
    return delay
  }
}

/// Something that the device will do later. Releasing it calls it off.
// Unchecked because it is used only under the device's lock.
final class Delay: @unchecked Sendable {
  let body: (Device) -> Void
  var event: ScheduledEvent?
  /// Whether it waits for a hold to be released, and not for a time.
  var isHeld = false
  /// The delay that must pass before the hold, which is called off together with this one.
  var earlier: Delay?

  init(_ body: @escaping (Device) -> Void) {
    self.body = body
  }

  deinit { event?.cancel() }
}
