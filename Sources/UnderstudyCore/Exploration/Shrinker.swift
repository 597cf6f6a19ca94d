import Foundation

/// Reduces a failed run to the fewest and smallest departures that still fail at the same line.
struct Shrinker {
  private(set) var best: Trial
  /// Whether the budget ran out before nothing more could be removed.
  private(set) var wasCutShort = false

  private let rerun: ([Choices.Key: UInt64]) async -> Trial
  private let deadline: DispatchTime
  private var runsLeft = 2_000

  init(
    _ failed: Trial, within limit: Duration, rerun: @escaping ([Choices.Key: UInt64]) async -> Trial
  ) {
    best = failed
    deadline = .after(limit)
    self.rerun = rerun
  }

  mutating func shrink() async {
    // A smaller departure can make another needless, and the other way round.
    for _ in 0..<4 {
      let before = best.script
      await removeDepartures()
      for key in best.departures.map(\.key) { await lessen(key) }
      if best.script == before { break }
    }
  }

  /// Tries without large groups first, and at last without each single one.
  private mutating func removeDepartures() async {
    var size = best.departures.count
    while size > 0 {
      var index = 0
      while index < best.departures.count {
        var script = best.script
        for departure in best.departures.dropFirst(index).prefix(size) {
          script[departure.key] = nil
        }
        if await !adopt(script) { index += size }
      }
      size /= 2
    }
  }

  private mutating func lessen(_ key: Choices.Key) async {
    var passing: UInt64 = 0
    // The first probe, one below, settles at once a departure that cannot get smaller.
    var probe = (best.script[key] ?? 1) - 1
    while probe > passing {
      var script = best.script
      script[key] = probe
      if await !adopt(script) { passing = probe }
      guard let failing = best.script[key], failing > passing else { return }
      probe = passing + (failing - passing) / 2
    }
  }

  private mutating func adopt(_ script: [Choices.Key: UInt64]) async -> Bool {
    wasCutShort = wasCutShort || runsLeft == 0 || DispatchTime.now() > deadline || Task.isCancelled
    guard !wasCutShort else { return false }
    runsLeft -= 1
    let trial = await rerun(script)
    guard trial.fails(like: best) else { return false }
    best = trial
    return true
  }
}
