import Testing

/// Identifies one call of `withKnownIssue`, which Swift Testing has no public API for.
struct KnownIssueScope: Hashable {
  /// Kept alive, so that no later scope gets the addresses in `bytes`.
  private let value: any Sendable
  private let bytes: [UInt8]

  /// The task-local variable that `withKnownIssue` binds, found by making such a call.
  private static let variable: (any AnyTaskLocal)? = RealWork.run {
    let found = Locked<(any AnyTaskLocal)?>(nil)
    // The scope's own task is never inside a task group, where older systems forbid the call.
    TestScope().run {
      withKnownIssue(isIntermittent: true) {
        found.replace(with: TaskLocals.bound.first?.variable)
      }
    }
    return found.value
  }

  /// The innermost call that the caller is inside.
  static var current: KnownIssueScope? {
    guard let (value, bytes) = variable?.snapshot else { return nil }
    // Some bytes of a nil are undefined, so they must not be compared.
    let mirror = Mirror(reflecting: value)
    let isNil = mirror.displayStyle == .optional && mirror.children.isEmpty
    return isNil ? nil : KnownIssueScope(value: value, bytes: bytes)
  }

  static func == (left: Self, right: Self) -> Bool { left.bytes == right.bytes }

  func hash(into hasher: inout Hasher) { hasher.combine(bytes) }
}
