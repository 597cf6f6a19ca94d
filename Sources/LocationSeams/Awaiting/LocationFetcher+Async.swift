extension LocationFetcher {
  /// Returns one fix, at this fetcher's `desiredAccuracy`.
  ///
  /// Any number of tasks can wait at once. The delegate and the updates of this fetcher are not
  /// touched. This shows no prompt, so await `requestAuthorization(always:)` first.
  ///
  /// - Throws: The error of the request, such as `LocationError.denied`, or `CancellationError`.
  public func currentLocation() async throws -> Location {
    try Task.checkCancellation()
    let fixes: AsyncThrowingStream<Location, any Error> = SiblingSession.stream(beside: self) {
      $0.requestLocation()
    } handle: { event, stream in
      switch event {
      case .locations(let locations): locations.last.map(stream.finish(with:))
      case .failure(let error): stream.finish(throwing: error)
      case .authorization: break
      }
    }
    return try await fixes.onlyElement()
  }

  /// Returns one fix, or throws `LocationTimeoutError` if none comes in time.
  ///
  /// In a test, pass `timeline.clock`. In all else this is like `currentLocation()`.
  public func currentLocation(
    timeout: Duration, clock: some Clock<Duration> = ContinuousClock()
  ) async throws -> Location {
    // A clock traps on a deadline that it cannot represent, and a century is as good as for ever.
    let deadline = clock.now.advanced(
      by: min(max(timeout, .zero), .seconds(3_000_000_000 as Int64)))
    return try await withThrowingTaskGroup(of: Location.self) { group in
      group.addTask { try await self.currentLocation() }
      group.addTask {
        try await clock.sleep(until: deadline, tolerance: nil)
        throw LocationTimeoutError()
      }
      defer { group.cancelAll() }
      guard let location = try await group.next() else { throw CancellationError() }
      return location
    }
  }

  /// Starts continuous updates with this fetcher's settings, and returns them as a stream.
  ///
  /// The updates stop when the stream is released or its task is cancelled. The stream passes over
  /// `LocationError.locationUnknown`, since the system keeps trying, and throws any other error.
  /// Each stream is independent of the others and of this fetcher's own updates.
  public func locationUpdates() -> AsyncThrowingStream<Location, any Error> {
    SiblingSession.stream(beside: self) {
      $0.startUpdatingLocation()
    } handle: { event, stream in
      switch event {
      case .locations(let locations): for location in locations { stream.yield(location) }
      case .failure(LocationError.locationUnknown), .authorization: break
      case .failure(let error): stream.finish(throwing: error)
      }
    }
  }

  /// Asks for authorization if it is not determined, and returns it once the user has answered.
  ///
  /// If it is determined already, this returns it at once. To upgrade from when-in-use, call
  /// `requestAlwaysAuthorization()`: that cannot be awaited, because the system does not tell the
  /// app when the user declines.
  ///
  /// - Parameter always: Whether to ask for "always" in place of "when in use".
  /// - Throws: `CancellationError` if the task is cancelled first.
  @discardableResult
  public func requestAuthorization(always: Bool = false) async throws -> LocationAuthorization {
    try Task.checkCancellation()
    let current = authorization
    guard current == .notDetermined else { return current }
    let answers: AsyncThrowingStream<LocationAuthorization, any Error> = SiblingSession.stream(
      beside: self
    ) {
      always ? $0.requestAlwaysAuthorization() : $0.requestWhenInUseAuthorization()
    } handle: { event, stream in
      switch event {
      case .authorization(.notDetermined), .locations: break
      case .authorization(let answer): stream.finish(with: answer)
      case .failure(let error): stream.finish(throwing: error)
      }
    }
    return try await answers.onlyElement()
  }

  /// Asks for precise locations while the app stays in use, and returns what the user chose.
  ///
  /// - Throws: `LocationError.promptDeclined` if no prompt was shown, or `CancellationError`.
  @discardableResult
  public func requestTemporaryFullAccuracyAuthorization(
    withPurposeKey purposeKey: String
  ) async throws -> AccuracyAuthorization {
    try Task.checkCancellation()
    let (answers, stream) = AsyncThrowingStream.makeStream(of: AccuracyAuthorization.self)
    // The completion keeps the sibling alive until the user has answered.
    makeSibling { sibling in
      sibling.requestTemporaryFullAccuracyAuthorization(withPurposeKey: purposeKey) { error in
        if let error { return stream.finish(throwing: error) }
        stream.finish(with: sibling.accuracyAuthorization)
      }
    }
    return try await answers.onlyElement()
  }
}
