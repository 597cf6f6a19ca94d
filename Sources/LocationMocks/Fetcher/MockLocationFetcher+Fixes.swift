import Foundation

extension MockLocationFetcher {
  /// Answers each request for one fix, in place of the device's position.
  ///
  /// An error that it throws goes to the app. It is not called without authorization or signal.
  /// Continuous updates and regions do not use it: they need `move(to:)`.
  public var handleRequestLocation: (@Sendable () throws -> Location)? {
    get { device.read { $0.receiver.handler } }
    set {
      // The old closure must be released outside the lock.
      withExtendedLifetime(handleRequestLocation) {
        device.change(by: .setUp) { $0.receiver.handler = newValue }
      }
    }
  }

  /// Puts the device at a location, in one jump, and gives running updates a fix.
  ///
  /// A location that was made without a timestamp gets the time at which it is measured.
  public func move(
    to location: Location,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    let site = CallSite(fileID, filePath, line)
    if accepts(location, at: site) { device.change(by: .test, at: site) { $0.jump(to: location) } }
  }

  /// Puts the device at a coordinate, in one jump, and gives running updates an exact fix.
  public func move(
    to coordinate: Coordinate,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    move(to: Location(coordinate: coordinate), fileID: fileID, filePath: filePath, line: line)
  }

  /// Sets the time from each request, or start of updates, to its first fix.
  public func delayFirstFix(
    by delay: Duration,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    delayFirstFix(by: delay...delay, fileID: fileID, filePath: filePath, line: line)
  }

  /// Lets exploration pick each time to a first fix. Outside exploration it is the lower bound.
  public func delayFirstFix(
    by range: ClosedRange<Duration>,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    let site = CallSite(fileID, filePath, line)
    guard device.context.accepts(range, as: "delay", at: site) else { return }
    device.change(by: .setUp, at: site) { $0.receiver.timeToFix = range }
  }

  /// Holds back the first fix of each later request, and start of updates, until it is released.
  ///
  /// So the app can ask first. The fix is measured at the release, so `move(to:)` can come between.
  public func hold() -> AnswerHold {
    let hold = AnswerHold()
    device.change(by: .setUp) { $0.receiver.hold = hold }
    return hold
  }

  /// Lets a request wait this much longer for a signal, or for the accuracy that it wants.
  ///
  /// After that it gives the worse fix, or `locationUnknown`. By default it does so at once.
  public func timeOutRequests(
    after timeout: Duration,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    let site = CallSite(fileID, filePath, line)
    guard device.context.accepts(timeout, as: "timeout", at: site) else { return }
    device.change(by: .setUp, at: site) { $0.receiver.requestTimeout = timeout }
  }

  /// Leaves an old fix in the system's cache. Updates deliver it first, until there is a new one.
  public func cache(
    _ location: Location, age: Duration,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    let site = CallSite(fileID, filePath, line)
    guard accepts(location, at: site), device.context.accepts(age, as: "age", at: site) else {
      return
    }
    device.change(by: .setUp, at: site) { device in
      device.receiver.cachedFix = location
      device.receiver.cachedFix?.timestamp = device.now - age.timeInterval
    }
  }

  /// Scatters fixes evenly within `metres` of the true place, and makes their accuracy say so.
  ///
  /// The same seed gives the same fixes. Regions go by the true place.
  public func addNoise(
    upTo metres: Double, seed: UInt64 = 0,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    let site = CallSite(fileID, filePath, line)
    guard (0...1e6).contains(metres) else {
      return device.context.fail(
        "The noise must be from 0 to 1,000,000 m, not \(metres).", at: site)
    }
    device.change(by: .setUp, at: site) {
      $0.receiver.noise = metres > 0 ? (metres, SeededGenerator(seed: seed)) : nil
    }
  }

  /// Cuts the signal. Updates report `locationUnknown` once, requests fail, and regions wait.
  public func loseSignal(
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    device.change(by: .test, at: CallSite(fileID, filePath, line)) { $0.setSignal(false) }
  }

  /// Lets exploration turn each fix into `locationUnknown`. Outside exploration none is lost.
  public func mayLoseSignal(
    probability: Double,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    let site = CallSite(fileID, filePath, line)
    guard device.context.accepts(probability: probability, at: site) else { return }
    device.change(by: .setUp, at: site) { $0.receiver.lossProbability = probability }
  }

  /// Restores the signal. Updates and regions catch up with where the device is now.
  public func regainSignal(
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    device.change(by: .test, at: CallSite(fileID, filePath, line)) { $0.setSignal(true) }
  }

  /// Reports an error, such as `LocationError.network`, to whatever is running.
  ///
  /// That ends a request, while updates go on. The test fails if nothing is running. To fail
  /// a request off the main thread, use a timeline: without one, it may have been answered already.
  public func fail(
    _ error: any Error,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    let site = CallSite(fileID, filePath, line)
    device.change(by: .interruption, at: site) { device in
      guard !device.failServices(with: error) else { return }
      device.fail(
        """
        Nothing can fail with \(describe(error)): no updates are running, and no request is waiting.

        Let the app start first. To fail its next request, throw from fetcher.handleRequestLocation.
        """, at: site)
    }
  }

  /// Reports one of Core Location's errors, such as `.network`, to whatever is running.
  public func fail(
    _ error: LocationError,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    fail(error as any Error, fileID: fileID, filePath: filePath, line: line)
  }

  private func accepts(_ location: Location, at site: CallSite) -> Bool {
    guard let problem = location.problem else { return true }
    device.context.fail(problem, at: site)
    return false
  }
}
