import CUnderstudySimulation

/// Says who waits for what, and who holds that, with the lines.
enum WaitingWork {
  static func list(in world: World) -> String {
    let waiters = world.scheduler.record.waiters.filter { $0.job.strand.number > 0 }
    let tasks = world.tasks.unfinished.filter { task in !waiters.contains { $0.job.strand === task }
    }
    let strands = waiters.map(\.job.strand) + tasks
    func title(_ number: Int) -> String {
      strands.first { $0.number == number }?.title ?? "work that has ended"
    }

    var entries = world.scheduler.locked {
      waiters.map { waiter in
        Entry(
          number: waiter.job.strand.number,
          text: "\(waiter.job.strand.title) waits for \(waiter.obstacle.noun)",
          queuedBehind: waiter.job.path.first {
            $0.holders.first === waiter.job && $0.queue != nil && $0.waitingCount > 0
          }.map { ($0.waitingCount, $0.queue?.label ?? "") },
          places: waiter.callers,
          holders: holders(of: waiter, in: world).map { (title($0.strand), $0.callers) })
      }
        + tasks.map { task in
          Entry(
            number: task.number, text: task.title + (task.name.map { " \"\($0)\"" } ?? ""),
            isSuspended: true,
            places: (task.places.suffix(64).reversed() + [task.function]))
        }
    }
    entries.sort { $0.number < $1.number }
    // One look-up for all, since each starts a process.
    _ = CodeAddress.describe(
      Set(entries.prefix(10).flatMap { $0.places + $0.holders.flatMap(\.places) }))
    let lines = entries.prefix(10).map(\.line) + entries.dropFirst(10).map(\.text)
    return "Waiting:\n" + Wording.list(lines, numbered: false)
  }

  private struct Entry {
    let number: Int
    let text: String
    var queuedBehind: (count: Int, queue: String)?
    var isSuspended = false
    let places: [CodeAddress]
    var holders: [(title: String, places: [CodeAddress])] = []

    var line: String {
      let place = CodeAddress.firstOfUsers(in: places).map {
        (isSuspended ? ", last seen in " : " in ") + $0.text
      }
      let held = holders.prefix(3).map { holder in
        "\n    \(holder.title) "
          + (CodeAddress.firstOfUsers(in: holder.places).map { "took it in \($0.text)" } ?? "has it")
      }
      let behind = queuedBehind.map {
        "\n    it holds up \(Wording.count($0.count, "job")) on the queue \"\($0.queue)\""
      }
      return text + (place ?? "") + held.joined() + (behind ?? "")
    }
  }

  private static func holders(of waiter: Waiter, in world: World) -> [(
    strand: Int, callers: [CodeAddress]
  )] {
    switch waiter.obstacle {
    case .system(.semaphore):
      return world.waits.takings(of: waiter.key).map { ($0.strand, $0.callers) }
    case .system(.lock):
      var callers = [UnsafeMutableRawPointer?](repeating: nil, count: 4)
      let strand = us_holder_of(waiter.key, &callers)
      return strand < 0
        ? [] : [(strand, callers.filter { $0 != nil }.map(CodeAddress.init(returningTo:)))]
    case .queue(let job) where job.nextLane != nil:
      return job.nextLane?.holders.map { ($0.strand.number, $0.callers) } ?? []
    default: return waiter.holders.map { ($0, []) }
    }
  }
}
