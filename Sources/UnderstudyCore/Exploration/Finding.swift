/// A failed seed, and the report that the test gets for it.
struct Finding: Sendable {
  let seed: UInt64
  let run: Int
  let runs: Int
  var trial: Trial
  /// How two runs with the same choices differed, if they did.
  var difference: String?
  var wasCutShort = false

  var failure: Exploration.Failure {
    Exploration.Failure(
      seed: seed, message: trial.failures.first?.message ?? "",
      departures: trial.departures.map(\.description), transcript: trial.transcript,
      isRepeatable: difference == nil)
  }

  var found: String { "Found in run \(run) of \(runs), with seed \(seed)." }

  func report(with chart: Chart?, of subject: ExploredSubject) -> String {
    let later = trial.failures.count - 1
    let others = later > 0 ? " That run had \(Wording.count(later, "later failure"))." : ""
    let transcript = trial.transcript.ending(40)
    guard let difference else {
      return Wording.paragraphs(
        failure.message, found + others, departures, chart?.text, transcript,
        subject.replayAdvice(seed: seed)
          + (trial.taskOrder == nil
            ? "" : "\nA seed of task order belongs to one build of the code."))
    }
    return Wording.paragraphs(
      "The test is not repeatable: runs with seed \(seed) differ, so the failure was not shrunk.",
      "\(found) It failed with: \(failure.message)", difference, outsideWork, transcript,
      """
      Likely causes are state that outlasts a run, such as a static var, the order of a Set or a \
      Dictionary, real time, and threads that race.
      Make everything inside the \(subject.isWholeTest ? "test" : "closure"), sort what you loop over, and draw random values from the timeline.
      """)
  }

  private var outsideWork: String? {
    guard let work = trial.taskOrder?.outsideWork, !work.isEmpty else { return nil }
    return "Real work took part in the run:\n" + Wording.list(work, numbered: false)
  }

  private var departures: String {
    guard !trial.departures.isEmpty else {
      return "It fails with no departure from the plain run."
        + (run == 1
          ? ""
          : " That passed as run 1, so look for state that outlasts a run, such as a static var.")
    }
    let count = Wording.count(trial.departures.count, "departure")
    let heading =
      wasCutShort
      ? "Shrinking reached its limit with \(count) from the plain run:"
      : "It takes \(count) from the plain run:"
    return heading + "\n" + Wording.list(departureLines, limit: 20)
  }

  /// Equal departures in a row share a line.
  var departureLines: [String] {
    var lines: [(text: String, count: Int)] = []
    for text in trial.departures.map(\.description) {
      if lines.last?.text == text {
        lines[lines.count - 1].count += 1
      } else {
        lines.append((text, 1))
      }
    }
    return lines.map { $1 == 1 ? $0 : "\($0), \(Wording.times($1))" }
  }
}
