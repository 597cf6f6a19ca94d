import Foundation
import LocationMocks

/// Records every callback, as a value and as a line of text.
final class DelegateSpy: LocationFetcherDelegate, Sendable {
  private struct State {
    var events: [String] = []
    var fixes: [Location] = []
    var headings: [Heading] = []
    var wasOnMain: [Bool] = []
    var react: (@Sendable (String, any LocationFetcher) -> Void)?
  }

  private let state = Locked(State())

  /// Becomes the delegate, and by default forgets the callback that follows from that.
  init(_ fetcher: MockLocationFetcher, keepingFirstCallback: Bool = false) {
    fetcher.locationFetcherDelegate = self
    if keepingFirstCallback { return }
    fetcher.deliverCallbacks()
    state.replace(with: State())
  }

  var fixes: [Location] { state.value.fixes }
  var headings: [Heading] { state.value.headings }
  var wasOnMain: [Bool] { state.value.wasOnMain }

  /// Returns the events since the last call.
  func take() -> [String] {
    state.withLock { state in
      defer { state.events = [] }
      return state.events
    }
  }

  func react(_ react: @escaping @Sendable (String, any LocationFetcher) -> Void) {
    state.withLock { $0.react = react }
  }

  private func add(_ event: String, _ fetcher: any LocationFetcher) {
    let react = state.withLock { state in
      state.events.append(event)
      state.wasOnMain.append(MainThread.isCurrent)
      return state.react
    }
    react?(event, fetcher)
  }

  func locationFetcher(_ fetcher: any LocationFetcher, didUpdateLocations locations: [Location]) {
    state.withLock { $0.fixes += locations }
    for location in locations { add("fix \(location)", fetcher) }
  }

  func locationFetcher(_ fetcher: any LocationFetcher, didFailWithError error: any Error) {
    add("\(error)", fetcher)
  }

  func locationFetcherDidChangeAuthorization(_ fetcher: any LocationFetcher) {
    let suffix = fetcher.accuracyAuthorization == .fullAccuracy ? "" : " reduced"
    add("\(fetcher.authorization)\(suffix)", fetcher)
  }

  func locationFetcher(_ fetcher: any LocationFetcher, didUpdateHeading heading: Heading) {
    state.withLock { $0.headings.append(heading) }
    add("heading \(heading.magneticHeading)", fetcher)
  }

  func locationFetcher(_ fetcher: any LocationFetcher, didStartMonitoringFor region: CircularRegion)
  {
    add("monitoring \(region.identifier)", fetcher)
  }

  func locationFetcher(
    _ fetcher: any LocationFetcher, monitoringDidFailFor region: CircularRegion?,
    withError error: any Error
  ) {
    add("\(region?.identifier ?? "") \(error)", fetcher)
  }

  func locationFetcher(_ fetcher: any LocationFetcher, didEnterRegion region: CircularRegion) {
    add("enter \(region.identifier)", fetcher)
  }

  func locationFetcher(_ fetcher: any LocationFetcher, didExitRegion region: CircularRegion) {
    add("exit \(region.identifier)", fetcher)
  }

  func locationFetcher(
    _ fetcher: any LocationFetcher, didDetermineState state: RegionState, for region: CircularRegion
  ) {
    add("\(state) \(region.identifier)", fetcher)
  }
}
