import Foundation

/// The body of a stub's responses, which the test writes as it goes.
///
/// What you write goes to every response that is open. While none is, it is kept for the next. So
/// after `finish()` or `drop()`, you write to the request with which the client reconnects.
public final class MockLiveStream: Sendable {
  enum Item: Sendable {
    case data(Data)
    case end(ResponsePlan.Ending)
  }

  /// One open response.
  struct Reader: Sendable {
    let isOpen: @Sendable () -> Bool
    let write: @Sendable (Item) -> Void
  }

  private struct State {
    var unsent: ArraySlice<Item> = []
    var readers: [Reader] = []
  }

  private let reporter: FailureReporter
  private let state = Sequenced(State())

  init(at site: CallSite) {
    reporter = FailureReporter("MockLiveStream", at: site)
  }

  /// Writes these bytes.
  public func send(_ data: Data) {
    if !data.isEmpty { add(.data(data)) }
  }

  /// Writes text as it is, in UTF-8.
  public func send(_ text: String) { send(Data(text.utf8)) }

  /// Writes a server-sent event. A string literal is an event with only data.
  public func send(
    event: ServerSentEvent,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    do {
      send(try event.encoded())
    } catch {
      reporter.fail(Misuse.message(of: error), at: CallSite(fileID, filePath, line))
    }
  }

  /// Completes the response.
  public func finish() { add(.end(.complete)) }

  /// Fails the response with `networkConnectionLost`.
  public func drop() { add(.end(.dropped(afterBytes: nil))) }

  func attach(_ reader: Reader) { write { $0.readers.append(reader) } }

  private func add(_ item: Item) { write { $0.unsent.append(item) } }

  private func write(after change: (inout State) -> Void) {
    state.change { state, effects in
      change(&state)
      state.readers.removeAll { !$0.isOpen() }
      while !state.readers.isEmpty, let item = state.unsent.popFirst() {
        effects.append { [readers = state.readers] in for reader in readers { reader.write(item) } }
        if case .end = item { state.readers = [] }
      }
    }
  }
}
