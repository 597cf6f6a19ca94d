public protocol MessageStreaming: Actor {
  init()
  func messages() -> AsyncStream<String>
  func receiveLast(_ message: String)
}

/// The bug: what arrives before the reader's task has asked for the stream goes nowhere.
public actor Inbox: MessageStreaming {
  private var reader: AsyncStream<String>.Continuation?
  private var isClosed = false

  public init() {}

  public func messages() -> AsyncStream<String> {
    AsyncStream { if isClosed { $0.finish() } else { reader = $0 } }
  }

  public func receiveLast(_ message: String) {
    reader?.yield(message)
    reader?.finish()
    isClosed = true
  }
}

/// The fix: make the stream first, so that it keeps what nobody has read yet.
public actor FixedInbox: MessageStreaming {
  private let (stream, writer) = AsyncStream.makeStream(of: String.self)

  public init() {}

  public func messages() -> AsyncStream<String> { stream }

  public func receiveLast(_ message: String) {
    writer.yield(message)
    writer.finish()
  }
}
