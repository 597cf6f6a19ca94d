/// A lookup that is under way. Releasing this value does not cancel it.
public struct GeocodingRequest: Sendable {
  private let onCancel: @Sendable () -> Void

  /// Creates a request that calls `onCancel` each time it is cancelled.
  public init(onCancel: @escaping @Sendable () -> Void) {
    self.onCancel = onCancel
  }

  init(
    running lookup: @escaping @Sendable () async throws -> [Placemark],
    completion: @escaping Geocoder.Completion
  ) {
    let task = Task { @MainActor in
      do {
        let placemarks = try await lookup()
        try Task.checkCancellation()
        completion(.success(placemarks))
      } catch {
        completion(.failure(Task.isCancelled ? LocationError.geocodeCanceled : error))
      }
    }
    onCancel = { task.cancel() }
  }

  /// Ends the lookup with `LocationError.geocodeCanceled`, unless it has ended already.
  public func cancel() {
    onCancel()
  }
}
