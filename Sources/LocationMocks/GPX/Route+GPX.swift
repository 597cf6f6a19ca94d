import Foundation

extension Route {
  /// Reads a route from GPX 1.0 or 1.1, of up to 1 GB and 5 million points.
  ///
  /// The route is the file's track points; with none, its route points; with none, its waypoints.
  /// They stay in file order. A point whose time is missing or out of order gets one from its
  /// neighbours, or else from `speed`, in metres per second.
  ///
  /// - Throws: `RouteError` with the line and the cause.
  public init(gpx data: Data, speed: Double = Route.walkingSpeed) throws {
    var draft = try GPXReader.points(in: data)
    try self.init(completing: &draft, speed: speed)
  }

  /// Reads a route from a GPX file, as `init(gpx:speed:)` does.
  ///
  /// - Throws: `RouteError`, also if the URL is not that of a readable file.
  public init(contentsOf url: URL, speed: Double = Route.walkingSpeed) throws {
    do {
      try self.init(gpx: GPXFile.read(url), speed: speed)
    } catch var error as RouteError {
      error.fileName = url.lastPathComponent
      throw error
    }
  }
}
