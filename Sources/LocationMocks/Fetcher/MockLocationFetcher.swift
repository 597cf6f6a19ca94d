import Foundation

/// A model of Core Location on a device that the test controls.
///
/// What the app asks for is answered later, never inside its call: when the timeline next moves,
/// or without a timeline on the main queue. What the test does to the device, such as `move(to:)`,
/// reaches the delegate before that call returns.
///
/// If the fetcher was made on the main thread, or its delegate was set there, every callback comes
/// on the main thread, and a test on another thread waits for it. Otherwise callbacks come on the
/// thread that drives the mock, so set a `@MainActor` delegate from the main actor.
///
/// Without a timeline, the main queue answers while a test on another thread goes on. To look at a
/// request or a prompt before it is answered, such a test needs a timeline.
public final class MockLocationFetcher: LocationFetcher {
  let device: Device
  private let client: Client

  /// Makes a fetcher on a device of its own, whose position the test has yet to give.
  ///
  /// Pass `.notDetermined` to test the prompts. Delays are virtual with a timeline, and real
  /// without one.
  public convenience init(
    authorization: LocationAuthorization = .authorizedWhenInUse, timeline: Timeline? = nil,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    let context = MockContext(
      "MockLocationFetcher", kind: .location, timeline: timeline,
      at: CallSite(fileID, filePath, line))
    self.init(on: Device(context: context, authorization: authorization), isSibling: false)
  }

  private init(on device: Device, isSibling: Bool) {
    self.device = device
    client = Client(context: device.context, isSibling: isSibling)
    // The first callback waits for a delegate: here there is no run loop to hold it back.
    device.change(by: .app) { device in
      client.fetcher = self
      device.dispatcher.clients.append(client)
    }
  }

  deinit { device.change(by: .app) { [client] in $0.remove(client) } }

  /// The object that receives the callbacks. It is held weakly.
  ///
  /// The first delegate is told the authorization once, although it has not changed.
  public var locationFetcherDelegate: (any LocationFetcherDelegate)? {
    get { device.read { _ in client.delegate } }
    set {
      if MainThread.isCurrent { client.queue.bindToMainThread() }
      device.change(by: .request) { $0.setDelegate(newValue, of: client) }
    }
  }

  /// Passes `use` a second fetcher on this device, at once. It calls back on the main thread.
  public func makeSibling(_ use: @escaping @Sendable (any LocationFetcher) -> Void) {
    use(MockLocationFetcher(on: device, isSibling: true))
  }

  /// Shows the prompt if the real one would appear. The user gives `promptAnswer`.
  public func requestWhenInUseAuthorization() {
    device.change(by: .request) { $0.authorizer.request(.whenInUse, for: client) }
  }

  /// Shows the first prompt or the upgrade, if the real one would appear.
  public func requestAlwaysAuthorization() {
    device.change(by: .request) { $0.authorizer.request(.always, for: client) }
  }

  /// Shows the prompt if accuracy is reduced, and otherwise ends with `promptDeclined`.
  public func requestTemporaryFullAccuracyAuthorization(
    withPurposeKey purposeKey: String, completion: @escaping @Sendable ((any Error)?) -> Void
  ) {
    device.change(by: .request) {
      $0.authorizer.requestFullAccuracy(purposeKey: purposeKey, for: client, completion: completion)
    }
  }

  /// The accuracy that the app wants. It starts as `LocationAccuracy.best`.
  public var desiredAccuracy: Double {
    get { device.read { _ in client.desiredAccuracy } }
    set { device.change(by: .app) { _ in client.desiredAccuracy = newValue } }
  }

  /// The least move, in metres, that gives an update, unless the accuracy has improved.
  public var distanceFilter: Double {
    get { device.read { _ in client.distanceFilter } }
    set { device.change(by: .app) { _ in client.distanceFilter = newValue } }
  }

  /// What the app says the user is doing. It changes nothing in the mock.
  public var activityType: LocationActivity {
    get { device.read { _ in client.activityType } }
    set { device.change(by: .app) { _ in client.activityType = newValue } }
  }

  /// Whether continuous updates go on after `enterBackground()`.
  public var allowsBackgroundLocationUpdates: Bool {
    get { device.read { _ in client.allowsBackgroundUpdates } }
    set { device.change(by: .app) { _ in client.allowsBackgroundUpdates = newValue } }
  }

