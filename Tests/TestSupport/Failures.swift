import Testing
@_exported import UnderstudyCore

/// The failures of the mocks that `body` makes. They do not reach the test framework.
package func failures(_ body: () throws -> Void) rethrows -> [CapturedFailure] {
  let capture = FailureCapture()
  do {
    try FailureCapture.$current.withValue(capture, operation: body)
  } catch is FailureCapture.Stopped {}
  return capture.failures
}

/// The failures of the mocks that `body` makes. They do not reach the test framework.
package func failures(
  isolation: isolated (any Actor)? = #isolation, _ body: () async throws -> Void
) async rethrows -> [CapturedFailure] {
  let capture = FailureCapture()
  do {
    try await FailureCapture.$current.withValue(capture) { try await body() }
  } catch is FailureCapture.Stopped {}
  return capture.failures
}

extension [CapturedFailure] {
  /// Checks that there is exactly this one failure.
  package func expectOne(
    _ message: String, line: Int, sourceLocation: SourceLocation = #_sourceLocation
  ) {
    #expect(map(\.message) == [message], sourceLocation: sourceLocation)
    #expect(map(\.line) == [line], sourceLocation: sourceLocation)
  }

  /// The first line of each message.
  package var headlines: [String] { map { String($0.message.prefix { $0 != "\n" }) } }
}
