import Foundation

/// The baseline: a test clock that hopes woken code has run after 20 detached background tasks.
///
/// Sendable because `lock` guards `current` and `sleepers`.
final class YieldingClock: Clock, @unchecked Sendable {
  struct Instant: InstantProtocol {
    var offset: Duration

    func advanced(by duration: Duration) -> Instant { Instant(offset: offset + duration) }
    func duration(to other: Instant) -> Duration { other.offset - offset }
    static func < (lhs: Instant, rhs: Instant) -> Bool { lhs.offset < rhs.offset }
  }

  let minimumResolution: Duration = .zero
  private let lock = NSLock()
  private var current = Instant(offset: .zero)
  private var sleepers: [(deadline: Instant, alarm: AsyncStream<Void>.Continuation)] = []

  var now: Instant { lock.withLock { current } }

  func sleep(until deadline: Instant, tolerance: Duration?) async throws {
    let (ringing, alarm) = AsyncStream.makeStream(of: Void.self)
    lock.withLock { sleepers.append((deadline, alarm)) }
    for await _ in ringing {}
    try Task.checkCancellation()
  }

  func advance(by duration: Duration) async {
    let end = now.advanced(by: duration)
    repeat {
      for _ in 0..<20 { await Task.detached(priority: .background) { await Task.yield() }.value }
    } while wakeNextSleeper(dueBy: end)
  }

  private func wakeNextSleeper(dueBy end: Instant) -> Bool {
    let alarm: AsyncStream<Void>.Continuation? = lock.withLock {
      sleepers.sort { $0.deadline < $1.deadline }
      let next = sleepers.first.flatMap { $0.deadline <= end ? sleepers.removeFirst() : nil }
      current = max(current, next?.deadline ?? end)
      return next?.alarm
    }
    alarm?.finish()
    return alarm != nil
  }
}
