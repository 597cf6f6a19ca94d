/// Draws a failed run: a lane for each task, and a row for each step or event, with time downwards.
///
/// The facts are those of the report. Under the headline stand the departures and what each lane is.
struct Picture {
  private enum Row {
    case step(Chart.Row)
    case event(Transcript.Entry)

    var step: Chart.Row? { if case .step(let step) = self { step } else { nil } }

    var time: Duration {
      switch self {
      case .step(let step): step.time
      case .event(let event): event.time
      }
    }
  }

  private static let rowLimit = 90
  private static let (margin, rowHeight, laneWidth) = (20, 22, 28)
  /// These stay apart for readers who are colour-blind (Okabe and Ito's palette, darkened for text).
  private static let laneColors = [
    "#0072b2", "#00805d", "#a64d7f", "#a86f00", "#3a8fbf", "#555555",
  ]
  private static let (ink, faint, alarm) = ("#1f2328", "#656d76", "#c4321a")

  private let finding: Finding
  private let test: String
  private let rows: [Row]
  private let shown: [Int]
  private let lanes: [Chart.Lane]

  init(of finding: Finding, chart: Chart, in test: String) {
    let transcript = finding.trial.transcript
    var (rows, events) = ([Row](), transcript.entries[...])
    for step in chart.rows {
      let earlier = events.prefix(
        max(step.eventCount - transcript.droppedCount - events.startIndex, 0))
      rows += earlier.map(Row.event) + [.step(step)]
      events = events.dropFirst(earlier.count)
    }
    rows += events.map(Row.event)
    let switches = rows.indices.filter { rows[$0].step?.isSwitch == true }
    shown = Chart.shownIndices(of: rows.count, marks: switches, limit: Self.rowLimit)
    lanes = chart.lanes(for: shown.compactMap { rows[$0].step })
    (self.finding, self.test, self.rows) = (finding, test, rows)
  }

  var svg: String {
    var canvas = Canvas()
    let top = drawHeading(on: &canvas)
    let bottom = drawRows(on: &canvas, from: top)
    return canvas.document(title: headline, height: bottom + Self.margin, margin: Self.margin)
  }

  private var headline: String { String(finding.failure.message.prefix { !$0.isNewline }) }

  // MARK: Layout

  private var firstLaneX: Int {
    let longestTime = shown.map { rows[$0].time.readable.count }.max() ?? 0
    return Self.margin + Canvas.width(ofCharacters: max(longestTime, 4)) + Self.laneWidth
  }

  private func x(ofLane number: Int) -> Int {
    firstLaneX + Self.laneWidth * (lanes.firstIndex { $0.number == number } ?? 0)
  }

  private func color(ofLane number: Int) -> String {
    Self.laneColors[(lanes.firstIndex { $0.number == number } ?? 0) % Self.laneColors.count]
  }

  private var textX: Int { firstLaneX + Self.laneWidth * lanes.count }

  // MARK: Drawing

  /// Returns where it ends.
  private func drawHeading(on canvas: inout Canvas) -> Int {
    var y = Self.margin + 6
    func write(_ text: String, _ color: String, isBold: Bool = false) {
      canvas.text(text, x: Self.margin, y: y, color: color, isBold: isBold)
      y += 18
    }
    write(headline, Self.ink, isBold: true)
    write("\(test). \(finding.found)", Self.faint)
    if finding.difference != nil { write("It is not repeatable, and was not shrunk.", Self.faint) }
    y += 8
    let departures = Wording.list(finding.departureLines, limit: 8)
    for line in departures.split(separator: "\n") { write(String(line.dropFirst(2)), Self.alarm) }
    y += 8
    for lane in lanes { write("\(lane.title): \(lane.detail)", color(ofLane: lane.number)) }
    return y + 12
  }

  /// Returns where it ends.
  private func drawRows(on canvas: inout Canvas, from top: Int) -> Int {
    canvas.text("time", x: Self.margin, y: top, color: Self.faint)
    var (y, time, next) = (top, Duration?.none, 0)
    var lastY: [Int: Int] = [:]
    for index in shown {
      y += Self.rowHeight
      if index > next {
        canvas.text(
          "… \(Wording.count(index - next, "more row"))", x: textX, y: y, color: Self.faint)
        y += Self.rowHeight
      }
      next = index + 1
      if time != rows[index].time {
        time = rows[index].time
        canvas.rule(y: y - Self.rowHeight / 2, color: "#d0d7de")
        canvas.text(rows[index].time.readable, x: Self.margin, y: y, color: Self.ink)
      }
      switch rows[index] {
      case .event(let event): draw(event, on: &canvas, y: y)
      case .step(let step):
        draw(step, on: &canvas, y: y, after: lastY.updateValue(y, forKey: step.lane))
      }
    }
    for lane in lanes {
      let (x, color) = (x(ofLane: lane.number), color(ofLane: lane.number))
      canvas.text("\(lane.number)", x: x, y: top, color: color, isBold: true, isCentered: true)
      canvas.line(from: (x, top + 11), to: (x, y + 11), color: "#d0d7de", width: 1)
    }
    y += Self.rowHeight + 6
    let place = finding.trial.failures.first.map { $0.line > 0 ? " at \($0.location)" : "" } ?? ""
    canvas.text("The test failed\(place).", x: textX, y: y, color: Self.alarm, isBold: true)
    return y
  }

  private func draw(_ event: Transcript.Entry, on canvas: inout Canvas, y: Int) {
    canvas.band(y: y, height: Self.rowHeight - 2, color: "#eef2f6")
    canvas.text(event.kind, x: textX, y: y, color: Self.faint, isBold: true)
    let x = textX + Canvas.width(ofCharacters: event.kind.count + 2)
    canvas.text(event.text, x: x, y: y, color: Self.ink)
  }

  /// A thick line from its last step shows that the task was in the middle of its work meanwhile.
  private func draw(_ step: Chart.Row, on canvas: inout Canvas, y: Int, after lastY: Int?) {
    let (x, color) = (x(ofLane: step.lane), color(ofLane: step.lane))
    if let lastY { canvas.line(from: (x, lastY), to: (x, y), color: color, width: 3) }
    canvas.text(step.text, x: textX, y: y, color: color, isBold: step.isSwitch)
    if let overtaken = step.overtaken {
      let otherX = self.x(ofLane: overtaken)
      canvas.band(y: y, height: Self.rowHeight - 2, color: "#ffe3dc")
      canvas.line(from: (otherX, y), to: (x, y), color: Self.alarm, width: 2)
      canvas.dot(x: otherX, y: y, color: Self.alarm, isFilled: false)
      let other = lanes.first { $0.number == overtaken }?.title ?? ""
      let end = textX + Canvas.width(of: step.text + "  ")
      canvas.text("← switch: before \(other)", x: end, y: y, color: Self.alarm, isBold: true)
    }
    canvas.dot(x: x, y: y, color: color, isFilled: true)
  }
}
