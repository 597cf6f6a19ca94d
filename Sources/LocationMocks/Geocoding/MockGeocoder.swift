/// A geocoder that answers from stubs. A lookup that no stub answers fails the test.
///
/// Completion handlers run later, on the main thread. The async methods answer at once, unless
/// there is a delay: that is virtual with a timeline, and real without.
public final class MockGeocoder: Geocoder {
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
  private let mailbox = Mailbox<GeocodingQuery>()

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

  /// Whether the network is down. Setting it is the same as `goOffline()` or `goOnline()`.
  public var isOffline: Bool {
    get { state.withLock { $0.isOffline } }
    set { if newValue { goOffline() } else { goOnline() } }
  }

  /// How long the geocoder's waits may last. With a timeline, these are the timeline's.
  public var limits: Timeline.Limits {
    get { context.limits }
    set { context.limits = newValue }
  }

  /// Fails the lookups that are under way, and later ones, with `LocationError.network`.
  ///
  /// Those are still recorded, but use up no stub.
  public func goOffline() {
    arrange(at: nil) { $0.isOffline = true }
    context.note("went offline")
    let pending = state.withLock { $0.pending }.sorted { $0.key < $1.key }
    for (_, lookup) in pending { lookup.end(with: .failure(LocationError.network)) }
  }

