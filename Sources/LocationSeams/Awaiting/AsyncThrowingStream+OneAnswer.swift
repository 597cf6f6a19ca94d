// A stream of one element serves as a continuation that ignores later answers and can be cancelled.

extension AsyncThrowingStream.Continuation where Element: Sendable, Failure == any Error {
  func finish(with answer: Element) {
    yield(answer)
    finish()
  }
}

extension AsyncThrowingStream where Element: Sendable {
  func onlyElement() async throws -> Element {
    for try await element in self { return element }
    throw CancellationError()
  }
}
