#if canImport(CoreLocation)
  import CoreLocation
  import Foundation

  extension Coordinate {
    /// Converts Core Location's coordinate.
    public init(_ coordinate: CLLocationCoordinate2D) {
      self.init(latitude: coordinate.latitude, longitude: coordinate.longitude)
    }

    /// The coordinate as Core Location's type.
    public var clCoordinate: CLLocationCoordinate2D {
      CLLocationCoordinate2D(latitude: latitude, longitude: longitude)
    }
  }

  extension Location {
    /// Converts Core Location's fix.
    public init(_ location: CLLocation) {
      self.init(
        coordinate: Coordinate(location.coordinate), altitude: location.altitude,
        horizontalAccuracy: location.horizontalAccuracy,
        verticalAccuracy: location.verticalAccuracy, speed: location.speed,
        speedAccuracy: location.speedAccuracy, course: location.course,
        courseAccuracy: location.courseAccuracy, timestamp: location.timestamp)
      ellipsoidalAltitude = location.ellipsoidalAltitude
      floor = location.floor?.level
      isSimulatedBySoftware = location.sourceInformation?.isSimulatedBySoftware ?? false
      isProducedByAccessory = location.sourceInformation?.isProducedByAccessory ?? false
      systemObject.value = ImmutableObject(object: location)
    }

    /// The fix as Core Location's type.
    ///
    /// An unchanged fix from the system gives back the very object. Any other goes without its
    /// `floor` and `ellipsoidalAltitude`, which no initializer of `CLLocation` takes.
    public var clLocation: CLLocation {
      if let original = systemObject.value?.object as? CLLocation, Location(original) == self {
        return original
      }
      return CLLocation(
        coordinate: coordinate.clCoordinate, altitude: altitude,
        horizontalAccuracy: horizontalAccuracy, verticalAccuracy: verticalAccuracy, course: course,
        courseAccuracy: courseAccuracy, speed: speed, speedAccuracy: speedAccuracy,
        timestamp: timestamp,
        sourceInfo: CLLocationSourceInformation(
          softwareSimulationState: isSimulatedBySoftware,
          andExternalAccessoryState: isProducedByAccessory))
    }
  }

  extension LocationAuthorization {
    // By raw value, because `authorizedWhenInUse` cannot be named on macOS.

    /// Converts Core Location's status. One that a later system adds reads as `.denied`.
    public init(_ status: CLAuthorizationStatus) {
      self = LocationAuthorization(rawValue: status.rawValue) ?? .denied
    }

    /// The status as Core Location's type.
    public var clAuthorizationStatus: CLAuthorizationStatus {
      CLAuthorizationStatus(rawValue: rawValue) ?? .denied
    }
  }

  #if !os(tvOS) && !os(visionOS)
    extension Heading {
      /// Converts Core Location's heading.
      public init(_ heading: CLHeading) {
        self.init(
          magneticHeading: heading.magneticHeading, trueHeading: heading.trueHeading,
          headingAccuracy: heading.headingAccuracy,
          magneticField: SIMD3(heading.x, heading.y, heading.z), timestamp: heading.timestamp)
        systemObject.value = ImmutableObject(object: heading)
      }

      /// The object that this heading was converted from, if any. Only the system can make one.
      public var clHeading: CLHeading? { systemObject.value?.object as? CLHeading }
    }
  #endif

  #if !os(visionOS)
    extension CircularRegion {
      /// Converts Core Location's region.
      public init(_ region: CLCircularRegion) {
        self.init(
          center: Coordinate(region.center), radius: region.radius, identifier: region.identifier,
          notifyOnEntry: region.notifyOnEntry, notifyOnExit: region.notifyOnExit)
      }

      /// Converts a region if it is a circle, and not a beacon's.
      init?(ifCircular region: CLRegion?) {
        guard let circle = region as? CLCircularRegion else { return nil }
        self.init(circle)
      }

      /// The region as Core Location's type.
      public var clRegion: CLCircularRegion {
        let region = CLCircularRegion(
          center: center.clCoordinate, radius: radius, identifier: identifier)
        region.notifyOnEntry = notifyOnEntry
        region.notifyOnExit = notifyOnExit
        return region
      }
    }
  #endif

  extension Placemark {
    /// Converts Core Location's placemark.
    public init(_ placemark: CLPlacemark) {
      self.init(
        coordinate: Coordinate(kCLLocationCoordinate2DInvalid), name: placemark.name,
        thoroughfare: placemark.thoroughfare, subThoroughfare: placemark.subThoroughfare,
        locality: placemark.locality, subLocality: placemark.subLocality,
        administrativeArea: placemark.administrativeArea,
        subAdministrativeArea: placemark.subAdministrativeArea, postalCode: placemark.postalCode,
        country: placemark.country, isoCountryCode: placemark.isoCountryCode,
        inlandWater: placemark.inlandWater, ocean: placemark.ocean,
        areasOfInterest: placemark.areasOfInterest ?? [], timeZone: placemark.timeZone)
      if let known = placemark.location { location = Location(known) }
      #if !os(visionOS)
        region = CircularRegion(ifCircular: placemark.region)
      #endif
      systemObject.value = ImmutableObject(object: placemark)
    }

    /// The object that this placemark was converted from, if any. Only the system can make one.
    public var clPlacemark: CLPlacemark? { systemObject.value?.object as? CLPlacemark }
  }
#endif
