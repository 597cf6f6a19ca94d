import Foundation

/// Decides where a request goes while its task is resumed, which is when its sender is known.
///
/// On Apple's systems a protocol is asked later, on a thread that belongs to no test.
enum ResumedTasks {
  /// Sendable because weak reads are atomic.
  private struct Entry: @unchecked Sendable {
    weak var task: URLSessionTask?
    var route: Route
  }

  private static let entries = Locked<[ObjectIdentifier: Entry]>([:])

  /// Returns false if the task must be cancelled, since nothing else keeps it from a real host.
  ///
  /// - Parameters:
  ///   - task: The task that the caller resumes.
  ///   - protocols: The classes that its session asks, in their order.
  ///   - cookies: Its session's storage.
  static func note(
    _ task: URLSessionTask, asking protocols: [AnyClass], cookies: HTTPCookieStorage?
  ) -> Bool {
    // A stream task has no request, and no protocol is asked for it.
    let isStream = task is URLSessionStreamTask
    guard
      let request = task.originalRequest
        ?? (isStream ? URL(string: "tcp://stream-task").map { URLRequest(url: $0) } : nil),
      !MockURLProtocol.isLocal(request), !has(task)
    else {
      return true
    }
    let mock: AnyClass? = protocols.first { $0 is MockURLProtocol.Type }
    let injected = protocols.lazy.compactMap(ServerDirectory.server).first
    guard var route = injected.map(Route.init(fromCallerTo:)) ?? Interception.route(for: request)
    else { return true }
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
    if mock == protocols.first { route.intake = route.server.map(Route.Intake.init) }
    route.cookieStorage = cookies
    // Those of tasks that are gone are released outside the lock.
    _ = entries.withLock { entries in
      defer {
        if entries.count.nonzeroBitCount == 1 { entries = entries.filter { $1.task != nil } }
        entries[ObjectIdentifier(task)] = Entry(task: task, route: route)
      }
      return entries.count.nonzeroBitCount == 1 ? entries : [:]
    }
    return true
  }

  static func has(_ task: URLSessionTask) -> Bool {
    entries.withLock { $0[ObjectIdentifier(task)]?.task === task }
  }

  /// It stays the same after a redirect, but no check waits for it again.
  static func route(of task: URLSessionTask) -> Route? {
    entries.withLock { entries in
      guard let entry = entries[ObjectIdentifier(task)], entry.task === task else { return nil }
      entries[ObjectIdentifier(task)]?.route.intake = nil
      return entry.route
    }
  }
}
