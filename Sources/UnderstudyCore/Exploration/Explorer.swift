import Foundation

/// Runs one test under many seeds, and reports the first that fails.
package struct Explorer<Run: ExploredRun>: Sendable {
  private let start: Date
  private let limits: Timeline.Limits
  private let reporter: FailureReporter
  private let progress: ProgressNotes
  // The caller is suspended while runs go on, one at a time.
  private let body: UncheckedSendable<(Timeline) async throws -> Void>

  package init(
    start: Date, limits: Limits, at site: CallSite,
    _ body: @escaping (Timeline) async throws -> Void
  ) {
    self.start = start
    self.limits = limits
    self.body = UncheckedSendable(body)
    reporter = FailureReporter("exploration", at: site)
    progress = ProgressNotes(site: site)
  }

  package func explore(runs: Int, seeds: Exploration.Seeds) async -> Exploration {
    let setting = ProcessInfo.processInfo.environment["UNDERSTUDY_SEED"]
    return await explore(SeedPlan.make(runs: runs, seeds: seeds, setting: setting))
  }

  package func explore(seed: UInt64) async -> Exploration {
    await explore(.success(SeedPlan(first: seed, count: 1, base: 0)))
  }

  /// Fails the test without a run.
  package func refuse(_ message: String) -> Exploration {
    reporter.fail(message)
    return Exploration(runs: 0, failure: nil)
  }

  func explore(_ plan: Result<SeedPlan, SeedPlan.Misuse>) async -> Exploration {
    switch plan {
    case .failure(let misuse): return refuse(misuse.message)
    case .success(let plan):
      let (runs, finding) = await search(plan)
      if let finding {
        reporter.fail(finding.report(replayedBy: Run.name), like: finding.trial.failures.first)
      }
      return Exploration(runs: runs, failure: finding?.failure)
    }
  }

  private func search(_ plan: SeedPlan) async -> (runs: Int, finding: Finding?) {
    for index in 0..<plan.count {
      let seed = plan.seed(ofRun: index)
      let began = Duration.uptime
      progress.show("run \(index + 1) of \(plan.count)")
      let trial = await run(Choices(seed: seed), limits: limits)
      if Task.isCancelled { return (index, nil) }
      guard !trial.failures.isEmpty else { continue }
      var finding = Finding(seed: seed, run: index + 1, runs: plan.count, trial: trial)
      await examine(&finding, wasSlow: .uptime - began > limits.stuck)
      return (index + 1, finding)
    }
    return (plan.count, nil)
  }

  private func examine(_ finding: inout Finding, wasSlow: Bool) async {
    let seed = finding.seed
    // A run that got stuck gets stuck again; waiting out the whole limit each time adds nothing.
    var quick = limits
    if wasSlow { quick.stuck = min(limits.stuck, .milliseconds(200)) }

    for _ in 0..<3 where finding.difference == nil {
      finding.difference = finding.trial.difference(
        from: await run(Choices(seed: seed), limits: quick))
    }
    if Task.isCancelled { finding.difference = nil }
    guard finding.difference == nil else { return }

    var shrinker = Shrinker(finding.trial) { [quick] script in
      progress.show("shrinking seed \(seed)")
      return await run(Choices(seed: seed, script: script), limits: quick)
    }
    await shrinker.shrink()
    finding.wasCutShort = shrinker.wasCutShort
    guard shrinker.best.script != finding.trial.script else { return }
    let final = await run(Choices(seed: seed, script: shrinker.best.script), limits: limits)
    guard !Task.isCancelled else { return }
    finding.difference = shrinker.best.difference(from: final)
    if finding.difference == nil { finding.trial = final }
  }

  private func run(_ choices: Choices, limits: Timeline.Limits) async -> Trial {
    let site = reporter.site
    let trial = Locked(Trial(failures: [], departures: [], transcript: .init(), choices: choices))
    let (capture, testRun) = (FailureCapture(), TestRun())
    await capture.collectAssertions {
      await TestRun.$scoped.withValue(testRun) {
        let run = Run(start: start, limits: limits, choices: choices, at: site)
        let lateFault = await run.explore {
          try await body.value(run.timeline)
        } didFinish: { error in
          // An error after a failure is its echo, as from #require.
          if let error, capture.failures.isEmpty, !Task.isCancelled {
            capture.add(CapturedFailure("Caught error: \(error)", at: site))
          }
          trial.replace(
            with: Trial(
              failures: capture.failures, departures: choices.departures,
              transcript: run.timeline.transcript, choices: choices, taskOrder: run.taskOrder))
        }
        trial.withLock { trial in
          guard let lateFault, trial.failures.isEmpty else { return }
          trial.failures = [CapturedFailure(lateFault, at: site)]
        }
      }
    }
    testRun.end(as: .exploredRun)
    for hint in capture.hints where reporter.isNew(hint.location) { reporter.hint(hint) }
    return trial.value
  }
}
