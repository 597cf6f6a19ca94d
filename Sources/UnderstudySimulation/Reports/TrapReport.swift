import Foundation

/// What a simulation says before a trap ends the process.
enum TrapReport {
  static func write(ofRemadeStatic record: OpaquePointer) {
    printNote(
      """
      \(Symbolizer.title(ofStatic: record)) trapped while its initializer ran again. A static that starts work, or takes \
      the default center, the defaults or the shared session, is initialized again for each simulation.
      Move what must happen only once, such as bootstrapping a logger, into a static of its own.
      """)
  }

  static func write(of world: World) {
    guard let choices = world.timeline.choices else { return }
    let (reporter, seed) = (world.timeline.reporter, choices.seed)
    // The seed goes first, since the rest may fail in a process that has trapped.
    printNote(
      """
      \(reporter.test.name ?? "a test") trapped in the exploration at \(reporter.site), with seed \(seed).
      To replay it, run that test with UNDERSTUDY_SEED=\(seed).
      """)
    let steps = world.scheduler.order.steps.flatMap {
      TaskColumns(log: $0, outsideWork: []).chart.text
    }
    printNote(
      "its steps so far:\n"
        + Wording.paragraphs(
          steps ?? "The test alone had run.", world.timeline.transcript.ending(40)))
  }
}
