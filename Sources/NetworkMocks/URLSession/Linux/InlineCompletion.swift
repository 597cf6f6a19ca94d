#if canImport(FoundationNetworking)
  import Foundation

  /// The flag with which Foundation's `async` methods have a task complete on the sessions' queue.
  ///
  /// That can deadlock. Resuming the awaiting task takes its status lock, and `Task.cancel()` holds
  /// that lock while it waits for the queue. The mock cannot finish from another thread, since the
  /// queue guards the session's table of tasks. So it clears the flag, and Foundation completes the
  /// task on the delegate queue, as it does for a completion handler.
  enum InlineCompletion {
    /// Nil if a toolchain has no such flag.
    static let property = StoredProperty("_callCompletionHandlerInline", of: URLSessionTask())
      .flatMap { $0.sample is Bool ? $0 : nil }

    /// Whether one of the `async` methods made the task. Call both on the task's queue.
    static func isOn(for task: URLSessionTask?) -> Bool { flag(of: task)?.pointee == true }

    static func turnOff(for task: URLSessionTask?) { flag(of: task)?.pointee = false }

    private static func flag(of task: URLSessionTask?) -> UnsafeMutablePointer<Bool>? {
      task.flatMap { property?.address(in: $0).assumingMemoryBound(to: Bool.self) }
    }
  }
#endif
