/// The lock around a `Device`, which a fetcher shares with its siblings.
///
/// `change(by:)` is the one way to change the device, and `deliver` the one way out to the app.
final class SharedDevice: Sendable {
  /// Who changes the device, which decides when the app hears of it.
  enum Cause {
    /// The app asks for something. Its callbacks never come inside its call.
    case request
    /// The app sets or stops something. It may do so as it is torn down, after its test.
    case app
    /// The test arranges how the device will behave, which the app cannot see yet.
    case setUp
    /// The test acts, after what the app had asked is answered. The app hears before this returns.
    case test
    /// The same, but before what the app had asked is answered.
    case interruption
    /// A delay has ended, or the device takes the next step of its own.
    case time
  }

  let context: MockContext
  /// The desired accuracy of each request for a fix, and of each start of updates.
  let requests = Mailbox<Double>()
  private let device: Locked<Device>

  init(context: MockContext, authorization: LocationAuthorization) {
    self.context = context
    device = Locked(Device(context: context, authorization: authorization))
    device.withLock { $0.shared = self }
  }

  var queues: [CallbackQueue] { read { $0.clients.map { $0.queue } } }

  func read<Value>(_ body: (Device) -> Value) -> Value {
    device.withLock { body($0) }
  }

  /// Decides inside the lock, then reports failures and calls the app outside it.
  func change(by cause: Cause, at site: CallSite? = nil, _ body: (Device) -> Void = { _ in }) {
    if cause != .app, cause != .time { context.checkOwner(at: site) }
    if cause == .test { queues.run(for: context, at: site) }
    let (outcome, clients) = device.withLock { device in
      body(device)
      device.watchAwaitingTasks()
      defer { device.outcome = Device.Outcome() }
      return (device.outcome, device.clients)
    }
    for failure in outcome.failures {
      context.fail(failure.message, at: failure.site, cause: failure.message)
    }
    switch cause {
    case .request, .app, .setUp: for client in clients { client.queue.runLater() }
    case .time: for client in clients { client.queue.run() }
    case .test, .interruption: clients.map { $0.queue }.run(for: context, at: site)
    }
    for accuracy in outcome.requests { requests.add(accuracy) }
  }

  /// Makes a call to the app, from the client's queue.
  func deliver(_ call: DelegateCall, to client: Client, isNoted: Bool) {
    let (delegate, fetcher) = device.withLock { device in
      if case .fix(let fix, _) = call { device.receiver.deliveredFix = fix }
      if case .heading(let heading) = call { device.deliveredHeading = heading }
      if isNoted, let line = call.transcriptLine { context.note(line) }
      return (client.delegate, client.fetcher)
    }
    if let fetcher { call.make(to: delegate, from: fetcher) }
  }

  /// Plays a route: along the timeline, or without one inside this call.
  func follow(_ cursor: RouteCursor, at site: CallSite) {
    guard context.timeline == nil else {
      return change(by: .test, at: site) { $0.startRoute(cursor, at: site) }
    }
    change(by: .test, at: site)
    queues.runBesideCallbacks(for: context, at: site) { [self] in
      weak var playback: Playback?
      change(by: .time) { device in
        device.startRoute(cursor, at: site)
        playback = device.playback
      }
      // One step at a time, so that the app reacts to each fix before the next is measured.
      while playback != nil {
        change(by: .time) { if playback === $0.playback { $0.takeNextStep() } }
      }
    }
    change(by: .interruption, at: site)
  }
}
