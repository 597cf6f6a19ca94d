import Foundation

/// Where one request goes, and what is known of who sent it.
struct Route: Sendable {
  /// Nil if the request must fail, for the reason in `absence`.
  let server: Server?
  var absence = "Its MockNetwork is gone."
  /// Tied to the task that sent the request, where the platform shows which that is.
  var context: MockContext?
  var sender: Sender?
  var isSenderCancelled = false
  /// The session's, where a protocol cannot ask for it.
  var cookieStorage: HTTPCookieStorage?
  /// Makes a check of the requests wait for this one, until the route is released.
  var intake: Intake?

  final class Intake: Sendable {
    private let server: Server
    private let releaseTime: (@Sendable () -> Void)?

    /// With `holdsTime`, virtual time waits for the request too. A thread of Apple's session may
    /// sleep in a call to a daemon before it starts the protocol, and the process then looks idle.
    init(_ server: Server, holdsTime: Bool = false) {
      self.server = server
      releaseTime = holdsTime ? server.context.holdTime(for: "a request that was resumed") : nil
      server.intake.begin()
    }

    deinit {
      server.intake.end()
      releaseTime?()
    }
  }
}

extension Route {
  /// Call this inside the task's `resume()`, from a caller that is known to use this server.
  init(fromCallerTo server: Server?) {
    self.init(
      server: server, context: server?.context.forCaller(), sender: server.flatMap(Sender.current),
      isSenderCancelled: Task.isCancelled)
  }
}
