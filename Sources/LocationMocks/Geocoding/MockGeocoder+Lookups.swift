extension MockGeocoder: Geocoder {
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
    arrivals.add(query)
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
    arrivals.add(query)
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
}
