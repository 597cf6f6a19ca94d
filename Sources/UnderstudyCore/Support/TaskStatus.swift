import Foundation

/// The status word of one of the runtime's tasks, which debuggers read too.
package struct TaskStatus {
  private static let offset = 96
  private static let (runningFlag, queuedFlag): (UInt32, UInt32) = (0x800, 0x1000)

  /// Such a runtime, as Apple's is, notes the running thread after the flags, in place of a flag.
  private static let escalatesPriorities =
    dlsym(dlopen(nil, RTLD_NOW), "_swift_concurrency_debug_supportsPriorityEscalation")?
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
