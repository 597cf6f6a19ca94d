/// What an exploration did. Its failure, if it found one, has already been reported to the test.
public struct Exploration: Sendable {
  /// Which seeds an exploration tries.
  public struct Seeds: Sendable, Equatable {
    /// Nil when every exploration should make up its own.
    let base: UInt64?

    /// The same seeds every time, which keeps CI stable.
    public static let fixed: Seeds = .fixed(base: 0)

    /// New seeds every time. A failure names the one that replays it.
    public static let fresh: Seeds = Seeds(base: nil)

    /// Seeds that depend on `base` alone. Each base gives another set.
    public static func fixed(base: UInt64) -> Seeds { Seeds(base: base) }
  }

  /// A run that failed.
  public struct Failure: Sendable {
    /// The seed that replays it. Zero is the plain run.
    public let seed: UInt64

    /// The first failure of the run, as the test worded it.
    public let message: String

    /// The departures from the plain run that are left after shrinking.
    public let departures: [String]

    /// What happened in the run with just those departures.
    public let transcript: Transcript

    /// False if runs with this seed differed from each other. Such a failure is not shrunk.
    public let isRepeatable: Bool

    /// The path of its picture, if one could be written.
    package var picture: String?
  }

  /// How many seeds were tried, up to and including one that failed.
  public let runs: Int

  /// The failure at which exploration stopped, if any.
  public let failure: Failure?
}