  /// Lets lookups through again after `goOffline()`.
  public func goOnline() {
    arrange(at: nil) { $0.isOffline = false }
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

  private func acceptsArea(around center: Coordinate, radius: Double, at site: CallSite) -> Bool {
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

  // MARK: Lookups

  /// Returns the placemarks that were stubbed for an address.
  public func placemarks(for address: String) async throws -> [Placemark] {
    try await lookUp(.address(address))
  }

  /// Returns the placemarks of the nearest stub that reaches a coordinate.
  public func placemarks(at coordinate: Coordinate) async throws -> [Placemark] {
    try await lookUp(.coordinate(coordinate))
  }

  /// Looks up an address. A synchronous test sees the result after `timeline.advance`.
  @discardableResult
  public func placemarks(for address: String, completion: @escaping Completion) -> GeocodingRequest
  {
    lookUp(.address(address), completion: completion)
  }

  /// Looks up a coordinate. A synchronous test sees the result after `timeline.advance`.
  @discardableResult
  public func placemarks(
    at coordinate: Coordinate, completion: @escaping Completion
  ) -> GeocodingRequest {
    lookUp(.coordinate(coordinate), completion: completion)
  }

  private func lookUp(_ query: GeocodingQuery) async throws -> [Placemark] {
    if Task.isCancelled { throw LocationError.geocodeCanceled }
    let lookup = PendingLookup(query, context: context, isAwaited: true)
    let plan = plan(lookup, for: query)
    if !lookup.defers(plan) { lookup.end(with: plan.answer) }
    mailbox.add(query)
    return try await lookup.placemarks()
  }

  private func lookUp(_ query: GeocodingQuery, completion: @escaping Completion) -> GeocodingRequest
  {
    let lookup = PendingLookup(query, context: context, isAwaited: false)
    let isCancelling = Locked(false)
    lookup.whenEnded { [queue, context] answer in
      queue.add { MainActor.assumeIsolated { completion(answer) } }
      if isCancelling.value { queue.runLater() } else { [queue].run(for: context) }
    }
    let plan = plan(lookup, for: query)
    if !lookup.defers(plan) {
      queue.add(counts: false) { lookup.end(with: plan.answer) }
      queue.runLater()
    }
    mailbox.add(query)
    return GeocodingRequest {
      isCancelling.replace(with: true)
      lookup.cancel()
    }
  }

  /// Records a lookup, and decides what becomes of it.
  private func plan(_ lookup: PendingLookup, for query: GeocodingQuery) -> PendingLookup.Plan {
    context.checkOwner()
    let now = context.timeline?.elapsed ?? .uptime
    var complaint: String?
    let (plan, index) = state.withLock { state in
      state.pending[state.lookups.count] = lookup
      state.lookups.append(query)
      let isRefused = state.isOffline || state.rateLimit?.admits(at: now) == false
      let plan = self.plan(query, in: state, isRefused: isRefused)
      if plan == nil { complaint = state.stubs.complaint(about: query) }
      return (plan, state.lookups.count - 1)
    }
    lookup.whenEnded { [weak state] _ in state?.replace(\.pending[index], with: nil) }
    if let complaint { context.fail(complaint, cause: complaint) }
    return plan ?? PendingLookup.Plan(answer: .failure(LocationError.geocodeFoundNoResult))
  }

  /// Returns nil if no stub matches.
  private func plan(_ query: GeocodingQuery, in state: State, isRefused: Bool)
    -> PendingLookup.Plan?
  {
    var settings = GeocodingStub.Settings(error: LocationError.network)
    var found: [Placemark] = []
    if !isRefused {
      guard let (stub, placemarks) = state.stubs.match(query) else { return nil }
      stub.settings.withLock { $0.counter.use() }
      (settings, found) = (stub.settings.value, placemarks)
    }
    let (rules, subject) = (settings.rules, "the lookup of \(query)")
    let error =
      rules.drawFault(in: context, label: "failure of \(subject)") { _ in "happened" }
      ?? settings.error ?? (found.isEmpty ? LocationError.geocodeFoundNoResult : nil)
    return PendingLookup.Plan(
      answer: error.map { .failure($0) } ?? .success(found),
      delay: rules.drawDelay(in: context, for: subject, otherwise: state.delay), hold: rules.hold)
  }

  // MARK: Checks

  /// Returns the oldest lookup that no earlier call returned, and waits for one if need be.
  ///
  /// When it returns, the answer is scheduled or held. It does not move virtual time. If none comes
  /// within `limit`, by default `limits.stuck`, the test fails and this throws.
  @discardableResult
  public func nextLookup(
    within limit: Duration? = nil,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) async throws -> GeocodingQuery {
    try await mailbox.next(
      "a lookup", within: limit, in: context, at: CallSite(fileID, filePath, line)
    ) {
      Wording.paragraphs(
        "Expected another lookup, but \($0.reason).", listOfLookups,
        $0.advice ?? "If the code looks it up after a delay, advance the timeline first.")
    }
  }

  /// Fails the test unless an address was looked up `count` times. With no address, any lookup counts.
  ///
  /// Addresses are compared as for a stub.
  public func expectLookup(
    _ address: String? = nil, count: any ExpectedCount = 1,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    let key = address.map(GeocodingStubTable.key)
    let subject = address.map { " of \(GeocodingQuery.address($0))" } ?? ""
    expect(count, subject, at: CallSite(fileID, filePath, line)) {
      guard case .address(let text) = $0, key != nil else { return key == nil }
      return GeocodingStubTable.key(for: text) == key
    }
  }

  /// Fails the test unless `count` reverse lookups were within `radius` metres of a coordinate.
  public func expectLookup(
    at coordinate: Coordinate, radius: Double = 100, count: any ExpectedCount = 1,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    let site = CallSite(fileID, filePath, line)
    guard acceptsArea(around: coordinate, radius: radius, at: site) else { return }
    expect(count, " near \(coordinate)", at: site) {
      guard case .coordinate(let other) = $0 else { return false }
      return coordinate.distance(to: other) <= radius
    }
  }

  /// Fails the test if an address was looked up. With no address, any lookup counts.
  public func expectNoLookup(
    _ address: String? = nil,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    expectLookup(address, count: 0, fileID: fileID, filePath: filePath, line: line)
  }

  private func expect(
    _ count: any ExpectedCount, _ subject: String, at site: CallSite,
    _ isMatch: (GeocodingQuery) -> Bool
  ) {
    context.checkOwner(at: site)
    let found = lookups.filter(isMatch).count
    guard let headline = CountCheck(count).failure(counting: "lookup", subject, found: found) else {
      return
    }
    context.fail(Wording.paragraphs(headline, listOfLookups), at: site)
  }

  private var listOfLookups: String {
    let lookups = lookups
    guard !lookups.isEmpty else { return "The geocoder got no lookups." }
    return "Lookups:\n" + Wording.list(lookups.lazy.map(\.description))
  }
}
