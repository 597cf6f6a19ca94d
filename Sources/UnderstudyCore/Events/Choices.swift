/// The decisions of one explored run.
///
/// Each decision is a number, and zero is what the plain run does. A decision is known by its label
/// and by how often that label came before, never by its place in the run. So neither the order of
/// threads nor the removal of another decision changes it.
package final class Choices: Sendable {
  struct Key: Hashable, Sendable {
    let label: String
    let occurrence: Int

    var isSwitch: Bool { label == Choices.switchLabel }
  }

  /// A decision that differs from the plain run.
  struct Departure: Sendable {
    let key: Key
    let amount: UInt64
    let description: String
    /// For a switch of tasks, how many choices of order came before it.
    var position = 0
  }

  typealias Switch = (key: Key, amount: UInt64)

  static let switchLabel = "switch"

  package let seed: UInt64
  /// When shrinking, the only departures to make. Otherwise the seed decides.
  private let script: [Key: UInt64]?
  private let state = Locked((counts: [String: Int](), departures: [Departure]()))
  private let orderChoices = Locked<[(step: Int, others: [UInt64])]>([])
  private let stallLimit = Locked<Duration?>(nil)

  /// For how long a simulation may hold ready work back, if the test has allowed that.
  package var longestStall: Duration? {
    get { stallLimit.value }
    set { stallLimit.replace(with: newValue) }
  }

  package convenience init(seed: UInt64) { self.init(seed: seed, script: nil) }

  init(seed: UInt64, script: [Key: UInt64]?) {
    self.seed = seed
    self.script = seed == 0 ? [:] : script
  }

  /// Sorted by key, because threads may have raced to make them.
  var departures: [Departure] {
    state.value.departures.sorted {
      ($0.key.label, $0.position, $0.key.occurrence)
        < ($1.key.label, $1.position, $1.key.occurrence)
    }
  }

  /// Each switch of tasks that the run could have made, in order.
  var possibleSwitches: [Switch] {
    orderChoices.value.flatMap { step, others in
      others.map { (Key(label: Self.switchLabel, occurrence: step), $0) }
    }
  }

  /// Which of the ready tasks runs next. The first is the one that the plain run takes.
  ///
  /// `step` and `tasks` must be numbers that stay the same when other switches are removed.
  package func next(
    among tasks: [UInt64], at step: Int, draw: () -> Int, describe: (Int) -> String
  ) -> Int {
    let key = Key(label: Self.switchLabel, occurrence: step)
    let position = orderChoices.withLock { choices in
      if choices.count < 100_000 { choices.append((step, Array(tasks.dropFirst()))) }
      return choices.count
    }
    let index = script.map { $0[key].flatMap(tasks.firstIndex) ?? 0 } ?? draw()
    guard index > 0 else { return 0 }
    let departure = Departure(
      key: key, amount: tasks[index], description: "switch: \(describe(index))", position: position)
    state.withLock { $0.departures.append(departure) }
    return index
  }

  func pick(_ range: ClosedRange<Duration>, for label: String) -> Duration {
    let lower = min(max(range.lowerBound, .zero), .longestDelay)
    let width = (min(max(range.upperBound, lower), .longestDelay) - lower).nanoseconds
    // Whole milliseconds read well, and let two delays tie.
    let unit: Int64 = width >= 10_000_000 ? 1_000_000 : width >= 10_000 ? 1_000 : 1
    let steps = UInt64((width + unit - 1) / unit)
    func value(_ step: UInt64) -> Duration {
      step == steps ? range.upperBound : range.lowerBound + .nanoseconds(Int64(step) * unit)
    }
    return value(
      decide(label, through: steps) { generator in
        // Bugs gather at the ends of a range.
        switch generator.next(through: 7) {
        case 0: 0
        case 1: steps
        default: generator.next(through: steps)
        }
      } describe: {
        "\(value($0).readable) instead of \(range.lowerBound.readable)"
      })
  }

  /// The index of the fault that strikes, if one does. It counts as a single departure.
  package func fault(among names: [String], probability: Double, for label: String) -> Int? {
    let count = UInt64(names.count)
    let number = decide(label, through: count) { generator in
      generator.nextFraction() < probability ? 1 + generator.next(through: count - 1) : 0
    } describe: {
      names[Int($0) - 1]
    }
    return number == 0 ? nil : Int(number) - 1
  }

  /// Which of the events that are due together fires first.
  func first(among labels: [String]) -> Int {
    let label = "tie with \"\(labels[0])\""
    return Int(
      uniform(label, through: UInt64(labels.count - 1)) { "\"\(labels[Int($0)])\" went first" })
  }

  func uniform(_ label: String, through maximum: UInt64, describe: (UInt64) -> String) -> UInt64 {
    decide(label, through: maximum, draw: { $0.next(through: maximum) }, describe: describe)
  }

  private func decide(
    _ label: String, through maximum: UInt64, draw: (inout SeededGenerator) -> UInt64,
    describe: (UInt64) -> String
  ) -> UInt64 {
    guard maximum > 0 else { return 0 }
    let occurrence = state.withLock { state in
      state.counts[label, default: 0] += 1
      return state.counts[label, default: 0]
    }
    let key = Key(label: label, occurrence: occurrence)
    var generator = generator(for: key)
    let amount = min(script.map { $0[key] ?? 0 } ?? draw(&generator), maximum)
    guard amount > 0 else { return 0 }
    let name = occurrence == 1 ? label : "\(label) (#\(occurrence))"
    let departure = Departure(key: key, amount: amount, description: "\(name): \(describe(amount))")
    state.withLock { $0.departures.append(departure) }
    return amount
  }

  private func generator(for key: Key) -> SeededGenerator {
    // FNV-1a, because Swift's own hashing differs in every process.
    let hash = key.label.utf8.reduce(0xCBF2_9CE4_8422_2325) { ($0 ^ UInt64($1)) &* 0x100_0000_01B3 }
    return [hash, UInt64(key.occurrence)].reduce(SeededGenerator(seed: seed)) { generator, part in
      var generator = generator
      return SeededGenerator(seed: generator.next() ^ part)
    }
  }
}
