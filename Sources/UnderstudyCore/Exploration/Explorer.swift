import Foundation

/// Runs one test under many seeds, and reports the first that fails.
package struct Explorer: Sendable {
  package let collector = AssertionCollector()
  private let subject: ExploredSubject
  private let seeds: SeedPlan.OrMisuse
  private let limits: Limits
  private let reporter: FailureReporter

  package init(
    _ subject: ExploredSubject, seeds: SeedPlan.OrMisuse, limits: Limits, at site: CallSite
  ) {
    (self.subject, self.seeds, self.limits) = (subject, seeds, limits)
    reporter = FailureReporter("exploration", at: site)
  }

  /// Calls `perform` for each run, one at a time.
  package func explore(_ perform: @Sendable (ExploredRun) async -> Void) async -> Exploration {
    let search = begin()
    var plan = search?.firstPlan ?? .done
    while case .run(let request, let next) = plan {
      let run = begin(request)
      await withTaskCancellationHandler {
        await collector.collect(into: run.capture) {
          await TestRun.$scoped.withValue(run.testRun) { await perform(run) }
        }
      } onCancel: {
        // What a test fails with because it was cancelled is no finding.
        run.capture.close()
      }
      plan = end(run, of: search, then: next)
    }
    return report(search)
  }

  /// The same on the calling thread. In Swift Testing, see `AssertionCollector.hidingIssues`.
  package func explore(blocking perform: (ExploredRun) -> Void) -> Exploration {
    let search = begin()
    var plan = search?.firstPlan ?? .done
    while case .run(let request, let next) = plan {
      let run = begin(request)
      collector.collect(into: run.capture) { TestRun.$scoped.bind(run.testRun) { perform(run) } }
      plan = end(run, of: search, then: next)
    }
    return report(search)
  }

  private var name: String { reporter.test.filterName ?? "the test at \(reporter.site)" }

  private func begin() -> Search? {
    switch seeds {
    case .success(let seeds):
      return Search(seeds, limits: limits, toleratesParkedTasks: subject.isWholeTest)
    case .failure(let misuse):
      reporter.fail(misuse.message)
      return nil
    }
  }

  private func begin(_ request: SearchPlan.Request) -> ExploredRun {
    ProgressNotes.shared.show("\(name), \(request.stage)")
    return ExploredRun(request, at: reporter.site)
  }

  private func end(_ run: ExploredRun, of search: Search?, then next: (Trial) -> SearchPlan)
    -> SearchPlan
  {
    run.testRun.end(as: .exploredRun)
    for hint in run.capture.hints where reporter.isNew(hint.location) { reporter.hint(hint) }
    guard Task.isCancelled || run.isLast else { return next(run.trial) }
    // What failed before the test was cancelled or skipped still counts.
    if search?.finding == nil, !run.trial.failures.isEmpty { _ = next(run.trial) }
    return .done
  }

  private func report(_ search: Search?) -> Exploration {
    if reporter.test.capture?.takesIssues != true { ProgressNotes.shared.didFinishTest() }
    guard let finding = search?.finding else {
      return Exploration(runs: search?.runs ?? 0, failure: nil)
    }
    let chart = finding.trial.taskOrder?.chart
    var failure = finding.failure
    reporter.fail(finding.report(with: chart, of: subject), like: finding.trial.failures.first)
    // An exploration around this one would draw it again in each of its own runs.
    if reporter.test.capture?.takesIssues != true {
      let picture = Picture(of: finding, chart: chart ?? Chart(), in: name).svg
      let file = RealWork.run { PictureFolder.save(picture, of: name, seed: finding.seed) }
      if let file { reporter.attach(picture, savedAt: file) }
      failure.picture = file?.path
    }
    return Exploration(runs: finding.run, failure: failure)
  }
}
