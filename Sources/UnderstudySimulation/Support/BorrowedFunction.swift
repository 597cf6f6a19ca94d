/// A function that does not escape, in a form that another task can call.
///
/// `withoutActuallyEscaping` would end the process when a deadlocked test leaves its task inside the
/// function. That is safe here, since a simulation never runs such a task again.
/// Sendable because the function is.
struct BorrowedFunction: @unchecked Sendable {
  typealias Function = @Sendable () async throws -> Void

  // A closure is passed as two words, so each pair of types is called in the same way.
  private struct Keep { let call: (Int, Int) -> (Int, Int) }
  private struct KeepFunction { let call: (Function) -> (Int, Int) }
  private struct Run { let call: (Int, Int) async throws -> Void }
  private struct RunFunction { let call: (Function) async throws -> Void }

  private let words: (Int, Int)

  @_optimize(none)
  init(_ function: Function) {
    words = unsafeBitCast(Keep { ($0, $1) }, to: KeepFunction.self).call(function)
  }

  @_optimize(none)
  func callAsFunction() async throws {
    try await unsafeBitCast(RunFunction { try await $0() }, to: Run.self).call(words.0, words.1)
  }
}

/// The same for a synchronous function, whose frames may be unwound. Call it only while that lives.
struct BorrowedBody {
  private struct Keep { let call: (Int, Int) -> (Int, Int) }
  private struct KeepFunction { let call: (() -> Void) -> (Int, Int) }
  private struct Run { let call: (Int, Int) -> Void }
  private struct RunFunction { let call: (() -> Void) -> Void }

  private let words: (Int, Int)

  @_optimize(none)
  private init(_ function: () -> Void) {
    words = unsafeBitCast(Keep { ($0, $1) }, to: KeepFunction.self).call(function)
  }

  @_optimize(none)
  func callAsFunction() { unsafeBitCast(RunFunction { $0() }, to: Run.self).call(words.0, words.1) }

  @_optimize(none)
  static func borrow(_ function: () -> Void, _ use: (BorrowedBody) -> Void) {
    use(BorrowedBody(function))
  }
}
