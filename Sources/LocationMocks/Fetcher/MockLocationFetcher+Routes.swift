extension MockLocationFetcher {
  private static let fixLimit = 10_000_000

  /// Puts the device at the start of a route, and moves it along as the timeline advances.
  ///
  /// Fixes carry the timeline's time. A region that the route crosses between two points is
  /// reported with the later one. Without a timeline, the whole route plays inside this call.
  /// Another route, `move(to:)` or `stopMoving()` ends it.
  ///
  /// With `interval`, fixes come that often and at the end of each segment, interpolated along the
  /// way. Otherwise they come at the route's own points, and until the next one the device stays
  /// at the last: a request between two points gets the earlier.
  public func follow(
    _ route: Route, every interval: Duration? = nil,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    let (context, site) = (device.context, CallSite(fileID, filePath, line))
    guard context.accepts(route.duration, as: "route's duration", at: site) else { return }
    if let interval {
      guard context.accepts(interval, as: "interval", at: site) else { return }
      guard interval > .zero, route.duration / interval <= Double(Self.fixLimit) else {
        return context.fail(
          "A fix every \(interval.readable) for \(route.duration.readable) makes more than "
            + "10 million fixes. Pass a longer interval.", at: site)
      }
    }
    device.follow(RouteCursor(route, interval: interval), at: site)
  }

  /// Ends the route, and leaves the device standing at the last point that it reached.
  public func stopMoving(
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    device.change(by: .setUp, at: CallSite(fileID, filePath, line)) { $0.endRoute() }
  }
}
