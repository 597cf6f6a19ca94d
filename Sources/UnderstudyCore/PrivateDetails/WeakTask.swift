/// A weak reference to a task, which Swift has no public API for.
///
/// An address alone would not identify a task, because a later task can reuse it. This relies on
/// two parts of the runtime's ABI: an `UnsafeCurrentTask` is a pointer to the task, and the task's
/// flags say whether it is a reference-counted heap object.
///
/// Sendable because `object` is set only once, and weak reads are atomic.
package struct WeakTask: @unchecked Sendable {
  /// The type that a task is given here. No instance of it is ever made.
  ///
  /// A task is not an instance of any class, so on Apple's platforms it must never be typed as
  /// `AnyObject`, not even by `===` or `ObjectIdentifier`: the compiler would then count its
  /// references with `objc_retain`, which crashes. A final Swift class uses Swift's own counting.
  private final class TaskObject {}

  private weak var object: TaskObject?
  private let pointer: UnsafeRawPointer

  /// The current task. Nil outside a task, and in an `async let`, which is not a heap object.
  package static var current: WeakTask? {
    guard let pointer = currentPointer, Flags(of: pointer).isHeapObject else { return nil }
    return WeakTask(object: unsafeBitCast(pointer, to: TaskObject.self), pointer: pointer)
  }

  /// Whether the current task is the child of a task group.
  static var isCurrentInGroup: Bool { currentPointer.map { Flags(of: $0).isInGroup } ?? false }

  private static var currentPointer: UnsafeRawPointer? {
    withUnsafeCurrentTask { task in
      guard let task, MemoryLayout<UnsafeCurrentTask>.size == MemoryLayout<Int>.size else {
        return nil
      }
      return unsafeBitCast(task, to: UnsafeRawPointer.self)
    }
  }

  var hasEnded: Bool {
    if case .some = object { false } else { true }
  }

  /// Whether a thread is running the task, or is blocked inside it.
  var isRunning: Bool {
    guard let object else { return false }
    return withExtendedLifetime(object) { TaskStatus(pointer).isRunning }
  }

  /// The task's identity. Nil once the task has been deallocated.
  package var address: ObjectIdentifier? {
    hasEnded ? nil : unsafeBitCast(pointer, to: ObjectIdentifier.self)
  }

  /// Whether both refer to the same task, and that task has not been deallocated.
  package func isSame(_ other: WeakTask?) -> Bool {
    guard let other, pointer == other.pointer else { return false }
    return !hasEnded && !other.hasEnded
  }
}

/// The bits of a task's job flags that say how it was created.
private struct Flags {
  private static let child: UInt32 = 1 << 24
  private static let hasResult: UInt32 = 1 << 25
  private static let groupChild: UInt32 = 1 << 26
  private static let asyncLet: UInt32 = 1 << 28

  private let bits: UInt32

  init(of task: UnsafeRawPointer) {
    bits = jobFlags(of: task) & (Self.child | Self.hasResult | Self.groupChild | Self.asyncLet)
  }

  /// The child of a discarding group has no result, and that of any other group has one.
  var isInGroup: Bool { bits & ~Self.hasResult == Self.child | Self.groupChild }

  /// True only for the combinations that are known, so that a new kind of task is left alone.
  var isHeapObject: Bool { bits == Self.hasResult || isInGroup }
}

@_silgen_name("swift_task_getJobFlags")
private func jobFlags(of task: UnsafeRawPointer) -> UInt32
