/// Stands in for a method: it records each call and gives the answer that the test chose.
///
/// Sendable because its superclass locks all that changes.
public final class MethodStub<Input, Output>: StubbedMethod<Input, Output>, @unchecked Sendable {
  /// What a call gets once it has failed the test, since it must still return something.
  private let fallback: Output

  /// Makes a stub that answers every call with `value` until it is told otherwise.
  public init(
    returning value: Output,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    fallback = value
    super.init(.result(.success(value)), isAsync: false, at: CallSite(fileID, filePath, line))
  }

  /// Makes a stub for a method that returns nothing.
  public convenience init(
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) where Output == Void {
    self.init(returning: (), fileID: fileID, filePath: filePath, line: line)
  }

  /// Answers every later call with what `compute` makes of its input.
  public func answers(_ compute: @escaping @Sendable (Input) -> Output) {
    always(.computed(compute))
  }

  /// Records a call and answers it.
  @discardableResult
  public func callAsFunction(_ input: Input) -> Output {
    (try? respond(to: input)) ?? fallback
  }

  /// Records a call to a method without arguments and answers it.
  @discardableResult
  public func callAsFunction() -> Output where Input == Void {
    self(())
  }

  /// Records a call with several arguments, as a tuple, and answers it.
  @discardableResult
  public func callAsFunction<First, Second, each Rest>(
    _ first: First, _ second: Second, _ rest: repeat each Rest
  ) -> Output where Input == (First, Second, repeat each Rest) {
    self((first, second, repeat each rest))
  }
}
