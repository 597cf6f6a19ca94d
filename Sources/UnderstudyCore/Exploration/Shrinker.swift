/// Reduces a failed run to the fewest and smallest departures that still fail at the same line.
///
/// Each method plans one step, and is given what comes after it.
final class Shrinker {
  typealias Script = [Choices.Key: UInt64]

  private(set) var best: Trial
  /// Whether the budget ran out before nothing more could be removed.
  private(set) var wasCutShort = false

  private let limits: Limits
  private let finish: (Shrinker) -> SearchPlan
  private var timeLeft = Duration.seconds(30)
  private var runsLeft = 2_000
  /// In the search for fewer switches: runs that passed, each with the switches yet to be added to it.
  private var bases: ArraySlice<(script: Script, untried: ArraySlice<Choices.Switch>)> = []

  init(_ failed: Trial, limits: Limits, then finish: @escaping (Shrinker) -> SearchPlan) {
    (best, self.limits, self.finish) = (failed, limits, finish)
  }

  /// A smaller departure can make another needless, and the other way round, so it takes rounds.
  func shrink(roundsLeft: Int = 4) -> SearchPlan {
    let before = best.script
    return removeDepartures(inGroupsOf: best.departures.count) { [self] in
      lessen(best.departures.map(\.key).filter { !$0.isSwitch }[...]) { [self] in
        best.script == before || roundsLeft == 1
          ? findFewerSwitches() : shrink(roundsLeft: roundsLeft - 1)
      }
    }
  }

  /// Tries without large groups first, and at last without each single one.
  private func removeDepartures(
    inGroupsOf size: Int, from index: Int = 0, then next: @escaping () -> SearchPlan
  ) -> SearchPlan {
    guard size > 0 else { return next() }
    guard index < best.departures.count else {
      return removeDepartures(inGroupsOf: size / 2, then: next)
    }
    var script = best.script
    for departure in best.departures.dropFirst(index).prefix(size) { script[departure.key] = nil }
    return adopt(script) { [self] isAdopted in
      removeDepartures(inGroupsOf: size, from: isAdopted ? index : index + size, then: next)
    }
  }

  /// Bisects the amount of each departure. The first probe, one below, settles at once a departure that
  /// cannot get smaller.
  private func lessen(
    _ keys: ArraySlice<Choices.Key>, above passing: UInt64? = nil,
    then next: @escaping () -> SearchPlan
  ) -> SearchPlan {
    var script = best.script
    let keys = passing == nil ? keys.drop { script[$0] ?? 0 <= 1 } : keys
    guard let key = keys.first else { return next() }
    let (low, failing) = (passing ?? 0, script[key] ?? 0)
    guard failing > low + 1 else { return lessen(keys.dropFirst(), then: next) }
    let probe = passing == nil ? failing - 1 : low + (failing - low) / 2
    script[key] = probe
    return adopt(script) { [self] isAdopted in
      lessen(keys, above: isAdopted ? low : probe, then: next)
    }
  }

  /// Each switch changes which later ones there are, so removing one at a time can stop short. This
  /// tries the runs with one switch, then those with two, until it reaches as many as the best has.
  private func findFewerSwitches() -> SearchPlan {
    guard best.switchCount > 1 else { return finish(self) }
    return attempt(best.script.filter { !$0.key.isSwitch }) { [self] in addSwitch(after: $0) }
  }

  private func addSwitch(after passed: Trial) -> SearchPlan {
    if passed.switchCount + 1 < best.switchCount {
      bases.append((passed.script, passed.laterSwitches))
    }
    bases = bases.drop { $0.untried.isEmpty }
    guard var script = bases.first?.script, let added = bases[bases.startIndex].untried.popFirst()
    else { return finish(self) }
    script[added.key] = added.amount
    return attempt(script) { [self] tried in
      guard tried.fails(like: best) else { return addSwitch(after: tried) }
      best = tried
      return removeDepartures(inGroupsOf: best.departures.count) { [self] in finish(self) }
    }
  }

  private func adopt(_ script: Script, then next: @escaping (Bool) -> SearchPlan) -> SearchPlan {
    attempt(script) { [self] trial in
      let isBetter = trial.fails(like: best) && trial.departures.count <= best.departures.count
      if isBetter { best = trial }
      return next(isBetter)
    }
  }

  private func attempt(_ script: Script, then next: @escaping (Trial) -> SearchPlan) -> SearchPlan {
    wasCutShort = runsLeft == 0 || timeLeft < .zero
    guard !wasCutShort else { return finish(self) }
    runsLeft -= 1
    let seed = best.choices.seed
    let choices = Choices(seed: seed, script: script)
    return .run(.init(choices: choices, limits: limits, stage: "shrinking seed \(seed)")) {
      [self] in
      timeLeft -= $0.realTime
      return next($0)
    }
  }
}
