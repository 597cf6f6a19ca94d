import Foundation

/// A `SessionProtocol` that answers every request with the data, response and error you give it.
///
/// Any mix is allowed, even those that a real session never produces. To test against a real
/// `URLSession`, use `MockNetwork`.
public final class MockURLSession: SessionProtocol {
  /// When a task calls its completion handler.
  public enum Completion: Sendable {
    /// Soon after `resume()`, on the session's own queue, as a real session does.
    case afterResume
    /// Before `resume()` returns, so that a synchronous test need not wait.
    case insideResume
    /// Only when the test calls the task's `complete(data:response:error:)`.
    case manually
  }

  private let script: MockURLSessionTask.Script
  private let made = Locked<[MockURLSessionTask]>([])

  /// Makes a session.
  ///
  /// A delay applies to `.afterResume`. It is virtual with a timeline, and real without.
  public init(
    data: Data? = nil, response: URLResponse? = nil, error: (any Error)? = nil,
    completes completion: Completion = .afterResume, delay: Duration = .zero,
    timeline: Timeline? = nil,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    let site = CallSite(fileID, filePath, line)
    let context = MockContext("MockURLSession", kind: .network, timeline: timeline, at: site)
    script = MockURLSessionTask.Script(
      context: context, outcome: (data, response, error), completion: completion,
      delay: context.accepts(delay, as: "delay") ? delay : .zero)
  }

  /// The real-time limits on this session's waits. They are its timeline's, if it has one.
  public var limits: Timeline.Limits {
    get { script.context.limits }
    set { script.context.limits = newValue }
  }

  /// The tasks that were made, in order, whether or not they were resumed.
  public var tasks: [MockURLSessionTask] { made.value }

  /// The requests of `tasks`.
  public var requests: [URLRequest] { tasks.map(\.request) }

  /// Captures the request, and returns a task that does nothing until it is resumed.
  public func dataTask(
    with request: URLRequest,
    completionHandler: @escaping @Sendable (Data?, URLResponse?, (any Error)?) -> Void
  ) -> MockURLSessionTask {
    makeTask(request, isAwaited: false, completionHandler)
  }

  /// Sends a request and waits for its task. A wait that nothing will end throws.
  public func data(for request: URLRequest) async throws -> (Data, URLResponse) {
    try await Awaiting(session: self).data(for: request)
  }

  /// Borrows the protocol's own `data(for:)`, with tasks that know they are awaited.
  private struct Awaiting: SessionProtocol {
    let session: MockURLSession

    func dataTask(with request: URLRequest, completionHandler: @escaping MockURLSessionTask.Handler)
      -> MockURLSessionTask
    {
      session.makeTask(request, isAwaited: true, completionHandler)
    }
  }

  private func makeTask(
    _ request: URLRequest, isAwaited: Bool, _ handler: @escaping MockURLSessionTask.Handler
  ) -> MockURLSessionTask {
    script.context.checkOwner()
    let task = MockURLSessionTask(request, script: script, isAwaited: isAwaited, handler: handler)
    made.withLock { $0.append(task) }
    return task
  }
}
