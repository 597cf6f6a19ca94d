import Foundation
import Testing

@testable import TimerMocks

/// The real date is passed in, so that a busy machine cannot change the outcome.
struct FireDateTests {
  private let real = Date(timeIntervalSinceReferenceDate: 820_000_000.000_37)

  private func delay(
    _ date: Date, every interval: TimeInterval? = nil, virtual: Date? = nil, age: TimeInterval = 0
  ) -> Duration? {
    FireDate.delay(
      of: bareTimer(at: date, every: interval), on: virtual.map { ($0, true) }, realNow: real,
      age: age)
  }

  @Test(arguments: [(10.0, 0.099), (10, 0), (5, 0.049), (0.25, 0.049), (0.03, 0.009), (61.3, 0.05)])
  func timeLostSinceTheDateWasMadeIsGivenBack(asked: Double, lost: Double) {
    #expect(delay(real + asked - lost) == .milliseconds(Int((asked * 1000).rounded())))
  }

  @Test func aRepeatingTimerIsDueAfterItsExactInterval() {
    #expect(delay(real + 0.120, every: 0.123) == .milliseconds(123))
    #expect(delay(real + 0.999, every: 60) == .seconds(1))
  }

  @Test func aDateThatWasSetLongAgoIsRoundedFurther() {
    #expect(delay(real + 19.3, age: 0.8) == .seconds(20))
    #expect(delay(real + 2.3, age: 0.3) == .milliseconds(2500))
    #expect(delay(real + 2.299, age: 0.06) == .milliseconds(2300))
  }

  @Test func pastDatesAreDueNowAndTheDistantFutureNever() {
    #expect(delay(.distantPast) == .zero)
    #expect(delay(real - 0.001, every: 0.05) == .zero)
    #expect(delay(.distantFuture) == nil)
  }

  @Test(arguments: [-1e8, -1e5, -30.0004, 30.0004, 1e5, 1e8])
  func eitherClockIsRecognised(offset: TimeInterval) {
    let virtual = real + offset + 0.000_2
    #expect(delay(virtual + 20.001, virtual: virtual) == .milliseconds(20_001))
    #expect(delay(real + 19.999_9, virtual: virtual) == .seconds(20))
    #expect(delay(virtual - 100, virtual: virtual) == .zero)
  }

  @Test func aWholeSecondNearTheRealDateIsRealIfTheAppNeverReadAFarTimeline() {
    let second = Date(timeIntervalSinceReferenceDate: 820_000_020)
    let clock = (now: second - 1e8, wasShown: false)
    #expect(FireDate.delay(of: bareTimer(at: second), on: clock, realNow: real) == .seconds(20))
  }

  @Test func aFarClockIsRecognisedWhateverTheFraction() {
    let virtual = real - 1e8
    #expect(delay(virtual + 1 / 3, virtual: virtual) == .microseconds(333_333))
    #expect(delay(real + 19.999, virtual: virtual) == .seconds(20))
  }
}
