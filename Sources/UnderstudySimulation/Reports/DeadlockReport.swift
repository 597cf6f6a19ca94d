import CUnderstudySimulation

/// Says who waits for what, and who holds that, with the lines. Only the thread with the turn uses it.
enum DeadlockReport {
  /// How many waits, and how many holders of each, are looked up and listed.
  private static let limits = (waits: 10, holders: 3)

  static func message(for cause: Scheduler.Failure, in world: World) -> String {
    let now = world.timeline.elapsed.readable
    switch cause {
    case .timeline(let outcome): return world.timeline.failure(of: outcome) ?? ""
    case .lockCycle:
      return Wording.paragraphs(
        "The simulation is deadlocked at \(now): its locks or queues wait for each other.",
        list(in: world),
        "Take them in one order everywhere, and never one that the caller already holds.")
    case .mainThreadBlocked:
      return Wording.paragraphs(
        "The simulation needs the main thread at \(now), but a test that is not simulated has blocked it, "
          + "on a queue or a lock that one of these holds.", list(in: world),
        "Simulate both tests, or give each a queue or a lock of its own.")
    case .outOfThreads:
      return
        "The simulation has more jobs that block than the system has threads.\n\nStart fewer at a time."
    }
  }

  static func mainThreadLeftBlocked(in world: World) -> String {
    Wording.paragraphs(
      "The test has returned, but has left the main thread blocked for good.", list(in: world),
      "Let that work finish before the test returns. No later test could use the main thread.")
  }

  static func list(in world: World) -> String {
    let blocked = world.scheduler.blockedJobs.sorted
    let tasks = world.tasks.unfinished.filter { !$0.isBlocked }
    let strands = blocked.map(\.job.strand) + tasks.map(\.line)
    func title(_ number: Int) -> String {
      strands.first { $0.number == number }.map(Self.title) ?? "work that has ended"
    }
    let waits = blocked.map { blocked in
      Entry(
        number: blocked.job.strand.number,
        text: "\(Self.title(of: blocked.job.strand)) waits for \(blocked.obstacle.noun)",
        heldUp: blocked.job.lane.flatMap { lane in
          guard let queue = lane.queue, lane.waiting.count > 0, lane.holders.first === blocked.job
          else { return nil }
          return (lane.waiting.count, queue.label)
        },
        places: blocked.callers.addresses,
        holders: holders(of: blocked, in: world).map {
          (title($0.strand), $0.callers?.addresses ?? [])
        })
    }
    let suspended = tasks.map { task in
      Entry(
        number: task.number, text: task.line.title + (task.line.name.map { " \"\($0)\"" } ?? ""),
        isSuspended: true, places: task.line.trail?.lastSeen ?? [])
    }
    let entries = (waits + suspended).sorted { $0.number < $1.number }
    let shown = entries.prefix(limits.waits)
    // One look-up serves all, since each starts a process.
    _ = CodeAddress.describe(Set(shown.flatMap { $0.places + $0.holders.flatMap(\.places) }))
    let lines = shown.map(\.line) + entries.dropFirst(limits.waits).map(\.text)
    return "Waiting:\n" + Wording.list(lines, numbered: false, limit: limits.waits)
  }

  private static func title(of strand: Strand) -> String {
    strand.number == 0 ? strand.noun : strand.title
  }

  private struct Entry {
    let number: Int
    let text: String
    var heldUp: (count: Int, queue: String)?
    var isSuspended = false
    let places: [CodeAddress]
    var holders: [(title: String, places: [CodeAddress])] = []

    var line: String {
      let place = CodeAddress.firstOfUsers(in: places).map {
        (isSuspended ? ", last seen in " : " in ") + $0.text
      }
      let held = holders.prefix(limits.holders).map { holder in
        "\n    \(holder.title) "
          + (CodeAddress.firstOfUsers(in: holder.places).map { "took it in \($0.text)" } ?? "has it")
      }
      let behind = heldUp.map {
        "\n    it holds up \(Wording.count($0.count, "job")) on the queue \"\($0.queue)\""
      }
      return text + (place ?? "") + held.joined() + (behind ?? "")
    }
  }

  private static func holders(of blocked: BlockedJob, in world: World) -> [(
    strand: Int, callers: CallStack?
  )] {
    switch blocked.obstacle {
    case .system(.permit):
      return world.holdings.permits(of: blocked.key).map { ($0.strand, $0.callers) }
    case .system(.lock):
      var callers = us_call_stack()
      let strand = us_holder_of(blocked.key, &callers)
      return strand < 0 ? [] : [(strand, CallStack(callers))]
    case .queue(let job) where job.awaitedLane != nil:
      return job.awaitedLane?.holders.map { ($0.strand.number, $0.callers) } ?? []
    default: return blocked.holders.map { ($0, nil) }
    }
  }
}
