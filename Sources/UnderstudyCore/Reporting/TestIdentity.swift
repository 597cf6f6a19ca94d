import Testing

/// Whose test some code is running in, as far as that can be told.
struct TestIdentity: Sendable {
  let capture = FailureCapture.current
  let run = TestRun.current
  let test = Test.current
  private let task = WeakTask.current

  var isKnown: Bool { capture != nil || test != nil || run != nil }

  /// Swift Testing does not say when a test ends, but each has a task of its own that ends with it.
  var isOver: Bool { run.map { $0.phase != .running } ?? (task?.hasEnded == true) }

  func isSameTest(as other: TestIdentity) -> Bool {
    guard capture === other.capture, run === other.run else { return false }
    guard run == nil, let test else { return isKnown }
    return test.id == other.test?.id && (!test.isParameterized || task?.isSame(other.task) == true)
  }

  /// What this was, if the caller is now in another test or after its end.
  var outlived: String? {
    if let name = run?.name, TestRun.scoped !== run {
      // Threads that belong to no task are only an explored run's leftovers.
      return capture == nil || withUnsafeCurrentTask(body: { $0 != nil }) ? name : nil
    }
    guard let test, !test.isSuite, let caller = Test.current else { return nil }
    return caller.sourceLocation == test.sourceLocation ? nil : "its test, \(test.name)"
  }
}

/// Sendable because `object` is set only once, and weak reads are atomic.
private struct WeakTask: @unchecked Sendable {
  private weak var object: AnyObject?

  /// The flags of the tasks that are objects: an unstructured one, and a group's child with and
  /// without a result. An `async let` lives in its parent's memory.
  private static let kindsOfObject: [UInt32] = [0b00010, 0b00111, 0b00101]

  /// Nil outside a task, and in one that is not known to be an object.
  static var current: WeakTask? {
    withUnsafeCurrentTask { task in
      guard let task, MemoryLayout<UnsafeCurrentTask>.size == MemoryLayout<Int>.size else {
        return nil
      }
      let object = unsafeBitCast(task, to: AnyObject.self)
      let kind = flags(of: Unmanaged.passUnretained(object).toOpaque()) >> 24 & 0b10111
      return kindsOfObject.contains(kind) ? WeakTask(object: object) : nil
    }
  }

  var hasEnded: Bool { object == nil }

  func isSame(_ other: WeakTask?) -> Bool { object != nil && object === other?.object }
}

@_silgen_name("swift_task_getJobFlags")
private func flags(of task: UnsafeRawPointer) -> UInt32
