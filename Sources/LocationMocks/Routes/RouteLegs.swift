import Foundation

/// The length and the direction of the leg that leads to each point. The first has none.
struct RouteLegs {
  private(set) var lengths: [Double] = [0]
  private var bearings: [Double] = [-1]

  init(_ points: [RoutePoint]) {
    lengths.reserveCapacity(points.count)
    bearings.reserveCapacity(points.count)
    for index in points.indices.dropFirst() {
      let path = ShortestPath(from: points[index - 1].coordinate, to: points[index].coordinate)
      lengths.append(path.distance)
      bearings.append(path.distance > 0 ? path.bearing : -1)
    }
  }

  /// Returns the points as fixes, with the speed and the course that their source left out.
  func locations(of points: [RoutePoint], times: [Double]) -> [Location] {
    points.indices.map { index in
      let point = points[index]
      var (speed, course) = (-1.0, -1.0)
      let leg = index == 0 || point.startsSegment ? index + 1 : index
      if leg < points.count, !points[leg].startsSegment {
        let seconds = times[leg] - times[leg - 1]
        if seconds > 0 { speed = lengths[leg] / seconds }
        course = bearings[leg]
      }
      if !point.speed.isNaN { speed = point.speed }
      if !point.course.isNaN { course = point.course }
      let hasAltitude = !point.altitude.isNaN
      // Apps ignore a speed or a course whose accuracy is negative.
      return Location(
        coordinate: point.coordinate, altitude: hasAltitude ? point.altitude : nil,
        horizontalAccuracy: point.horizontalAccuracy,
        verticalAccuracy: hasAltitude ? point.verticalAccuracy : nil, speed: speed,
        speedAccuracy: speed < 0 ? -1 : 0, course: course, courseAccuracy: course < 0 ? -1 : 0,
        timestamp: Date(timeIntervalSince1970: times[index]))
    }
  }
}
