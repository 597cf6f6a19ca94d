/// Lets a seed choose which ready job runs next. The seed also chooses the way of choosing.
final class OrderPicker {
  private enum Strategy {
    /// Any ready job, evenly: finds shallow races at once.
    case even
    /// Mostly the plain order: keeps a long run intact up to the place of a race.
    case rare
    /// The job of the strand with the highest priority, which drops to the lowest at a few steps.
    /// That lets one task run far ahead of another (PCT: Burckhardt and others, ASPLOS 2010).
    case priorities(dropsAt: [Int])
  }

  private let choices: Choices
  private let strategy: Strategy
  private var generator: SeededGenerator
  private var count = 0

  init(_ choices: Choices) {
    self.choices = choices
    var generator = SeededGenerator(seed: choices.seed)
    switch generator.next(through: 4) {
    case 0, 1: strategy = .even
    case 2: strategy = .rare
    default:
      // A seed must replay by itself, so the length of the run is guessed, not remembered.
      let length = UInt64(8 << generator.next(through: 5))
      strategy = .priorities(
        dropsAt: (0..<generator.next(through: 2)).map { _ in Int(generator.next(through: length)) })
    }
    self.generator = generator
  }

  /// `jobs` begins with the one that the plain run takes. `now` counts the jobs that have run.
  func pick(from jobs: [Job], now: Int) -> Job {
    let plain = jobs[0]
    let step = plain.strand.id &+ UInt64(plain.strand.steps) << 16 &+ UInt64(now - plain.readySince)
    let index = choices.next(among: jobs.map { $0.strand.id }, at: Int(truncatingIfNeeded: step)) {
      draw(from: jobs)
    } describe: {
      "\(jobs[$0].strand.title) ran before \(plain.strand.title)"
    }
    return jobs[index]
  }

  private func draw(from jobs: [Job]) -> Int {
    defer { count += 1 }
    let any = Int(generator.next(through: UInt64(jobs.count - 1)))
    switch strategy {
    case .even: return any
    case .rare: return generator.next(through: 5) == 0 ? any : 0
    case .priorities(let drops):
      let priorities = jobs.map { job in
        let priority = job.strand.priority ?? generator.nextFraction()
        job.strand.priority = priority
        return priority
      }
      let highest = priorities.indices.max { priorities[$0] < priorities[$1] } ?? 0
      if drops.contains(count) { jobs[highest].strand.priority = -Double(count + 1) }
      return highest
    }
  }
}