  /// Whether the app lets updates pause. The mock never pauses them.
  public var pausesLocationUpdatesAutomatically: Bool {
    get { device.read { _ in client.pausesAutomatically } }
    set { device.change(by: .app) { _ in client.pausesAutomatically = newValue } }
  }

  /// The fix that was delivered last, or else the cached one. It is nil without authorization.
  ///
  /// Off the main thread and without a timeline, call `deliverCallbacks()` before reading it.
  public var location: Location? {
    device.read { device in
      guard device.authorizer.permissions.authorization.isAuthorized else { return nil }
      return (device.dispatcher.deliveredFix ?? device.receiver.cachedFix)?.limited(
        to: device.authorizer.permissions.accuracy)
    }
  }

  /// Answers with one fix or error. It does nothing while a request or updates are under way.
  public func requestLocation() {
    device.ask(for: client) { $0.requestFix(for: client) }
  }

  /// Starts updates, which wait for authorization if that is not determined.
  public func startUpdatingLocation() {
    device.ask(for: client) { $0.startUpdates(for: client) }
  }

  /// Stops updates and any request. Fixes that are still on their way are dropped.
  public func stopUpdatingLocation() {
    device.change(by: .app) { $0.stopUpdates(for: client) }
  }

  /// Starts updates for moves of 500 m. On a timeline they are at least five minutes apart.
  public func startMonitoringSignificantLocationChanges() {
    device.ask(for: client) { $0.updates.startSignificantChanges(for: client) }
  }

  /// Stops the updates for significant changes.
  public func stopMonitoringSignificantLocationChanges() {
    device.change(by: .app) { $0.updates.stopSignificantChanges(for: client) }
  }

  /// The least turn, in degrees, that gives an update. It starts at 1.
  public var headingFilter: Double {
    get { device.read { _ in client.headingFilter } }
    set { device.change(by: .app) { _ in client.headingFilter = newValue } }
  }

  /// The heading that was delivered last.
  public var heading: Heading? { device.read { $0.dispatcher.deliveredHeading } }

  /// Starts heading updates, if `headingAvailable` is true.
  public func startUpdatingHeading() {
    device.change(by: .request) { $0.compass.start(for: client) }
  }

  /// Stops heading updates.
  public func stopUpdatingHeading() {
    device.change(by: .app) { $0.compass.stop(for: client) }
  }

  /// The regions that are being monitored.
  public var monitoredRegions: Set<CircularRegion> {
    device.read { Set($0.regions.geofences.map(\.region)) }
  }

  /// Starts to monitor a region. The 21st fails, as does one that is too large.
  ///
  /// Being inside already is no entry. If the device has no position yet, its first one can be.
  public func startMonitoring(for region: CircularRegion) {
    device.change(by: .request) { $0.regions.start(region, for: client) }
  }

  /// Stops monitoring the region that has this region's identifier.
  public func stopMonitoring(for region: CircularRegion) {
    device.change(by: .app) { $0.regions.stop(region) }
  }

  /// Tells the delegate whether the device is in a region, or that this is unknown.
  public func requestState(for region: CircularRegion) {
    device.change(by: .request) { $0.regions.requestState(of: region, for: client) }
  }

  // MARK: Permission

  /// What the user lets the app do. Set it to play a change in Settings, or a restricted device.
  ///
  /// Off the main thread and without a timeline, call `deliverCallbacks()` before reading the
  /// outcome of a prompt.
  public var authorization: LocationAuthorization {
    get { device.read { $0.authorizer.permissions.authorization } }
    set { changeSettings { $0.authorization = newValue } }
  }

  /// The Precise Location switch. Set it to play a change in Settings, or in the first prompt.
  public var accuracyAuthorization: AccuracyAuthorization {
    get { device.read { $0.authorizer.permissions.accuracy } }
    set { changeSettings { $0.accuracy = newValue } }
  }

  /// The switch for the whole device. While it is off, `authorization` reads `.denied`.
  public var locationServicesEnabled: Bool {
    get { device.read { $0.authorizer.permissions.servicesEnabled } }
    set { changeSettings { $0.servicesEnabled = newValue } }
  }

  private func changeSettings(_ change: (inout Permissions) -> Void) {
    device.change(by: .test) { $0.authorizer.changePermissions(change) }
  }

  /// How the user answers each prompt from now on. A prompt fails the test while this is nil.
  public var promptAnswer: PromptAnswer? {
    get { device.read { $0.authorizer.promptAnswer } }
    set { device.change(by: .setUp) { $0.authorizer.promptAnswer = newValue } }
  }

