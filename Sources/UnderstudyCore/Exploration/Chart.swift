/// The order of a run's tasks: a lane for each task, and a row for each step. A report shows it as
/// text, and `Picture` draws it.
package struct Chart: Sendable {
  package struct Lane: Sendable {
    let number: Int
    /// Such as "task 2".
    let title: String
    /// Its name, its queue or the code in which it began.
    let detail: String

    package init(number: Int, title: String, detail: String) {
      (self.number, self.title, self.detail) = (number, title, detail)
    }
  }

  package struct Row: Sendable {
    /// The number of its lane.
    package let lane: Int
    package var text: String
    /// If the step is a switch, the lane that the plain run would have gone on with.
    let overtaken: Int?
    let time: Duration
    /// How many lines the transcript had before it.
    package let eventCount: Int

    package init(lane: Int, text: String, overtaken: Int?, time: Duration, eventCount: Int) {
      (self.lane, self.text, self.overtaken) = (lane, text, overtaken)
      (self.time, self.eventCount) = (time, eventCount)
    }

    var isSwitch: Bool { overtaken != nil }
  }

  private static let rowLimit = 40

  let lanes: [Lane]
  let rows: [Row]

  /// `lanes` are in order, and include all that the rows name.
  package init(lanes: [Lane] = [], rows: [Row] = []) { (self.lanes, self.rows) = (lanes, rows) }

  /// All the indices of a short list. Of a long one, those around each mark, and the last.
  static func shownIndices(of count: Int, marks: [Int], limit: Int) -> [Int] {
    guard count > limit else { return Array(0..<count) }
    let marks = marks.prefix(limit / 3 - 1) + [count - 1]
    let reach = max((limit / marks.count - 1) / 2, 1)
    return Set(marks.flatMap { max($0 - reach, 0)...min($0 + reach, count - 1) }).sorted()
  }

  /// The lanes that these rows need.
  func lanes(for rows: [Row]) -> [Lane] {
    let numbers = Set(rows.map(\.lane) + rows.compactMap(\.overtaken))
    return lanes.filter { numbers.contains($0.number) }
  }

  /// Nil if there is only one lane.
  package var text: String? {
    let shown = Self.shownIndices(
      of: rows.count, marks: rows.indices.filter { rows[$0].isSwitch }, limit: Self.rowLimit)
    let lanes = lanes(for: shown.map { rows[$0] })
    guard lanes.count > 1 else { return nil }

    let width = lanes.map { "\($0.number)".count }.max() ?? 1
    func cells(_ mark: (Int) -> String) -> String {
      lanes.map { mark($0.number) }.map { String(repeating: " ", count: width + 2 - $0.count) + $0 }
        .joined()
    }
    let numbered = zip(rows.map(\.lane), rows.indices)
    let firstRows = Dictionary(numbered, uniquingKeysWith: min)
    let lastRows = Dictionary(numbered, uniquingKeysWith: max)
    let lines = shown.map { index in
      let row = rows[index]
      let gap = index == 0 || shown.contains(index - 1) ? "" : "  …\n"
      let marks = cells { lane in
        let isUnderWay = firstRows[lane] ?? index < index && lastRows[lane] ?? index > index
        return lane == row.lane ? "*" : isUnderWay ? "|" : " "
      }
      return "\(gap)\(marks)  \(row.text)\(row.isSwitch ? "   <- switch" : "")"
    }
    let legend = lanes.map { "  \($0.title): \($0.detail)" }
    return (["Order of tasks:", cells { "\($0)" }] + lines + [""] + legend).joined(separator: "\n")
  }
}

extension Agenda {
  /// How many lines have been written to the transcript, which places a step among them.
  package var lineCount: Int {
    let transcript = transcript
    return transcript.droppedCount + transcript.entries.count
  }
}
