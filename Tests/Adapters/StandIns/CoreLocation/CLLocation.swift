// A stand-in for Core Location: the signatures that the adapters use, from Apple's documentation.
// What is `package` is not Apple's. It lets the tests play the system.

import Foundation

public struct CLLocationCoordinate2D: Sendable {
  public var latitude: Double
  public var longitude: Double

  public init(latitude: Double, longitude: Double) {
    (self.latitude, self.longitude) = (latitude, longitude)
  }
}

// swift-format-ignore: AlwaysUseLowerCamelCase
public let kCLLocationCoordinate2DInvalid = CLLocationCoordinate2D(latitude: -180, longitude: -180)

public final class CLFloor: NSObject {
  public let level: Int

  package init(level: Int) { self.level = level }
}

public final class CLLocationSourceInformation: NSObject {
  public let isSimulatedBySoftware: Bool
  public let isProducedByAccessory: Bool

  public init(softwareSimulationState isSoftware: Bool, andExternalAccessoryState isAccessory: Bool)
  {
    (isSimulatedBySoftware, isProducedByAccessory) = (isSoftware, isAccessory)
  }
}

// Unchecked, as Apple's is. A test sets the variables before it shares the object.
public final class CLLocation: NSObject, @unchecked Sendable {
  public let coordinate: CLLocationCoordinate2D
  public let altitude, horizontalAccuracy, verticalAccuracy: Double
  public let course, courseAccuracy, speed, speedAccuracy: Double
  public let timestamp: Date
  public let sourceInformation: CLLocationSourceInformation?
  public package(set) var ellipsoidalAltitude: Double = 0
  public package(set) var floor: CLFloor?

  public init(
    coordinate: CLLocationCoordinate2D, altitude: Double, horizontalAccuracy hAccuracy: Double,
    verticalAccuracy vAccuracy: Double, course: Double, courseAccuracy: Double, speed: Double,
    speedAccuracy: Double, timestamp: Date, sourceInfo: CLLocationSourceInformation
  ) {
    (self.coordinate, self.altitude, self.timestamp) = (coordinate, altitude, timestamp)
    (horizontalAccuracy, verticalAccuracy, sourceInformation) = (hAccuracy, vAccuracy, sourceInfo)
    (self.course, self.courseAccuracy) = (course, courseAccuracy)
    (self.speed, self.speedAccuracy) = (speed, speedAccuracy)
  }

  /// A fix in which every number differs.
  package static func sample(accuracy: Double = 4) -> CLLocation {
    CLLocation(
      coordinate: CLLocationCoordinate2D(latitude: 1, longitude: 2), altitude: 3,
      horizontalAccuracy: accuracy, verticalAccuracy: 5, course: 6, courseAccuracy: 7, speed: 8,
      speedAccuracy: 9, timestamp: Date(timeIntervalSince1970: 10),
      sourceInfo: .init(softwareSimulationState: true, andExternalAccessoryState: false))
  }
}

public final class CLHeading: NSObject {
  public let magneticHeading = 1.0, trueHeading = 2.0, headingAccuracy = 3.0
  public let x = 4.0, y = 5.0, z = 6.0
  public let timestamp = Date(timeIntervalSince1970: 7)

  package override init() {}
}

public class CLRegion: NSObject {
  public let identifier: String
  public var notifyOnEntry = true
  public var notifyOnExit = true

  package init(identifier: String) { self.identifier = identifier }
}

public final class CLCircularRegion: CLRegion {
  public let center: CLLocationCoordinate2D
  public let radius: Double

  public init(center: CLLocationCoordinate2D, radius: Double, identifier: String) {
    (self.center, self.radius) = (center, radius)
    super.init(identifier: identifier)
  }
}
