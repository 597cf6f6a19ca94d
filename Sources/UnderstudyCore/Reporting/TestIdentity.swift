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
