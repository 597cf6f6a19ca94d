import Foundation

/// A task of a `MockURLSession`. It completes at most once, and never before it is resumed or
/// cancelled.
public final class MockURLSessionTask: SessionTask {
  typealias Handler = @Sendable (Data?, URLResponse?, (any Error)?) -> Void

  /// What a session tells its tasks. They do not hold the session, which holds them.
  struct Script: Sendable {
    let context: MockContext
    let outcome: (data: Data?, response: URLResponse?, error: (any Error)?)
    let completion: MockURLSession.Completion
    let delay: Duration
    let queue = DispatchQueue(label: "Understudy.MockURLSession")
  }

  private struct State {
    var handler: Handler?
    var event: ScheduledEvent?
    var isResumed = false
    var isCancelled = false
  }

  /// The request that the task was made with.
  public let request: URLRequest
  private let script: Script
  private let isAwaited: Bool
  private let state: Locked<State>

  init(_ request: URLRequest, script: Script, isAwaited: Bool, handler: @escaping Handler) {
    self.isAwaited = isAwaited
    self.request = request
    self.script = script
    state = Locked(State(handler: handler))
  }

  /// Whether `resume()` was called.
  public var isResumed: Bool { state.withLock { $0.isResumed } }

  /// Whether `cancel()` was called.
  public var isCancelled: Bool { state.withLock { $0.isCancelled } }

  /// Starts the task. A second call does nothing.
  public func resume() {
    let starts = state.withLock { state in
      defer { state.isResumed = true }
      return !state.isResumed && !state.isCancelled
    }
    guard starts else { return }
    note("sent")
    let answer: @Sendable () -> Void = { [script] in
      let (data, response, error) = script.outcome
      self.takeHandler("completed", isRacing: script.delay == .zero)?(data, response, error)
    }
    let (label, order) = ("response to \(summary)", TieOrder.racing(key: summary))
    switch script.completion {
    case .manually where isAwaited:
      keep(script.context.scheduleAwaited(after: .never, label: label, giveUp: giveUp) {})
    case .manually: break
    case .insideResume: answer()
    case .afterResume where script.delay == .zero: script.queue.async(execute: answer)
    case .afterResume where isAwaited:
      keep(
        script.context.scheduleAwaited(
          after: script.delay, label: label, options: .silent, order: order, giveUp: giveUp, answer)
      )
    case .afterResume:
      keep(
        script.context.schedule(
          after: script.delay, label: label, options: .silent, order: order, answer))
    }
  }

  /// The test may have completed the task on another thread since the event was scheduled.
  private func keep(_ event: ScheduledEvent) {
    let isOver = state.withLock { state in
      if state.handler != nil { state.event = event }
      return state.handler == nil
    }
    if isOver { event.cancel() }
  }

  @Sendable private func giveUp(_ reason: any Error) {
    takeHandler("given up")?(nil, nil, reason is CancellationError ? URLError(.cancelled) : reason)
  }

  /// Completes the task with `URLError.cancelled`, unless it has completed.
  ///
  /// The handler runs inside this call, unless the session completes `.afterResume`.
  public func cancel() {
    state.withLock { $0.isCancelled = true }
    guard let handler = takeHandler("cancelled") else { return }
    guard script.completion == .afterResume else { return handler(nil, nil, URLError(.cancelled)) }
    script.queue.async { handler(nil, nil, URLError(.cancelled)) }
  }

  /// Calls the completion handler now, with these values.
  ///
  /// It fails the test if the task was not resumed or has completed. After a cancellation it does
  /// nothing, like a response that comes too late.
  public func complete(
    data: Data? = nil, response: URLResponse? = nil, error: (any Error)? = nil,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    let site = CallSite(fileID, filePath, line)
    guard !isCancelled else { return }
    guard isResumed else {
      return script.context.fail(
        "The task for \(summary) cannot complete, because the code never called resume() on it.",
        at: site)
    }
    guard let handler = takeHandler("completed") else {
      return script.context.fail(
        "The task for \(summary) has already completed. Complete it once, in a session made with "
          + "completes: .manually.", at: site)
    }
    handler(data, response, error)
  }

  private var summary: String { ReceivedRequest(request).summary }

  private func note(_ text: String, isRacing: Bool = true) {
    script.context.note("\(summary) \(text)", raceKey: isRacing ? summary : nil)
  }

  private func takeHandler(_ outcome: String, isRacing: Bool = true) -> Handler? {
    let before = state.withLock { state in
      defer { (state.handler, state.event) = (nil, nil) }
      return state
    }
    before.event?.cancel()
    if before.handler != nil { note(outcome, isRacing: isRacing) }
    return before.handler
  }
}
