/// Tries seeds until one fails, checks that the failure repeats, and has it shrunk.
///
/// It only plans the runs. `runs` and `finding` are right after each, so it may be given up at any.
final class Search {
  private(set) var runs = 0
  private(set) var finding: Finding?

  private let seeds: SeedPlan
  private let limits: Limits
  /// The tasks that a run may leave parked. Nil until the plain run has shown which those are.
  private var toleratedTasks: Set<String>?

  /// With `toleratesParkedTasks`, a task that the plain run leaves parked too is no failure.
  init(_ seeds: SeedPlan, limits: Limits, toleratesParkedTasks: Bool) {
    (self.seeds, self.limits, toleratedTasks) = (seeds, limits, toleratesParkedTasks ? nil : [])
  }

  var firstPlan: SearchPlan { judging(tryNextSeed()) }

  /// The same plan, in whose runs a parked task that is not tolerated counts as a failure.
  private func judging(_ plan: SearchPlan) -> SearchPlan {
    guard case .run(let request, let next) = plan else { return plan }
    return .run(request) { [self] in judge($0, then: next) }
  }

  private func judge(_ trial: Trial, then next: @escaping (Trial) -> SearchPlan) -> SearchPlan {
    if toleratedTasks == nil, trial.choices.seed == 0 { toleratedTasks = trial.parked?.tasks ?? [] }
    guard trial.failures.isEmpty, let parked = trial.parked else { return judging(next(trial)) }
    guard let toleratedTasks else {
      // One seed is being replayed, so there has been no plain run.
      return .run(.init(choices: Choices(seed: 0), limits: limits, stage: "the plain run")) {
        self.toleratedTasks = $0.parked?.tasks ?? []
        return self.judge(trial, then: next)
      }
    }
    var trial = trial
    if !parked.tasks.isSubset(of: toleratedTasks) { trial.failures = [parked.failure] }
    return judging(next(trial))
  }

  private func tryNextSeed() -> SearchPlan {
    guard runs < seeds.count else { return .done }
    let seed = seeds.seed(ofRun: runs)
    let stage = "run \(runs + 1) of \(seeds.count)"
    return .run(.init(choices: Choices(seed: seed), limits: limits, stage: stage)) { [self] in
      runs += 1
      guard !$0.failures.isEmpty else { return tryNextSeed() }
      finding = Finding(seed: seed, run: runs, runs: seeds.count, trial: $0)
      // A run that got stuck gets stuck again; waiting out the whole limit each time adds nothing.
      var quick = limits
      if $0.realTime > limits.stuck { quick.stuck = min(limits.stuck, .milliseconds(200)) }
      return checkThatItRepeats($0, times: 3, limits: quick)
    }
  }

  private func checkThatItRepeats(_ failed: Trial, times: Int, limits: Limits) -> SearchPlan {
    guard times > 0 else {
      finding?.wasCutShort = true
      return Shrinker(failed, limits: limits) { [self] in confirm($0, of: failed) }.shrink()
    }
    return replay(failed, script: nil, limits: limits) { [self] _ in
      checkThatItRepeats(failed, times: times - 1, limits: limits)
    }
  }

  private func confirm(_ shrinker: Shrinker, of failed: Trial) -> SearchPlan {
    finding?.wasCutShort = shrinker.wasCutShort
    guard shrinker.best.script != failed.script else { return .done }
    return replay(shrinker.best, script: shrinker.best.script, limits: limits) { [self] in
      finding?.trial = $0
      return .done
    }
  }

  /// Ends the search if the new run differs.
  private func replay(
    _ trial: Trial, script: Shrinker.Script?, limits: Limits,
    then next: @escaping (Trial) -> SearchPlan
  ) -> SearchPlan {
    let seed = trial.choices.seed
    let choices = Choices(seed: seed, script: script)
    return .run(.init(choices: choices, limits: limits, stage: "replaying seed \(seed)")) {
      [self] in
      guard let difference = trial.difference(from: $0) else { return next($0) }
      finding?.difference = difference
      return .done
    }
  }
}
