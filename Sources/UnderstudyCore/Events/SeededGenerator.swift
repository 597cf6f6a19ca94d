/// A random number generator that gives the same sequence for a seed on every platform.
///
/// It is SplitMix64, which is fast and not fit for cryptography.
public struct SeededGenerator: RandomNumberGenerator, Sendable {
  private var state: UInt64

  /// Makes a generator whose sequence depends on `seed` alone.
  public init(seed: UInt64) { state = seed }

  /// The next 64 bits.
  public mutating func next() -> UInt64 {
    state &+= 0x9E37_79B9_7F4A_7C15
    var bits = state
    bits = (bits ^ (bits >> 30)) &* 0xBF58_476D_1CE4_E5B9
    bits = (bits ^ (bits >> 27)) &* 0x94D0_49BB_1331_11EB
    return bits ^ (bits >> 31)
  }

  /// A number from zero through `maximum`. The standard library's way may change between releases.
  package mutating func next(through maximum: UInt64) -> UInt64 {
    maximum == .max ? next() : next().multipliedFullWidth(by: maximum + 1).high
  }

  /// A number from zero up to, but not including, one.
  package mutating func nextFraction() -> Double {
    Double(next() >> 11) / Double(1 << 53 as UInt64)
  }
}
