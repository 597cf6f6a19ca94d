import Foundation

/// Turns the steps of an explored run into the lanes and rows of its chart, in the user's own terms.
struct TaskColumns: TaskOrder {
  private typealias Step = (step: StepLog.Step, places: [CodeAddress])
  private typealias Known = [CodeAddress: CodeAddress.Description]

  let log: StepLog
  let outsideWork: [String]

  var chart: Chart {
    let steps = window
    let all = steps.map(\.step.strand) + steps.compactMap(\.step.overtaken)
    let strands = Dictionary(all.map { ($0.number, $0) }) { first, _ in first }
    let starts = strands.values.flatMap { $0.trail?.firstPlaces ?? [] }
    let known = CodeAddress.describe(Set(steps.flatMap(\.places) + starts))
    let lanes = strands.sorted { $0.key < $1.key }.map {
      Chart.Lane(number: $0, title: $1.title, detail: describe($1, known))
    }
    return Chart(lanes: lanes, rows: rows(of: steps, known))
  }

  /// Where each task began that was still suspended when its simulation had ended.
  var parkedTasks: Set<String> {
    let starts = log.tasks.values.filter(\.isLeftover).map { $0.line.trail?.firstPlaces ?? [] }
    return Set(starts.map { CodeAddress.firstOfUsers(in: $0)?.text ?? "" })
  }

  /// The steps around the first switch, since looking places up is slow.
  private var window: [Step] {
    let first = log.steps.firstIndex(where: \.isSwitch) ?? log.steps.count
    return Array(zip(log.steps, log.places).dropFirst(max(first - 500, 0)).prefix(1000))
  }

  /// Leaves out the steps inside this package, the standard library and Foundation.
  private func rows(of steps: [Step], _ known: Known) -> [Chart.Row] {
    var (rows, begun) = ([Chart.Row](), Set<Int>())
    for (step, places) in steps {
      let (strand, isFirst) = (step.strand, begun.insert(step.strand.number).inserted)
      let users = places.compactMap { known[$0] }.filter(\.isUsers)
      let place = users.first.map { (step.submitter == nil ? "" : "submitted by ") + $0.text }
      let isPlumbing = ["org.swift", "URLSession", "Understudy"].contains {
        strand.name?.hasPrefix($0) == true
      }
      // With no symbols at all, the order of the tasks is still worth showing.
      let isWorthARow = strand.trail == nil ? isFirst && strand.number > 1 : known.isEmpty
      guard step.isSwitch || !isPlumbing && (place != nil || isWorthARow) else { continue }
      let text =
        (place ?? "\(isFirst ? "starts" : "goes on"): \(describe(strand, known))")
        + (step.actor.map { " on \(Self.withoutAddresses("\($0)"))" } ?? "")
      if let last = rows.last, last.lane == strand.number, last.eventCount == step.eventCount,
        !step.isSwitch, text.hasPrefix(last.text) || last.text.hasPrefix("goes on")
      {
        rows[rows.count - 1].text = text
      } else {
        rows.append(
          Chart.Row(
            lane: strand.number, text: text, overtaken: step.overtaken?.number,
            time: .nanoseconds(step.time), eventCount: step.eventCount))
      }
    }
    return rows
  }

  private func describe(_ strand: Strand, _ known: Known) -> String {
    let name = strand.name.map { "\"\(SecretScanner.masked(Self.withoutAddresses($0)))\"" }
    guard strand.number > 1 else { return "the test" }
    guard let trail = strand.trail else {
      return name.map { "a \(strand.noun) on the queue \($0)" } ?? "a \(strand.noun) with no name"
    }
    let start = trail.firstPlaces.compactMap { known[$0] }.first(where: \.isUsers)
    return name ?? start?.text ?? "a task in a library"
  }

  /// Foundation names its queues by their addresses, and the runtime its private types.
  private static func withoutAddresses(_ name: String) -> String {
    name.replacingOccurrences(
      of: #"[ .:-]*<?0x[0-9a-fA-F]{6,}>?|\(unknown context at \$\w+\)\."#, with: "",
      options: .regularExpression)
  }
}
