/// Reduces a failed run to the fewest and smallest departures that still fail at the same line.
struct Shrinker {
  private(set) var best: Trial
  /// Whether the budget ran out before nothing more could be removed.
  private(set) var wasCutShort = false

  private let rerun: ([Choices.Key: UInt64]) async -> Trial
  private let deadline = Duration.uptime + .seconds(30)
  private var runsLeft = 2_000

  init(_ failed: Trial, rerun: @escaping ([Choices.Key: UInt64]) async -> Trial) {
    best = failed
    self.rerun = rerun
  }

  mutating func shrink() async {
    // A smaller departure can make another needless, and the other way round.
    for _ in 0..<4 {
      let before = best.script
      await removeDepartures()
      for key in best.departures.map(\.key) where !key.isSwitch { await lessen(key) }
      if best.script == before { break }
    }
    await findFewerSwitches()
  }

  /// Each switch changes which later ones there are, so removing one at a time can stop short. This
  /// tries the runs with one switch, then those with two, until it reaches as many as the best has.
  private mutating func findFewerSwitches() async {
    let count = best.script.keys.filter(\.isSwitch).count
    guard count > 1 else { return }
    let others = best.script.filter { !$0.key.isSwitch }
    var level = [await rerun(others)]
    for _ in 1..<count {
      var next: [Trial] = []
      for trial in level {
        // Switches before its last one have been tried in another order.
        let last = trial.departures.last(where: \.key.isSwitch)?.key
        let possible = trial.choices.possibleSwitches
        let start = possible.lastIndex { $0.key == last }.map { $0 + 1 } ?? 0
        for (key, amount) in possible[start...] {
          guard let tried = await attempt(trial.script.merging([key: amount]) { $1 }) else {
            return
          }
          if tried.fails(like: best) {
            best = tried
            return await removeDepartures()
          }
          next.append(tried)
        }
      }
      level = next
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

  /// Nil once the budget has run out.
  private mutating func attempt(_ script: [Choices.Key: UInt64]) async -> Trial? {
    wasCutShort = wasCutShort || runsLeft == 0 || .uptime > deadline || Task.isCancelled
    guard !wasCutShort else { return nil }
    runsLeft -= 1
    return await rerun(script)
  }

  private mutating func adopt(_ script: [Choices.Key: UInt64]) async -> Bool {
    guard let trial = await attempt(script), trial.fails(like: best),
      trial.departures.count <= best.departures.count
    else { return false }
    best = trial
    return true
  }
}
