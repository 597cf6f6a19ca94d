/// Stands in for an async method: it records each call and gives the answer that the test chose.
///
/// Sendable because its superclass locks all that changes.
public final class AsyncMethodStub<Input, Output>: StubbedMethod<Input, Output>, @unchecked Sendable
{
  /// What a call gets once it has failed the test, since it must still return something.
  private let fallback: Output

  /// Makes a stub that answers every call with `value` until it is told otherwise.
  public init(
    returning value: Output,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    fallback = value
    super.init(.result(.success(value)), isAsync: true, at: CallSite(fileID, filePath, line))
  }

  /// Makes a stub for a method that returns nothing.
  public convenience init(
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) where Output == Void {
    self.init(returning: (), fileID: fileID, filePath: filePath, line: line)
  }

  /// Answers every later call with what `compute` makes of its input.
  public func answers(_ compute: @escaping @Sendable (Input) async -> Output) {
    always(.awaited(compute))
  }

  /// Keeps later calls waiting until the test releases them. It may give the answer meanwhile.
  ///
  /// A held call whose task is cancelled returns the value that the stub was made with.
  public func hold() -> AnswerHold { addHold() }

  /// Records a call and answers it.
  @discardableResult
  public func callAsFunction(_ input: Input, isolation: isolated (any Actor)? = #isolation) async
    -> Output
  {
    (try? await respond(awaiting: input)) ?? fallback
  }

  /// Records a call to a method without arguments and answers it.
  @discardableResult
  public func callAsFunction(isolation: isolated (any Actor)? = #isolation) async -> Output
  where Input == Void {
    await self(())
  }

  /// Records a call with several arguments, as a tuple, and answers it.
  @discardableResult
  public func callAsFunction<First, Second, each Rest>(
    _ first: First, _ second: Second, _ rest: repeat each Rest,
    isolation: isolated (any Actor)? = #isolation
  ) async -> Output where Input == (First, Second, repeat each Rest) {
    await self((first, second, repeat each rest))
  }
}
