/// The delays that mocks with no timeline have pending, in the whole process.
enum PendingRealDelays {
  private static let pending = Locked<[ObjectIdentifier: (FailureReporter, Duration)]>([:])

  static func add(_ id: ObjectIdentifier, of delay: Duration, for mock: FailureReporter) {
    pending.withLock { $0[id] = (mock, delay) }
  }

  static func remove(_ id: ObjectIdentifier) { _ = pending.withLock { $0.removeValue(forKey: id) } }

  /// Gives a hint for each mock of a timeline's test that has a real delay pending. A test that
  /// advances a timeline meanwhile has most likely forgotten to pass it to that mock.
  static func pointOut(to timeline: FailureReporter) {
    let pending = pending.value
    guard !pending.isEmpty else { return }
    // The shortest is the stub's own delay, and not the request's timeout.
    for (mock, delay) in pending.values.sorted(by: { $0.1 < $1.1 })
    where mock.test.isSameTest(as: timeline.test) && mock.isNew("real delay") {
      mock.hint(
        """
        The \(mock.name) made at \(mock.site) has no timeline, so its delay of \(delay.readable) \
        passes in real time, and moving the timeline does not end it.

        Make the mock with timeline: timeline.
        """)
    }
  }
}
