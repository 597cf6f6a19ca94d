import CUnderstudySimulation
import Foundation

/// What a simulation has in place of the system's random numbers.
///
/// A static's initializer gets real ones, since it runs in only one of the runs that share a seed.
final class Randomness: Sendable {
  private let timeline: Timeline
  private let numbers = Locked<SeededGenerator?>(nil)
  /// Nil outside exploration, where tests count on their UUIDs to differ on every run.
  private let identifiers: Locked<SeededGenerator>?
  private let count = Locked(0)

  var uuidCount: Int { count.value }

  init(_ timeline: Timeline) {
    self.timeline = timeline
    identifiers = timeline.choices.map { choices in
      let reporter = timeline.reporter
      let place = "\(reporter.test.name ?? "") \(reporter.site.fileID) \(reporter.site.line)"
      return Locked(
        SeededGenerator(
          seed: place.utf8.reduce(choices.seed) { SeededGenerator(seed: $0 ^ UInt64($1)).first }))
    }
  }

  func fill(_ bytes: UnsafeMutableRawBufferPointer) -> Bool {
    guard !us_is_in_initializer() else { return false }
    var generator = numbers.value ?? timeline.makeGenerator(label: "random numbers")
    for index in bytes.indices { bytes[index] = UInt8(truncatingIfNeeded: generator.next()) }
    numbers.replace(with: generator)
    return true
  }

  func uuid() -> UUID? {
    guard let identifiers, !us_is_in_initializer() else { return nil }
    count.withLock { $0 += 1 }
    var bytes = unsafeBitCast(identifiers.withLock { ($0.next(), $0.next()) }, to: uuid_t.self)
    // Version 4, as the real ones are.
    (bytes.6, bytes.8) = (bytes.6 & 0x0F | 0x40, bytes.8 & 0x3F | 0x80)
    return UUID(uuid: bytes)
  }
}

extension SeededGenerator {
  fileprivate var first: UInt64 {
    var copy = self
    return copy.next()
  }
}
