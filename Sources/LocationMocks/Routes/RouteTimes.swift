/// Gives every point a time, so that times never go backwards.
enum RouteTimes {
  /// Replaces the times, in seconds since 1970, that are NaN, placeholders or out of order.
  ///
  /// Between two trusted times, points are spaced by distance. Before the first and after the
  /// last, they move at `speed`.
  static func fillIn(_ times: inout [Double], legs: [Double], speed: Double) {
    dropPlaceholders(from: &times, legs: legs)
    var inOrder = 1
    while inOrder < times.count, times[inOrder - 1] <= times[inOrder] { inOrder += 1 }
    if inOrder == times.count, !times[0].isNaN { return }
    var trusted = trustedIndices(of: times)
    if trusted.isEmpty { (trusted, times[0]) = ([0], 0) }
    for index in (0..<trusted[0]).reversed() {
      times[index] = times[index + 1] - legs[index + 1] / speed
    }
    for (start, end) in zip(trusted, trusted.dropFirst()) where end - start > 1 {
      let length = legs[(start + 1)...end].reduce(0, +)
      var covered = 0.0
      for index in (start + 1)..<end {
        covered += legs[index]
        let share = length > 0 ? covered / length : Double(index - start) / Double(end - start)
        times[index] = min(times[start] + share * (times[end] - times[start]), times[end])
      }
    }
    for index in (trusted[trusted.count - 1] + 1)..<times.count {
      times[index] = times[index - 1] + legs[index] / speed
    }
  }

  /// Whether times tell when the points were edited: they go backwards, or no airliner keeps up.
  static func areOfEditing(_ times: [Double], legs: [Double]) -> Bool {
    var known = times
    dropPlaceholders(from: &known, legs: legs)
    var (last, distance) = (-Double.infinity, 0.0)
    for (time, leg) in zip(known, legs) {
      distance += leg
      guard !time.isNaN else { continue }
      // Times are often cut to whole seconds.
      if time < last || distance > 300 * max(time - last, 1) { return true }
      (last, distance) = (time, 0)
    }
    return false
  }

  /// Drops what programs write for "no time": an end of their calendar, or one time throughout.
  private static func dropPlaceholders(from times: inout [Double], legs: [Double]) {
    let (day, year1900, year9999) = (86_400.0, -2_208_988_800.0, 253_370_764_800.0)
    // 1901-12-13, where 32 bits of seconds begin.
    let earliest32 = Double(Int32.min)
    // A made-up track may well start in 1970, so that is a placeholder only beside later years.
    let hasLaterYears = times.contains { $0 > 365 * day && $0 < year9999 }
    let first = times.first { !$0.isNaN }
    let isOneTime =
      times.allSatisfy { $0 == first || $0.isNaN } && times.count { !$0.isNaN } > 1
      && legs.contains { $0 > 0 }
    var index = 0
    while index < times.count {
      let time = times[index]
      let isAtAnEnd = time < year1900 + day || time >= year9999 || abs(time - earliest32) < day
      if isOneTime || isAtAnEnd || (hasLaterYears && abs(time) < day) { times[index] = .nan }
      index += 1
    }
  }

  /// Returns the longest run of times, with gaps, that never goes backwards.
  ///
  /// So one wild time costs that point its time, and not all those that follow it.
  private static func trustedIndices(of times: [Double]) -> [Int] {
    // `ends[n]` is the point with the earliest time at which a run of n + 1 points can end.
    var ends: [Int] = []
    ends.reserveCapacity(times.count)
    var previous = [Int](repeating: -1, count: times.count)
    for (index, time) in times.enumerated() where !time.isNaN {
      var (low, high) = (0, ends.count)
      if let last = ends.last, times[last] <= time { low = high }
      while low < high {
        let middle = (low + high) / 2
        if times[ends[middle]] <= time { low = middle + 1 } else { high = middle }
      }
      if low > 0 { previous[index] = ends[low - 1] }
      if low == ends.count { ends.append(index) } else { ends[low] = index }
    }
    for place in ends.indices.dropLast().reversed() { ends[place] = previous[ends[place + 1]] }
    return ends
  }
}
