extension TaskLocal {
  /// Does what the synchronous `withValue` does, but is also allowed in the body of a task group.
  ///
  /// Before iOS 18 and macOS 15, `withValue` aborts the process there, and a mock cannot know where
  /// it is called from. On those systems this calls the two functions of the runtime's ABI that
  /// `withValue` itself calls, without that check.
  package func bind<Result>(_ value: Value, during operation: () throws -> Result) rethrows
    -> Result
  {
    if #available(iOS 18, macOS 15, tvOS 18, watchOS 11, visionOS 2, *) {
      return try withValue(value, operation: operation)
    }
    return try bindThroughRuntime(value, during: operation)
  }

  func bindThroughRuntime<Result>(_ value: Value, during operation: () throws -> Result) rethrows
    -> Result
  {
    guard let push, let pop else { return try withValue(value, operation: operation) }
    withUnsafeTemporaryAllocation(of: Value.self, capacity: 1) { buffer in
      // The runtime moves the value out of the buffer.
      buffer.initializeElement(at: 0, to: value)
      let type = unsafeBitCast(Value.self as Any.Type, to: UnsafeRawPointer.self)
      push(Unmanaged.passUnretained(self).toOpaque(), buffer.baseAddress, type)
    }
    defer { pop() }
    return try operation()
  }
}

private typealias Push =
  @convention(c) (_ key: UnsafeRawPointer, _ value: UnsafeRawPointer?, _ type: UnsafeRawPointer) ->
  Void

private let push = runtimeSymbol("swift_task_localValuePush").map {
  unsafeBitCast($0, to: Push.self)
}
private let pop = runtimeSymbol("swift_task_localValuePop").map {
  unsafeBitCast($0, to: (@convention(c) () -> Void).self)
}
