import Foundation

/// One run of an exploration: on a plain timeline, or in a simulation.
package protocol ExploredRun: Sendable {
  /// What the user calls `explore` on.
  static var name: String { get }

  init(start: Date, limits: Limits, choices: Choices?, at site: CallSite)

  var timeline: Timeline { get }

  /// In which order its tasks ran, if it knows.
  var taskOrder: (any TaskOrder)? { get }

  /// Runs `body`, tells `didFinish` what it threw, and only then winds down what is left.
  ///
  /// - Returns: A fault that showed only in winding down.
  func explore(
    _ body: @escaping @Sendable () async throws -> Void,
    didFinish: @escaping @Sendable ((any Error)?) -> Void
  ) async -> String?
}

/// The steps of a run's tasks.
package protocol TaskOrder: Sendable {
  /// A lane for each task. Making it is slow.
  var lanes: String? { get }

  /// The real work that took part, whose timing no seed decides.
  var outsideWork: [String] { get }
}

struct TimelineRun: ExploredRun {
  static let name = "Timeline"

  let timeline: Timeline
  var taskOrder: (any TaskOrder)? { nil }

  init(start: Date, limits: Limits, choices: Choices?, at site: CallSite) {
    timeline = Timeline(
      start: start, limits: limits,
      runtime: ObservedRuntime(reporter: FailureReporter(Self.name, at: site)), choices: choices
    )
  }

  func explore(
    _ body: @escaping @Sendable () async throws -> Void,
    didFinish: @escaping @Sendable ((any Error)?) -> Void
  ) async -> String? {
    let site = timeline.reporter.site
    do {
      try await timeline.run(fileID: site.fileID, filePath: site.filePath, line: site.line, body)
      didFinish(nil)
    } catch {
      didFinish(error)
    }
    await TestRun.scoped?.windDown()
    timeline.end()
    return nil
  }
}
