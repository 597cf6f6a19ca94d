/// How one explored run went.
struct Trial: Sendable {
  let choices: Choices
  var failures: [CapturedFailure] = []
  var departures: [Choices.Departure] = []
  var transcript = Transcript()
  var taskOrder: (any TaskOrder)?
  /// The real time that it took, without any wait for other tests' simulations.
  var realTime = Duration.zero
  /// The tasks that even cancelling did not wake, by where they began, and the failure that this may be.
  var parked: (tasks: Set<String>, failure: CapturedFailure)?

  var switchCount: Int { departures.filter(\.key.isSwitch).count }

  /// The switches that it could have made after its last one.
  var laterSwitches: ArraySlice<Choices.Switch> {
    let (last, possible) = (departures.last(where: \.key.isSwitch)?.key, choices.possibleSwitches)
    return possible[(possible.lastIndex { $0.key == last }.map { $0 + 1 } ?? 0)...]
  }

  /// The departures in the form that makes another run repeat them.
  var script: [Choices.Key: UInt64] {
    Dictionary(departures.map { ($0.key, $0.amount) }) { first, _ in first }
  }

  /// Whether both failed first at the same line, whatever values their messages show.
  func fails(like other: Trial) -> Bool {
    failures.first?.location == other.failures.first?.location
  }

  /// How another run with the same choices differed from this failed one, if it did.
  func difference(from other: Trial) -> String? {
    guard fails(like: other) else {
      return "Another run \(other.failures.first.map { "failed at \($0.location)" } ?? "passed")."
    }
    let (mine, theirs) = (comparableEntries, other.comparableEntries)
    guard mine != theirs else { return nil }
    let index = zip(mine, theirs).prefix { $0 == $1 }.count
    let lines = [mine, theirs].map { Transcript.table($0.dropFirst(index).prefix(1)).first }
    return """
      The first events that differ:
        one run:  \(lines[0] ?? "no more events")
        another:  \(lines[1] ?? "no more events")
      """
  }

  /// Tasks that run side by side may write the lines of one instant in either order.
  private var comparableEntries: [Transcript.Entry] {
    transcript.entries.sorted { ($0.tick, $0.kind, $0.text) < ($1.tick, $1.kind, $1.text) }
  }
}
