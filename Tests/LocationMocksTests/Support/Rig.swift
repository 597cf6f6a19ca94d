import Foundation
import LocationMocks
import TestSupport
import Testing

/// A fetcher on a timeline, with a spy as its delegate.
struct Rig {
  let timeline = Timeline()
  let fetcher: MockLocationFetcher
  let spy: DelegateSpy

  init(_ authorization: LocationAuthorization = .authorizedWhenInUse, answer: PromptAnswer? = nil) {
    fetcher = MockLocationFetcher(authorization: authorization, timeline: timeline)
    fetcher.promptAnswer = answer
    spy = DelegateSpy(fetcher)
  }

  /// Advances the timeline, and returns the callbacks since the last call.
  @discardableResult
  func events(after seconds: Double = 0) -> [String] {
    timeline.advance(by: .seconds(seconds))
    return spy.take()
  }
}

let home = Location(latitude: 10, longitude: 20)
let work = Location(latitude: 11, longitude: 21)
let homeFix = "fix 10.0, 20.0"
let workFix = "fix 11.0, 21.0"

/// The point that lies so many metres north and east of `home`.
func point(north: Double = 0, east: Double = 0) -> Coordinate {
  home.coordinate.destination(distance: north, bearing: 0).destination(distance: east, bearing: 90)
}

/// Checks that `body`, which must fit on the line of the call, fails once, there, with `message`.
func expectFailure(
  _ message: String, sourceLocation: SourceLocation = #_sourceLocation, _ body: () throws -> Void
) rethrows {
  let caught = try failures(body)
  #expect(caught.map(\.message) == [message], sourceLocation: sourceLocation)
  #expect(caught.map(\.line) == [sourceLocation.line], sourceLocation: sourceLocation)
}

/// Returns the error that `body` throws, as text.
func complaint(_ body: () throws -> Route) -> String? {
  do {
    _ = try body()
    return nil
  } catch {
    return error is RouteError ? "\(error)" : "not a RouteError: \(error)"
  }
}

/// Reads a GPX document with these contents.
func route(_ contents: String, speed: Double = Route.walkingSpeed) throws -> Route {
  try Route(gpx: Data("<gpx>\(contents)</gpx>".utf8), speed: speed)
}

extension [Location] {
  /// The time of each location since the first, rounded to the millisecond.
  var offsets: [Double] {
    map { ($0.timestamp.timeIntervalSince(self[0].timestamp) * 1000).rounded() / 1000 }
  }
}
