import Foundation

/// Decides where a request goes while its task is resumed, which is when its sender is known.
///
/// On Apple's systems a protocol is asked later, on a thread that belongs to no test.
enum ResumedTasks {
  /// Sendable because weak reads are atomic.
  private struct Entry: @unchecked Sendable {
    weak var task: URLSessionTask?
    /// Nil if the request stays real.
    var route: Route?
  }

  private static let stopCheckInterval = Duration.milliseconds(20)
  private static let entries = Locked<[ObjectIdentifier: Entry]>([:])
  private static let sweeps = Locked(SweepSchedule())

  /// Returns false if the task must be cancelled, since nothing else keeps it from a real host.
  ///
  /// - Parameters:
  ///   - task: The task that the caller resumes.
  ///   - protocols: The classes that its session asks, in their order.
  ///   - session: Its session, if that is known.
  static func note(
    _ task: URLSessionTask, asking protocols: [AnyClass], in session: URLSession?
  ) -> Bool {
    // A stream task has no request, and no protocol is asked for it.
    let isStream = task is URLSessionStreamTask
    guard
      let request = task.originalRequest
        ?? (isStream ? URL(string: "tcp://stream-task").map { URLRequest(url: $0) } : nil),
      !MockURLProtocol.isLocal(request), isMocked(task) == nil
    else {
      return true
    }
    let mock: AnyClass? = protocols.first { $0 is MockURLProtocol.Type }
    let injected = protocols.lazy.compactMap(ServerDirectory.server).first
    guard var route = injected.map(Route.init(fromCallerTo:)) ?? Interception.route(for: request)
    else {
      remember(mock is MadeSessionProtocol.Type ? MadeSessionProtocol.refusal : nil, for: task)
      return true
    }
    let refusal =
      isStream
      ? "A stream task cannot be mocked."
      : task is URLSessionWebSocketTask
        ? DirectConnection.webSocketRefusal
        : mock == nil
          ? "Its session is out of reach: make it inside the test, with a default or an ephemeral configuration."
          : nil
    if let refusal {
      route.refuse(ReceivedRequest(request), because: refusal)
      return false
    }
    // Another protocol that is asked first may take the request, and then no check must wait for it.
    if mock == protocols.first {
      route.intake = route.server.map { Route.Intake($0, holdsTime: true) }
    }
    route.settings = session.map { route.settings(of: $0, for: task) }
    remember(route, for: task)
    return true
  }

  /// Stops waiting for a task that is cancelled, suspended or answered from a cache before its
  /// protocol starts. No protocol hears of that, so the task's state is polled.
  ///
  /// Call it once the task has been resumed.
  static func endIntakeIfStopped(_ task: URLSessionTask) {
    guard entry(of: task)?.route?.intake != nil else { return }
    _ = RealWork.run {
      RealTimer(after: stopCheckInterval) {
        guard task.state != .running else { return endIntakeIfStopped(task) }
        _ = entries.withLock { $0[ObjectIdentifier(task)]?.route?.intake.take() }
      }
    }
  }

  /// What was decided when the task was resumed, or nil if that was not seen.
  static func isMocked(_ task: URLSessionTask) -> Bool? { entry(of: task).map { $0.route != nil } }

  private static func entry(of task: URLSessionTask) -> Entry? {
    entries.withLock { $0[ObjectIdentifier(task)] }.flatMap { $0.task === task ? $0 : nil }
  }

  private static func remember(_ route: Route?, for task: URLSessionTask) {
    // The entries of tasks that are gone are returned, so that they are released outside the lock.
    _ = entries.withLock { entries in
      let old = sweeps.withLock { $0.isDue(at: entries.count) } ? entries : [:]
      if !old.isEmpty { entries = entries.filter { $1.task != nil } }
      return (
        old, entries.updateValue(Entry(task: task, route: route), forKey: ObjectIdentifier(task))
      )
    }
  }

  /// It stays the same after a redirect, but no check waits for it again.
  static func route(of task: URLSessionTask) -> Route? {
    entries.withLock { entries in
      guard let entry = entries[ObjectIdentifier(task)], entry.task === task else { return nil }
      entries[ObjectIdentifier(task)]?.route?.intake = nil
      return entry.route
    }
  }
}
