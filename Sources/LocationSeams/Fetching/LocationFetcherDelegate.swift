/// The callbacks of a `LocationFetcher`. Each has a default that does nothing.
///
/// A `@MainActor` class conforms with `@preconcurrency LocationFetcherDelegate`, and makes its
/// fetcher on the main thread.
public protocol LocationFetcherDelegate: AnyObject {
  /// Delivers one or more fixes, the newest last.
  func locationFetcher(_ fetcher: any LocationFetcher, didUpdateLocations locations: [Location])

  /// Reports that a fix or a heading could not be had, usually with a `LocationError`.
  func locationFetcher(_ fetcher: any LocationFetcher, didFailWithError error: any Error)

  /// Reports the authorization: once after the fetcher is made, and then whenever it changes.
  func locationFetcherDidChangeAuthorization(_ fetcher: any LocationFetcher)

  /// Delivers a heading.
  func locationFetcher(_ fetcher: any LocationFetcher, didUpdateHeading heading: Heading)

  /// Confirms that a region is being monitored.
  func locationFetcher(_ fetcher: any LocationFetcher, didStartMonitoringFor region: CircularRegion)

  /// Reports that a region cannot be monitored.
  func locationFetcher(
    _ fetcher: any LocationFetcher, monitoringDidFailFor region: CircularRegion?,
    withError error: any Error)

  /// Reports that the device came into a monitored region.
  func locationFetcher(_ fetcher: any LocationFetcher, didEnterRegion region: CircularRegion)

  /// Reports that the device left a monitored region.
  func locationFetcher(_ fetcher: any LocationFetcher, didExitRegion region: CircularRegion)

  /// Reports the state of a region, on request and whenever its boundary is crossed.
  func locationFetcher(
    _ fetcher: any LocationFetcher, didDetermineState state: RegionState, for region: CircularRegion
  )
}

extension LocationFetcherDelegate {
  /// Does nothing.
  public func locationFetcher(_: any LocationFetcher, didUpdateLocations _: [Location]) {}

  /// Does nothing.
  public func locationFetcher(_: any LocationFetcher, didFailWithError _: any Error) {}

  /// Does nothing.
  public func locationFetcherDidChangeAuthorization(_: any LocationFetcher) {}

  /// Does nothing.
  public func locationFetcher(_: any LocationFetcher, didUpdateHeading _: Heading) {}

  /// Does nothing.
  public func locationFetcher(_: any LocationFetcher, didStartMonitoringFor _: CircularRegion) {}

  /// Does nothing.
  public func locationFetcher(
    _: any LocationFetcher, monitoringDidFailFor _: CircularRegion?, withError _: any Error
  ) {}

  /// Does nothing.
  public func locationFetcher(_: any LocationFetcher, didEnterRegion _: CircularRegion) {}

  /// Does nothing.
  public func locationFetcher(_: any LocationFetcher, didExitRegion _: CircularRegion) {}

  /// Does nothing.
  public func locationFetcher(
    _: any LocationFetcher, didDetermineState _: RegionState, for _: CircularRegion
  ) {}
}
