import Foundation
import Testing

/// Records Swift Testing issues on behalf of threads that belong to no test.
///
/// The current test is task-local, so the relay keeps a task that inherited it. That task runs on
/// a queue of its own, which lets a caller wait for it even when the cooperative pool is full.
final class IssueRelay: Sendable {
  private typealias Delivery = (failure: CapturedFailure, recorded: DispatchSemaphore)

  private struct Inbox {
    var deliveries: [Delivery] = []
    var isClosed = false
    var reader: UnsafeContinuation<Void, Never>?
  }

  private let inbox = Locked(Inbox())

  // Neither AsyncStream nor a cancellable wait will do: both leave the actor for the pool, and
  // a failure must still be recorded after the test's task was cancelled.
  init() {
    Task { @RelayActor [inbox] in
      var isOpen = true
      while isOpen {
        await withUnsafeContinuation { (reader: UnsafeContinuation<Void, Never>) in
          inbox.withLock {
            if $0.deliveries.isEmpty && !$0.isClosed { $0.reader = reader } else { reader.resume() }
          }
        }
        let taken = inbox.withLock { inbox in
          defer { inbox.deliveries = [] }
          return inbox
        }
        for delivery in taken.deliveries {
          delivery.failure.recordIssue()
          delivery.recorded.signal()
        }
        isOpen = !taken.isClosed
      }
    }
  }

  deinit { wakeReader { $0.isClosed = true } }

  /// Returns when the issue has been recorded, so that it cannot arrive after the test has ended.
  func record(_ failure: CapturedFailure) {
    let recorded = DispatchSemaphore(value: 0)
    wakeReader { $0.deliveries.append((failure, recorded)) }
    // The limit matters only if an issue matcher of the user's blocks the relay's queue.
    _ = recorded.wait(timeout: .after(Timeline.Limits().stuck))
  }

  private func wakeReader(after change: (inout Inbox) -> Void) {
    let reader = inbox.withLock { inbox in
      change(&inbox)
      defer { inbox.reader = nil }
      return inbox.reader
    }
    reader?.resume()
  }
}

@globalActor
private actor RelayActor {
  private final class Executor: SerialExecutor {
    private let queue = DispatchQueue(label: "Understudy.IssueRelay")

    func enqueue(_ job: UnownedJob) {
      queue.async { job.runSynchronously(on: self.asUnownedSerialExecutor()) }
    }

    func asUnownedSerialExecutor() -> UnownedSerialExecutor { .init(ordinary: self) }
  }

  static let shared = RelayActor()
  private let executor = Executor()

  nonisolated var unownedExecutor: UnownedSerialExecutor { executor.asUnownedSerialExecutor() }
}

extension CapturedFailure {
  /// Swift Testing traps on a line below 1 and on a file ID that names no module.
  var sourceLocation: SourceLocation {
    let parts = fileID.split(separator: "/")
    return SourceLocation(
      fileID: parts.count == 2 ? parts.joined(separator: "/") : "Tests/\(parts.last ?? "unknown")",
      filePath: filePath, line: max(line, 1), column: 1)
  }

  func recordIssue() { Issue.record(Comment(rawValue: message), sourceLocation: sourceLocation) }
}
