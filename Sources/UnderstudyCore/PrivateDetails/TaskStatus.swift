/// Whether a task is running or queued, read from its status word as debuggers do.
///
/// The word has been at this offset on 64-bit systems since Swift 5.7. It is only ever read.
package struct TaskStatus {
  private static let offset = 96
  private static let (runningFlag, queuedFlag): (UInt32, UInt32) = (0x800, 0x1000)

  /// A runtime that escalates priorities, as Apple's does, has no flag for running. It stores the ID
  /// of the running thread in the upper half of the word.
  private static let escalatesPriorities =
    runtimeSymbol("_swift_concurrency_debug_supportsPriorityEscalation")?
    .load(as: Bool.self) ?? false

  package let isRunning: Bool
  package let isQueued: Bool

  package init(_ task: UnsafeRawPointer, escalatesPriorities: Bool? = nil) {
    guard MemoryLayout<Int>.size == 8 else {
      (isRunning, isQueued) = (false, false)
      return
    }
    let word = task.load(fromByteOffset: Self.offset, as: UInt64.self)
    let (flags, thread) = (UInt32(truncatingIfNeeded: word), word >> 32 & ~3)
    isRunning =
      escalatesPriorities ?? Self.escalatesPriorities ? thread != 0 : flags & Self.runningFlag != 0
    isQueued = flags & Self.queuedFlag != 0
  }
}
