/// Admits so many lookups in any stretch of time of a given length.
struct RateLimit {
  private let count: Int
  private let window: Duration
  private var admitted: ArraySlice<Duration> = []

  init(count: Int, window: Duration) {
    self.count = count
    self.window = window
  }

  mutating func admits(at time: Duration) -> Bool {
    admitted = admitted.drop { time - $0 >= window }
    guard admitted.count < count else { return false }
    admitted.append(time)
    return true
  }
}
