import Foundation

/// Turns the steps of an explored run into the lanes and rows of its chart, in the user's own terms.
struct TaskColumns: TaskOrder {
  private typealias Step = (step: StepLog.Step, places: [CodeAddress])
  private typealias Known = [CodeAddress: CodeAddress.Description]

  let log: StepLog
  let outsideWork: [String]

  var chart: Chart {
    let steps = Array(zip(log.steps, log.places))
    let all = log.steps.map(\.strand) + log.steps.compactMap(\.overtaken)
    let strands = Dictionary(all.map { ($0.number, $0) }) { first, _ in first }
    let starts = strands.values.flatMap { $0.trail?.firstPlaces ?? [] }
    let known = CodeAddress.describe(Set(steps.flatMap(\.1) + starts))
    // Thousands of blocks may share a queue, and masking is slow.
    let names = Dictionary(
      uniqueKeysWithValues: Set(all.compactMap(\.name)).map {
        ($0, "\"\(SecretScanner.masked(Self.withoutAddresses($0)))\"")
      })
    let details = strands.mapValues { describe($0, named: $0.name.flatMap { names[$0] }, known) }
    let lanes = strands.sorted { $0.key < $1.key }.map {
      Chart.Lane(number: $0, title: $1.title, detail: details[$0] ?? "")
    }
    return Chart(lanes: lanes, rows: rows(of: steps, known, details))
  }

  /// Where each task began that was still suspended when its simulation had ended.
  var parkedTasks: Set<String> {
    let starts = log.tasks.values.filter(\.isLeftover).map { $0.line.trail?.firstPlaces ?? [] }
    return Set(starts.map { CodeAddress.firstOfUsers(in: $0)?.text ?? "" })
  }

  /// Leaves out the steps inside this package, the standard library and Foundation.
  private func rows(of steps: [Step], _ known: Known, _ details: [Int: String]) -> [Chart.Row] {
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
      // A block's queue already says that it is on the main thread.
      let actor = strand.trail == nil ? nil : step.actor
      let text =
        (place ?? "\(isFirst ? "starts" : "goes on"): \(details[strand.number] ?? "")")
        + (actor.map { " on \(Self.withoutAddresses("\($0)"))" } ?? "")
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

  private func describe(_ strand: Strand, named name: String?, _ known: Known) -> String {
    guard strand.number > 1 else { return "the test" }
    guard let trail = strand.trail else {
      return name.map { "a \(strand.noun) on the queue \($0)" } ?? "a \(strand.noun) with no name"
    }
    let start = trail.firstPlaces.compactMap { known[$0] }.first(where: \.isUsers)
    return name ?? start?.text ?? "a task in a library"
  }

  /// Foundation names its queues by their addresses, and the runtime its private types.
  private static func withoutAddresses(_ name: String) -> String {
    guard name.contains("0x") || name.contains("$") else { return name }
    return name.replacingOccurrences(
      of: #"[ .:-]*<?0x[0-9a-fA-F]{6,}>?|\(unknown context at \$\w+\)\."#, with: "",
      options: .regularExpression)
  }
}
