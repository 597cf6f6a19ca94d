import Foundation

/// The model of a phone and its location daemon. Each service extends it in a folder of its own.
///
/// Everything here runs under the lock of `SharedDevice`, so nothing here calls the user's code.
final class Device {
  let context: MockContext
  weak var shared: SharedDevice?
  var clients: [Client] = []
  /// Failures to report once the lock is released.
  var failures: [(message: String, site: CallSite?)] = []

  var permissions: Permissions
  var prompts = Prompts()
  var isInForeground = true
  /// Whether the app is in the foreground, or has kept updates going since it was.
  var isInUse = true

  var receiver = Receiver()
  var requestedAccuracies: [Double] = []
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
    send(to: client) { $0.locationFetcherDidChangeAuthorization($1) }
  }

  /// Forgets a fetcher that was released, which stops its services as it does in Core Location.
  func remove(_ client: Client) {
    stopUpdates(client)
    stopSignificantChanges(client)
    stopHeading(client)
    clients.removeAll { $0 === client }
  }

  func fail(_ message: String, at site: CallSite? = nil) {
    failures.append((message, site))
  }

  /// Queues a call to a client's delegate. `record` runs under the lock just before it.
  func send(
    to client: Client, for service: CallbackQueue.Service? = nil,
    record: @escaping (Device) -> Void = { _ in },
    call: @escaping (any LocationFetcherDelegate, MockLocationFetcher) -> Void
  ) {
    client.queue.add(for: service) { [weak shared, weak client] in
      let parties = shared?.access { device in
        record(device)
        return (client?.delegate, client?.fetcher)
      }
      if case (let delegate?, let fetcher?)? = parties { call(delegate, fetcher) }
    }
  }

  func send(_ error: any Error, to client: Client, for service: CallbackQueue.Service?) {
    send(to: client, for: service) {
      $0.context.note("failed: \(describe(error))")
    } call: {
      $0.locationFetcher($1, didFailWithError: error)
    }
  }

  /// Returns a wait that runs `body` under the lock after a delay, unless it is released first.
  func wait(
    _ delay: Duration, label: String, at site: CallSite? = nil, options: EventOptions = [],
    then body: @escaping (Device) -> Void
  ) -> Delay {
    let wait = Delay(body)
    let needsMain = context.timeline == nil || clients.contains { $0.queue.needsMainThread }
    wait.event = context.schedule(
      after: delay, label: label, at: site,
      options: options.union(needsMain ? [.silent, .onMain] : .silent)
    ) { [weak shared, weak wait] in
      shared?.change(.now) { wait?.body($0) }
    }
    return wait
  }
}

/// Something that the device will do later. Releasing it calls it off.
// Unchecked because it is used only under the device's lock.
final class Delay: @unchecked Sendable {
  fileprivate let body: (Device) -> Void
  fileprivate var event: ScheduledEvent?

  fileprivate init(_ body: @escaping (Device) -> Void) {
    self.body = body
  }

  deinit { event?.cancel() }
}

/// Names an error for the transcript, without running the user's code or showing an address.
func describe(_ error: any Error) -> String {
  (error as? LocationError)?.description ?? "\(type(of: error))"
}
