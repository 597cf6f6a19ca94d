/// The error that `currentLocation(timeout:clock:)` throws when no fix came in time.
public struct LocationTimeoutError: Error, Hashable, Sendable {
  /// Creates the error.
  public init() {}
}
