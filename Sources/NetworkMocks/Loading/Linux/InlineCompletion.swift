#if canImport(FoundationNetworking)
  import Foundation

  /// The flag with which Foundation's `async` methods have a task complete on the sessions' queue.
  ///
  /// That can deadlock. Resuming the awaiting task takes its status lock, and `Task.cancel()` holds
  /// that lock while it waits for the queue. The mock cannot finish from another thread, since the
  /// queue guards the session's table of tasks. So it clears the flag, and Foundation completes the
  /// task on the delegate queue, as it does for a completion handler.
  enum InlineCompletion {
    /// Nil, and `TaskInternalsTests` fails, if a toolchain has no such flag.
    static let offset: Int? = {
      let fields = Array(Mirror(reflecting: URLSessionTask()).children)
      guard let index = fields.firstIndex(where: { $0.label == "_callCompletionHandlerInline" }),
        fields[index].value is Bool, fieldCount(of: URLSessionTask.self) == fields.count
      else { return nil }
      return fieldOffset(in: URLSessionTask.self, at: index)
    }()

    /// Whether a Swift task awaits this one. Call it on the task's queue.
    static func isOn(for task: URLSessionTask?) -> Bool { flag(of: task)?.pointee ?? false }

    /// Call it on the task's queue.
    static func turnOff(for task: URLSessionTask?) { flag(of: task)?.pointee = false }

    private static func flag(of task: URLSessionTask?) -> UnsafeMutablePointer<Bool>? {
      guard let task, let offset else { return nil }
      return (Unmanaged.passUnretained(task).toOpaque() + offset)
        .assumingMemoryBound(to: Bool.self)
    }
  }

  // The runtime's entry points for reflection, which unlike `Mirror` tell where a field is.
  @_silgen_name("swift_reflectionMirror_recursiveCount")
  private func fieldCount(of type: Any.Type) -> Int

  @_silgen_name("swift_reflectionMirror_recursiveChildOffset")
  private func fieldOffset(in type: Any.Type, at index: Int) -> Int
#endif
