/// Connects the device's services to the app's fetchers: it has the lock, and delivers callbacks.
///
/// `change(by:)` is the one way to change a service, and `send` the one way out to the app. Every
/// method of a service runs under the lock, so none of them calls the user's code.
// Unchecked because `lock` guards every variable, here and in the services.
final class Dispatcher: @unchecked Sendable {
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
  var clients: [Client] = []
  /// Runs under the lock at the end of each change.
  var didChange: () -> Void = {}
  private(set) var deliveredFix: Location?
  private(set) var deliveredHeading: Heading?
  private let lock = Locked(())
  private let failures = Sequenced(())

  init(context: MockContext) { self.context = context }

  // MARK: Outside the lock

  var queues: [CallbackQueue] { read { clients.map { $0.queue } } }

  func read<Value>(_ body: () -> Value) -> Value { lock.run(body) }

  /// Decides inside the lock, then reports failures and calls the app outside it.
  func change(by cause: Cause, at site: CallSite? = nil, _ body: () -> Void) {
    if cause != .app, cause != .time { context.checkOwner(at: site) }
    if cause == .test { queues.run(for: context, at: site) }
    let clients = lock.run {
      body()
      didChange()
      return self.clients
    }
    failures.runEffects()
    switch cause {
    case .request, .app, .setUp: for client in clients { client.queue.runLater() }
    case .time: for client in clients { client.queue.run() }
    case .test, .interruption: clients.map { $0.queue }.run(for: context, at: site)
    }
  }

  private func deliver(_ call: DelegateCall, to client: Client, isNoted: Bool) {
    let (delegate, fetcher) = lock.run {
      if case .fix(let fix, _) = call { deliveredFix = fix }
      if case .heading(let heading) = call { deliveredHeading = heading }
      if isNoted, let line = call.transcriptLine { context.note(line) }
      return (client.delegate, client.fetcher)
    }
    if let fetcher { call.make(to: delegate, from: fetcher) }
  }

  // MARK: Inside the lock

  /// Fails the test once the lock is released.
  func fail(_ message: String, at site: CallSite? = nil) {
    failures.stage { [context] in $1.append { context.fail(message, at: site, cause: message) } }
  }

  /// Queues a call to the app. Stopping `service` withdraws it.
  func send(
    _ call: DelegateCall, to client: Client, for service: CallbackQueue.Service? = nil,
    isNoted: Bool = true
  ) {
    client.queue.add(for: service) { [weak self, weak client] in
      if let client { self?.deliver(call, to: client, isNoted: isNoted) }
    }
  }

  /// Makes a change after a delay, unless the result is released first.
  func after(
    _ duration: Duration, label: String, at site: CallSite? = nil, options: EventOptions = [],
    then body: @escaping () -> Void
  ) -> Delay {
    let delay = Delay(body)
    let needsMain = context.timeline == nil || clients.contains { $0.queue.needsMainThread }
    delay.event = context.schedule(
      after: duration, label: label, at: site,
      options: options.union(needsMain ? [.silent, .onMain] : .silent)
    ) { [weak self, weak delay] in
      self?.change(by: .time) { delay?.body() }
    }
    return delay
  }
}

/// Something that the device will do later. Releasing it cancels it.
// Unchecked because it is used only under the dispatcher's lock.
final class Delay: @unchecked Sendable {
  let body: () -> Void
  var event: ScheduledEvent?
  /// Whether it waits for a hold to be released, and not for a time.
  var isHeld = false
  /// The delay that must pass before the hold, which is cancelled together with this one.
  var earlier: Delay?

  init(_ body: @escaping () -> Void) {
    self.body = body
  }

  deinit { event?.cancel() }
}
