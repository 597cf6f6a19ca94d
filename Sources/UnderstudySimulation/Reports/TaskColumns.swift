/// Draws the order of a run's tasks: a column for each task, and a row for each step.
struct TaskColumns: TaskOrder {
  private struct Row {
    let strand: Strand
    var text: String
    var isSwitch: Bool
  }

  private typealias Step = (step: StepLog.Step, places: [CodeAddress])

  private static let rowLimit = 40

  let log: StepLog
  let outsideWork: [String]

  var lanes: String? {
    let steps = window
    let overtaken = steps.compactMap(\.step.overtaken)
    let starts = (steps.map(\.step.strand) + overtaken).flatMap(Self.firstPlaces)
    let known = CodeAddress.describe(Set(steps.flatMap(\.places) + starts))
    let rows = rows(of: steps, known)
    let shown = shownIndices(of: rows)
    let numbered = (shown.map { rows[$0].strand } + overtaken).map { ($0.number, $0) }
    let strands = Dictionary(numbered) { first, _ in first }.sorted { $0.key < $1.key }.map(\.value)
    guard strands.count > 1 else { return nil }

    let width = strands.map { "\($0.number)".count }.max() ?? 1
    func cells(_ mark: (Strand) -> String) -> String {
      strands.map { String(repeating: " ", count: width + 2 - mark($0).count) + mark($0) }.joined()
    }
    let lines = shown.map { index in
      let row = rows[index]
      let gap = index == 0 || shown.contains(index - 1) ? "" : "  …\n"
      let marks = cells { strand in
        let isUnderWay = [rows[..<index], rows[index...]].allSatisfy { part in
          part.contains { $0.strand === strand }
        }
        return strand === row.strand ? "*" : isUnderWay ? "|" : " "
      }
      return "\(gap)\(marks)  \(row.text)\(row.isSwitch ? "   <- switch" : "")"
    }
    let left = rows.count - 1 - (shown.last ?? 0)
    let legend = strands.map { "  \($0.title): \(describe($0, known))" }
    return
      (["Order of tasks:", cells { "\($0.number)" }] + lines
      + (left > 0 ? ["  and \(left) more steps"] : []) + [""] + legend).joined(separator: "\n")
  }

  /// All of a short run. Of a long one, the rows around each switch, and the last.
  private func shownIndices(of rows: [Row]) -> [Int] {
    let marks = rows.indices.filter { rows[$0].isSwitch } + [rows.count - 1]
    let reach = rows.count <= Self.rowLimit ? rows.count : max(Self.rowLimit / 2 / marks.count, 1)
    let near = rows.indices.filter { index in marks.contains { abs($0 - index) <= reach } }
    return Array(near.prefix(Self.rowLimit + 1))
  }

  /// The steps around the first switch, since looking places up is slow.
  private var window: [Step] {
    let first = log.steps.firstIndex(where: \.isSwitch) ?? log.steps.count
    return Array(zip(log.steps, log.places).dropFirst(max(first - 500, 0)).prefix(1000))
  }

  /// Leaves out the steps inside this package, the standard library and Foundation.
  private func rows(
    of steps: [Step], _ known: [CodeAddress: CodeAddress.Description]
  ) -> [Row] {
    var rows: [Row] = []
    for (step, places) in steps {
      let place = places.compactMap { known[$0] }.first(where: \.isUsers)
      let isTask = step.strand.trail != nil
      let isPlumbing = ["org.swift", "URLSession", "Understudy"].contains {
        step.strand.name?.hasPrefix($0) == true
      }
      guard step.isSwitch || place != nil || (isTask ? known.isEmpty : !isPlumbing) else {
        continue
      }
      let actor = step.actor.map { " on \($0)" } ?? ""
      let text = (place?.text ?? (isTask ? "goes on" : "runs")) + actor
      if let last = rows.last, last.strand === step.strand, !step.isSwitch,
        text.hasPrefix(last.text) || last.text.hasPrefix("goes on")
      {
        rows[rows.count - 1].text = text
      } else {
        rows.append(Row(strand: step.strand, text: text, isSwitch: step.isSwitch))
      }
    }
    return rows
  }

  private func describe(_ strand: Strand, _ known: [CodeAddress: CodeAddress.Description]) -> String
  {
    guard strand.trail != nil else {
      return strand.name.map { "on the queue \"\($0)\"" }
        ?? (strand.number == 1 ? "the test" : "unnamed")
    }
    if let name = strand.name { return "\"\(name)\"" }
    guard strand.number > 1 else { return "the test" }
    let places = Self.firstPlaces(of: strand).compactMap { known[$0] }
    return places.first(where: \.isUsers)?.text ?? "unnamed"
  }

  private static func firstPlaces(of strand: Strand) -> [CodeAddress] {
    strand.trail?.firstPlaces ?? []
  }
}
