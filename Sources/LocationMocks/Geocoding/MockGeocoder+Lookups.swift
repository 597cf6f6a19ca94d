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
    let (answer, delay) = plan(query)
    let outcome = Wait<PendingLookup.Answer>()
    let lookup = PendingLookup(query, context: context) { outcome.answer($0) }
    if delay == .zero {
      lookup.end(with: answer)
    } else {
      lookup.end(with: answer, after: delay, isAwaited: true)
    }
    let result = await withTaskCancellationHandler {
      await outcome.outcomeEvenIfCancelled()
    } onCancel: {
      lookup.cancel()
    }
    return try result.get().get()
  }

  private func lookUp(_ query: GeocodingQuery, completion: @escaping Completion) -> GeocodingRequest
  {
    let (answer, delay) = plan(query)
    let isCancelling = Locked(false)
    let lookup = PendingLookup(query, context: context) { [queue] answer in
      queue.add { MainActor.assumeIsolated { completion(answer) } }
      if isCancelling.value { queue.runLater() } else { queue.run() }
    }
    if delay == .zero {
      queue.add(counts: false) { lookup.end(with: answer) }
      queue.runLater()
    } else {
      lookup.end(with: answer, after: delay, isAwaited: false)
    }
    return GeocodingRequest {
      isCancelling.replace(with: true)
      lookup.cancel()
    }
  }

  /// Records a lookup, and decides its answer and its delay.
  private func plan(_ query: GeocodingQuery) -> (PendingLookup.Answer, Duration) {
    context.checkOwner()
    let now = context.timeline?.elapsed ?? start.duration(to: .now)
    var complaint: String?
    let (answer, delay) = state.withLock { state -> (PendingLookup.Answer, ClosedRange<Duration>) in
      state.lookups.append(query)
      if state.isOffline || state.rateLimit?.admits(at: now) == false {
        return (.failure(LocationError.network), state.delay)
      }
      guard let (stub, placemarks) = state.gazetteer.match(query) else {
        complaint = state.gazetteer.complaint(about: query)
        return (.failure(LocationError.geocodeFoundNoResult), .zero ... .zero)
      }
      let settings = stub.settings.withLock { settings in
        settings.uses += 1
        return settings
      }
      let error =
        error(from: settings, for: query)
        ?? (placemarks.isEmpty ? LocationError.geocodeFoundNoResult : nil)
      return (error.map { .failure($0) } ?? .success(placemarks), settings.delay ?? state.delay)
    }
    if let complaint { context.fail(complaint, cause: complaint) }
    return (answer, context.pick(delay, for: "delay of the lookup of \(query)"))
  }

  private func error(
    from settings: GeocodingStub.Settings, for query: GeocodingQuery
  ) -> (any Error)? {
    guard let (fault, probability) = settings.fault,
      context.happens(probability: probability, "failure of the lookup of \(query)")
    else { return settings.error }
    return fault
  }
}
