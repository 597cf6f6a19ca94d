import Foundation

/// A task, known by more than its address, which a later one can reuse.
///
/// Sendable because `object` is set only once, and weak reads are atomic.
package struct WeakTask: @unchecked Sendable {
  private weak var object: AnyObject?
  /// Whether it is the child of a task group.
  let isChild: Bool

  /// The flags of the tasks that are objects: an unstructured one, and a group's child with and
  /// without a result. An `async let` lives in its parent's memory.
  private static let kindsOfObject: [UInt32] = [0b00010, 0b00111, 0b00101]

  /// Nil outside a task, and in one that is not known to be an object.
  package static var current: WeakTask? {
    withUnsafeCurrentTask { task in
      guard let task, MemoryLayout<UnsafeCurrentTask>.size == MemoryLayout<Int>.size else {
        return nil
      }
      let object = unsafeBitCast(task, to: AnyObject.self)
      let kind = flags(of: Unmanaged.passUnretained(object).toOpaque()) >> 24 & 0b10111
      return kindsOfObject.contains(kind)
        ? WeakTask(object: object, isChild: kind & 0b100 != 0) : nil
    }
  }

  var hasEnded: Bool { object == nil }

  /// Whether a thread is running it, or is blocked in it.
  var isRunning: Bool {
    guard let object else { return false }
    return withExtendedLifetime(object) {
      TaskStatus(Unmanaged.passUnretained(object).toOpaque()).isRunning
    }
  }

  package var address: ObjectIdentifier? { object.map(ObjectIdentifier.init) }

  package func isSame(_ other: WeakTask?) -> Bool { object != nil && object === other?.object }
}

@_silgen_name("swift_task_getJobFlags")
private func flags(of task: UnsafeRawPointer) -> UInt32
