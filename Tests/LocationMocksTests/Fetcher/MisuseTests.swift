import LocationMocks
import Testing

struct MisuseTests {
  private var fetcher: MockLocationFetcher { MockLocationFetcher() }

  @Test func aLocationThatIsNotOnEarth() {
    let swapped = Location(latitude: -121.9, longitude: 37.3)
    let text =
      "The latitude -121.9 is not between -90 and 90. "
      + "Check that latitude and longitude are not swapped."
    expectFailure(text) { fetcher.move(to: swapped) }
    expectFailure(text) { fetcher.cache(swapped, age: .zero) }
    let nowhere = Coordinate(latitude: .nan, longitude: 0)
    expectFailure("The latitude nan is not between -90 and 90.") { fetcher.move(to: nowhere) }
  }

  @Test func aNegativeOrHugeDuration() {
    func negative(_ role: String) -> String { "The \(role) is negative: -1 s. Pass zero or more." }
    expectFailure(negative("delay")) { fetcher.delayFirstFix(by: .seconds(-1)) }
    expectFailure(negative("timeout")) { fetcher.timeOutRequests(after: .seconds(-1)) }
    expectFailure(negative("age")) { fetcher.cache(home, age: .seconds(-1)) }
    let huge = "The delay is too long: 9.22e+18 s. Pass at most 100 years."
    expectFailure(huge) { fetcher.delayFirstFix(by: .zero ... .seconds(Int64.max)) }
  }

  @Test func aNumberOutOfRange() {
    let noise = "The noise must be from 0 to 1,000,000 m, not -1.0."
    expectFailure(noise) { fetcher.addNoise(upTo: -1) }
    let probability = "The probability is nan. Pass a number from 0 to 1."
    expectFailure(probability) { fetcher.mayLoseSignal(probability: .nan) }
    let heading = "The heading inf is not a direction. Pass a number of degrees."
    expectFailure(heading) { fetcher.turn(to: .infinity) }
  }

  @Test func anErrorThatNothingReceives() {
    let text = """
      Nothing can fail with LocationError.network: no updates are running, and no request is waiting.

      Let the app start first. To fail its next request, throw from fetcher.handleRequestLocation.
      """
    expectFailure(text) { fetcher.fail(.network) }
  }
}
