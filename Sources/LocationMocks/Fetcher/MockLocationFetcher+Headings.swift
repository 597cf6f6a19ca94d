extension MockLocationFetcher {
  /// Points the device in a direction.
  ///
  /// - Parameters:
  ///   - degrees: The direction, clockwise from true north.
  ///   - declination: How far east of true north magnetic north lies, in degrees.
  ///   - accuracy: The compass's error in degrees. A negative one marks the heading as invalid.
  ///   - fileID: The caller's file.
  ///   - filePath: The caller's path.
  ///   - line: The caller's line.
  public func turn(
    to degrees: Double, declination: Double = 0, accuracy: Double = 0,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    let site = CallSite(fileID, filePath, line)
    guard (degrees - declination).isFinite else {
      return device.context.fail(
        "The heading \(degrees - declination) is not a direction. Pass a number of degrees.",
        at: site)
    }
    func onCompass(_ degrees: Double) -> Double {
      let rest = degrees.truncatingRemainder(dividingBy: 360)
      return rest < 0 ? (rest + 360).truncatingRemainder(dividingBy: 360) : rest
    }
    let heading = Heading(
      magneticHeading: onCompass(degrees - declination), trueHeading: onCompass(degrees),
      headingAccuracy: accuracy)
    device.change(by: .test, at: site) { $0.turn(to: heading) }
  }
}
