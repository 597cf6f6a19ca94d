/// Says when to remove the dead entries of a collection, so that adding to it costs constant time on average.
package struct SweepSchedule: Sendable {
  private var additionsLeft = 0

  package init() {}

  /// Call it before each addition, with the number of entries.
  package mutating func isDue(at count: Int) -> Bool {
    additionsLeft -= 1
    guard additionsLeft < 0 else { return false }
    additionsLeft = count / 2
    return true
  }
}
