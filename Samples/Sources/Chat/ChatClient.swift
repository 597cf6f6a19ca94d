import Foundation
import NetworkSeams

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

/// A chat client that checks its line with a heartbeat, and reconnects with back-off.
public actor ChatClient {
  public private(set) var messages: [String] = []
  public var isConnected: Bool { socket != nil }

  private let request: URLRequest
  private let session: any WebSocketSessionProtocol
  private let clock: any Clock<Duration>
  private var socket: (any WebSocketTaskProtocol)?
  private var unsent: [String] = []

  public init(
    url: URL, token: String, session: any WebSocketSessionProtocol = URLSession.shared,
    clock: any Clock<Duration> = ContinuousClock()
  ) {
    var request = URLRequest(url: url)
    request.setValue("Bearer \(token)", forHTTPHeaderField: "Authorization")
    self.request = request
    self.session = session
    self.clock = clock
  }

  /// Stays connected until the server says goodbye or the task is cancelled.
  ///
  /// After each attempt that fails it waits twice as long as before, from one second.
  public func run() async throws {
    var pause = Duration.seconds(1)
    while true {
      let task: any WebSocketTaskProtocol = session.webSocketTask(with: request)
      task.resume()
      if (try? await task.send(.string("join"))) != nil {
        pause = .seconds(1)
        await converse(over: task)
      }
      if task.closeCode == .normalClosure { return }
      try await clock.sleep(for: pause)
      pause = min(pause * 2, .seconds(60))
    }
  }

  /// Sends a message now, or once the client has reconnected.
  public func say(_ text: String) async {
    if (try? await socket?.send(.string(text))) == nil { unsent.append(text) }
  }

  private func converse(over task: any WebSocketTaskProtocol) async {
    let heartbeat = Task { [clock] in try await Self.keepAlive(task, clock: clock) }
    socket = task
    defer {
      heartbeat.cancel()
      socket = nil
    }
    let backlog = unsent
    unsent = []
    for text in backlog { await say(text) }
    await withTaskCancellationHandler {
      while let message = try? await task.receive() {
        if case .string(let text) = message { messages.append(text) }
      }
    } onCancel: {
      task.cancel(with: .goingAway, reason: nil)
    }
  }

  /// Pings after every 30 seconds, and hangs up if the pong takes more than 10.
  private static func keepAlive(_ task: any WebSocketTaskProtocol, clock: any Clock<Duration>)
    async throws
  {
    while true {
      try await clock.sleep(for: .seconds(30))
      let deadline = Task {
        try await clock.sleep(for: .seconds(10))
        task.cancel(with: .goingAway, reason: nil)
      }
      defer { deadline.cancel() }
      try await task.sendPing()
    }
  }
}
