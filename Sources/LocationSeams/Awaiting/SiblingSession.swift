import Foundation

/// Runs one job on a sibling of a fetcher, and turns its callbacks into a stream.
///
/// The stream owns the session, and the session owns the sibling. However the stream ends, the
/// sibling is stopped and released.
// Unchecked because `lock` guards both variables.
final class SiblingSession: LocationFetcherDelegate, @unchecked Sendable {
  enum Event: Sendable {
    case locations([Location])
    case failure(any Error)
    case authorization(LocationAuthorization)
  }

  private let handle: @Sendable (Event) -> Void
  private let lock = NSLock()
  private var sibling: (any LocationFetcher)?
  private var hasEnded = false

  private init(handle: @escaping @Sendable (Event) -> Void) {
    self.handle = handle
  }

  /// Starts a sibling with the settings of `fetcher`, and lets `handle` feed the stream.
  static func stream<Element: Sendable>(
    beside fetcher: some LocationFetcher,
    start: @escaping @Sendable (any LocationFetcher) -> Void,
    handle:
      @escaping @Sendable (Event, AsyncThrowingStream<Element, any Error>.Continuation) ->
      Void
  ) -> AsyncThrowingStream<Element, any Error> {
    let (stream, continuation) = AsyncThrowingStream.makeStream(of: Element.self)
    let session = SiblingSession { handle($0, continuation) }
    continuation.onTermination = { _ in session.end() }
    fetcher.makeSibling { sibling in
      sibling.copySettings(from: fetcher)
      sibling.locationFetcherDelegate = session
      start(sibling)
      session.keep(sibling)
    }
    return stream
  }

  private func keep(_ started: any LocationFetcher) {
    let isTooLate = lock.withLock {
      if !hasEnded { sibling = started }
      return hasEnded
    }
    if isTooLate { started.stopUpdatingLocation() }
  }

  private func end() {
    let running = lock.withLock {
      defer { sibling = nil }
      hasEnded = true
      return sibling
    }
    running?.stopUpdatingLocation()
  }

  func locationFetcher(_: any LocationFetcher, didUpdateLocations locations: [Location]) {
    handle(.locations(locations))
  }

  func locationFetcher(_: any LocationFetcher, didFailWithError error: any Error) {
    handle(.failure(error))
  }

  func locationFetcherDidChangeAuthorization(_ fetcher: any LocationFetcher) {
    handle(.authorization(fetcher.authorization))
  }
}

extension LocationFetcher {
  fileprivate func copySettings(from other: some LocationFetcher) {
    desiredAccuracy = other.desiredAccuracy
    distanceFilter = other.distanceFilter
    activityType = other.activityType
    allowsBackgroundLocationUpdates = other.allowsBackgroundLocationUpdates
    pausesLocationUpdatesAutomatically = other.pausesLocationUpdatesAutomatically
  }
}
