import Foundation

// Each check fails the test, and returns false, if the value is one that no mock can act on.
extension FailureReporter {
  func accepts(_ date: Date, at site: CallSite?) -> Bool {
    if date.timeIntervalSince1970.isFinite { return true }
    fail("The date is not finite. Pass a real date.", at: site)
    return false
  }

  func accepts(_ duration: Duration, as role: String, at site: CallSite?) -> Bool {
    if duration < .zero {
      fail("The \(role) is negative: \(duration.readable). Pass zero or more.", at: site)
    } else if duration > .longestDelay {
      fail("The \(role) is too long: \(duration.readable). Pass at most 100 years.", at: site)
    } else {
      return true
    }
    return false
  }

  func accepts(_ range: ClosedRange<Duration>, as role: String, at site: CallSite?) -> Bool {
    accepts(range.lowerBound, as: role, at: site) && accepts(range.upperBound, as: role, at: site)
  }

  func accepts(probability: Double, at site: CallSite) -> Bool {
    if (0...1).contains(probability) { return true }
    fail("The probability is \(probability). Pass a number from 0 to 1.", at: site)
    return false
  }
}
