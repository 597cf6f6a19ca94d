/// The values that some task-local variables had, which any thread can bind again.
struct TaskLocalValues: Sendable {
  private let bindings: [@Sendable (() -> Void) -> Void]

  /// Captures the caller's values.
  init(of variables: [any AnyTaskLocal]) { bindings = variables.map { $0.capture() } }

  func bind(_ body: () -> Void) { bind(from: 0, body) }

  private func bind(from index: Int, _ body: () -> Void) {
    guard index < bindings.count else { return body() }
    let binding = bindings[index]
    binding { bind(from: index + 1, body) }
  }
}
