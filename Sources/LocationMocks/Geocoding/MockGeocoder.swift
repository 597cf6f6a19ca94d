/// A geocoder that answers from stubs. A lookup that no stub answers fails the test.
///
/// Completion handlers run later, on the main thread. The async methods answer at once, unless
/// there is a delay: that is virtual with a timeline, and real without.
public final class MockGeocoder: Sendable {
  struct State {
    var stubs = GeocodingStubTable()
    var lookups: [GeocodingQuery] = []
    var delay: ClosedRange<Duration> = .zero ... .zero
    var isOffline = false
    var rateLimit: RateLimit?
    /// The lookups that have not ended, by their index in `lookups`.
    var pending: [Int: PendingLookup] = [:]
  }

  let context: MockContext
  let state = Locked(State())
  let queue: CallbackQueue
  let arrivals = Arrivals<GeocodingQuery>()

  /// Makes a geocoder that knows no places.
  public init(
    timeline: Timeline? = nil,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    context = MockContext(
      "MockGeocoder", kind: .geocoding, timeline: timeline, at: CallSite(fileID, filePath, line))
    queue = CallbackQueue(of: "geocoder", context: context, affinity: .main)
  }

  /// What the app has looked up, in order.
  public var lookups: [GeocodingQuery] { state.withLock { $0.lookups } }

  /// Whether the network is down, so that every lookup fails with `LocationError.network`.
  public var isOffline: Bool {
    get { state.withLock { $0.isOffline } }
    set { arrange(at: nil) { $0.isOffline = newValue } }
  }

  /// How long the geocoder's waits may last. With a timeline, these are the timeline's.
  public var limits: Timeline.Limits {
    get { context.limits }
    set { context.waits.limits = newValue }
  }

  /// Fails the lookups that are under way, and later ones, with `LocationError.network`.
  ///
  /// Those are still recorded, but use up no stub.
  public func goOffline() {
    isOffline = true
    context.note("went offline")
    let pending = state.withLock { $0.pending }.sorted { $0.key < $1.key }
    for (_, lookup) in pending { lookup.end(with: .failure(LocationError.network)) }
  }

  /// Lets lookups through again after `goOffline()`.
  public func goOnline() {
    isOffline = false
    context.note("went online")
  }

  /// Answers the lookups of an address, whatever their case, accents and spacing.
  ///
  /// With no placemark, the answer is `LocationError.geocodeFoundNoResult`. Each placemark also
  /// answers the reverse lookups within 100 m of it. The stub that was added last wins.
  @discardableResult
  public func stub(
    _ address: String, _ placemarks: Placemark...,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> GeocodingStub {
    stub(address, placemarks, fileID: fileID, filePath: filePath, line: line)
  }

  /// Answers the lookups of an address with a list of placemarks.
  @discardableResult
  public func stub(
    _ address: String, _ placemarks: [Placemark],
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> GeocodingStub {
    let site = CallSite(fileID, filePath, line)
    checkCoordinates(of: placemarks, at: site)
    return add(.address(address), placemarks, at: site)
  }

  /// Answers the reverse lookups within `radius` metres of a coordinate. The nearest stub wins.
  ///
  /// With no placemark, the answer is `LocationError.geocodeFoundNoResult`.
  @discardableResult
  public func stub(
    at coordinate: Coordinate, radius: Double = 100, _ placemarks: Placemark...,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> GeocodingStub {
    stub(at: coordinate, radius: radius, placemarks, fileID: fileID, filePath: filePath, line: line)
  }

  /// Answers the reverse lookups near a coordinate with a list of placemarks.
  @discardableResult
  public func stub(
    at coordinate: Coordinate, radius: Double = 100, _ placemarks: [Placemark],
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> GeocodingStub {
    let site = CallSite(fileID, filePath, line)
    if acceptsArea(around: coordinate, radius: radius, at: site) {
      checkCoordinates(of: placemarks, at: site)
    }
    return add(.area(center: coordinate, radius: radius), placemarks, at: site)
  }

  /// Delays every answer whose stub has no delay of its own.
  public func delay(
    _ delay: Duration,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    self.delay(delay...delay, fileID: fileID, filePath: filePath, line: line)
  }

  /// Lets exploration pick the delay of each answer. Outside exploration it is the lower bound.
  public func delay(
    _ range: ClosedRange<Duration>,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    let site = CallSite(fileID, filePath, line)
    if context.accepts(range, as: "delay", at: site) { arrange(at: site) { $0.delay = range } }
  }

  /// Fails the lookups past `count` in any `window` with `LocationError.network`, as Apple does.
  ///
  /// Apple publishes no figure; the defaults are those that devices log. There is no limit until
  /// this is called.
  public func limitRate(
    to count: Int = 50, per window: Duration = .seconds(60),
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    let site = CallSite(fileID, filePath, line)
    guard count >= 0 else {
      return context.fail("The rate limit is negative: \(count). Pass zero or more.", at: site)
    }
    guard context.accepts(window, as: "window", at: site) else { return }
    arrange(at: site) { $0.rateLimit = RateLimit(count: count, window: window) }
  }

  func acceptsArea(around center: Coordinate, radius: Double, at site: CallSite) -> Bool {
    if !center.isValid {
      context.fail(Coordinate.advice(on: center), at: site)
    } else if !(radius >= 0) {
      context.fail("The radius must be 0 or more metres, not \(radius).", at: site)
    }
    return center.isValid && radius >= 0
  }

  private func checkCoordinates(of placemarks: [Placemark], at site: CallSite) {
    guard let stray = placemarks.first(where: { !$0.coordinate.isValid }) else { return }
    context.fail(Coordinate.advice(on: stray.coordinate), at: site)
  }

  private func add(
    _ subject: GeocodingStub.Subject, _ placemarks: [Placemark], at site: CallSite
  ) -> GeocodingStub {
    let stub = GeocodingStub(subject, placemarks: placemarks, context: context, site: site)
    arrange(at: site) { $0.stubs.add(stub) }
    return stub
  }

  private func arrange(at site: CallSite?, _ change: (inout State) -> Void) {
    context.checkOwner(at: site)
    state.withLock(change)
  }
}