  /// Whether Info.plist has the usage descriptions. Without them, no prompt appears.
  public var hasUsageDescriptions: Bool {
    get { device.read { $0.authorizer.hasUsageDescriptions } }
    set { device.change(by: .setUp) { $0.authorizer.hasUsageDescriptions = newValue } }
  }

  /// The prompts that the user has been shown, in order.
  public var prompts: [LocationPrompt] { device.read { $0.authorizer.shownPrompts } }

  /// The prompt that is waiting for an answer, if any.
  ///
  /// Off the main thread this needs a timeline or `.noAnswerYet`, or the main queue may have
  /// answered already.
  public var visiblePrompt: LocationPrompt? { device.read { $0.authorizer.visiblePrompt } }

  /// Answers the prompt that `.noAnswerYet` left on the screen. The test fails if there is none.
  public func answerPrompt(
    _ answer: PromptAnswer,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    let site = CallSite(fileID, filePath, line)
    device.change(by: .test, at: site) { device in
      guard device.authorizer.visiblePrompt == nil else {
        return device.authorizer.answerPrompt(answer)
      }
      device.dispatcher.fail(
        """
        No prompt is showing, so there is none to answer. The authorization is \
        \(device.authorizer.permissions.authorization), after \
        \(Wording.count(device.authorizer.shownPrompts.count, "prompt")).

        Make the fetcher with authorization: .notDetermined, set promptAnswer = .noAnswerYet, and \
        let the app ask first.
        """, at: site)
    }
  }

  /// Sends the app to the background.
  ///
  /// No prompt appears there. Unless the app keeps background updates going, it is no longer in
  /// use: only "always" gives it events, and "Allow Once" and temporary accuracy run out.
  public func enterBackground(
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    device.change(by: .test, at: CallSite(fileID, filePath, line)) { $0.setForeground(false) }
  }

  /// Brings the app back to the foreground, where its updates go on.
  public func enterForeground(
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    device.change(by: .test, at: CallSite(fileID, filePath, line)) { $0.setForeground(true) }
  }

  // MARK: Fixes

  /// Answers each request for one fix, in place of the device's position.
  ///
  /// An error that it throws goes to the app. It is not called without authorization or signal.
  /// Continuous updates and regions do not use it: they need `move(to:)`.
  public var handleRequestLocation: (@Sendable () throws -> Location)? {
    get { device.read { $0.requests.handler } }
    set {
      // The old closure must be released outside the lock.
      withExtendedLifetime(handleRequestLocation) {
        device.change(by: .setUp) { $0.requests.handler = newValue }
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
    device.change(by: .setUp, at: site) { $0.requests.timeout = timeout }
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
      device.receiver.cachedFix?.timestamp = device.receiver.now - age.timeInterval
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
      device.dispatcher.fail(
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

  // MARK: Headings

  /// Points the device in a direction.
  ///
  /// - Parameters:
  ///   - degrees: The direction, clockwise from true north.
  ///   - declination: How far east of true north magnetic north lies, in degrees.
  ///   - accuracy: The compass's error in degrees. A negative one marks the heading as invalid.
  ///   - fileID: The caller's file.
  ///   - filePath: The caller's path.
  ///   - line: The caller's line.
  public func turn(
    to degrees: Double, declination: Double = 0, accuracy: Double = 0,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    let site = CallSite(fileID, filePath, line)
    guard (degrees - declination).isFinite else {
      return device.context.fail(
        "The heading \(degrees - declination) is not a direction. Pass a number of degrees.",
        at: site)
    }
    func onCompass(_ degrees: Double) -> Double {
      let rest = degrees.truncatingRemainder(dividingBy: 360)
      return rest < 0 ? (rest + 360).truncatingRemainder(dividingBy: 360) : rest
    }
    let heading = Heading(
      magneticHeading: onCompass(degrees - declination), trueHeading: onCompass(degrees),
      headingAccuracy: accuracy)
    device.change(by: .test, at: site) { $0.compass.turn(to: heading) }
  }

  // MARK: Routes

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
    device.route.play(RouteCursor(route, interval: interval), at: site)
  }

  /// Ends the route, and leaves the device standing at the last point that it reached.
  public func stopMoving(
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    device.change(by: .setUp, at: CallSite(fileID, filePath, line)) { $0.route.stop() }
  }
}
