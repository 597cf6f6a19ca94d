import CUnderstudySimulation

/// Where a task's code runs: the global pool, the main actor, or another actor.
///
/// Sendable because it is only an identity.
struct Executor: @unchecked Sendable {
  static let pool = Executor(us_executor())
  static let main = Executor(MainActor.sharedUnownedExecutor)
  private static let mainID = main.id

  let raw: us_executor

  init(_ raw: us_executor) { self.raw = raw }

  init(_ executor: UnownedSerialExecutor) { raw = unsafeBitCast(executor, to: us_executor.self) }

  /// Zero for the pool.
  var id: Int { Int(bitPattern: raw.identity) }

  var isMain: Bool { id == Self.mainID }

  /// Whether it runs its jobs in a way of its own, which a simulation cannot take over.
  var isCustom: Bool { raw.kind != 0 && !isMain }

  /// The type of the actor or executor. Read it while that is alive.
  var type: Any.Type? {
    guard !isMain else { return MainActor.self }
    return raw.identity.map {
      Swift.type(of: Unmanaged<AnyObject>.fromOpaque($0).takeUnretainedValue())
    }
  }
}
