import Foundation
import LocationMocks
import TestSupport
import Testing

struct GPXPropertyTests {
  /// Writes a random track in a random style, with Foundation's numbers and dates as the oracle.
  private struct Writer {
    var random: SeededGenerator
    var coordinates: [Coordinate] = []
    var times: [Date] = []
    var distance = 0.0

    mutating func pick<Value>(_ values: Value...) -> Value {
      values[.random(in: values.indices, using: &random)]
    }

    mutating func document() -> Data {
      let (prefix, space) = (pick("", "gpx:"), pick("", "\n", "\r\n\t", "<!-- - -->"))
      var time = Double(Int64.random(in: -2_000_000_000...4_000_000_000, using: &random))
      var text = "<\(prefix)gpx><\(prefix)trk>"
      for _ in 0..<pick(1, 2, 3) {
        text += "\(space)<\(prefix)trkseg>"
        for index in 0..<pick(1, 2, 5) {
          time += times.count == 1 ? 1 : pick(0, 0.5, 1, 86_400 * 40)
          text += space + point(at: time, prefix: prefix, isFirst: index == 0)
        }
        text += "</\(prefix)trkseg>"
      }
      text += "</\(prefix)trk>\(space)</\(prefix)gpx>"
      return text.saved(as: pick(.utf8, .utf16, .isoLatin1)) ?? Data()
    }

    private mutating func point(at time: Double, prefix: String, isFirst: Bool) -> String {
      let numbers = [90.0, 180].map {
        String(
          format: pick("%.0f", "%.6f", "%.13f", "%.17g", "%e"),
          Double.random(in: -$0...$0, using: &random))
      }
      let coordinate = Coordinate(
        latitude: Double(numbers[0]) ?? .nan, longitude: Double(numbers[1]) ?? .nan)
      if !isFirst, let last = coordinates.last { distance += last.distance(to: coordinate) }
      coordinates.append(coordinate)
      let date = Date(timeIntervalSince1970: time)
      times.append(date)
      let style = Date.ISO8601FormatStyle(
        timeZoneSeparator: pick(.colon, .omitted), includingFractionalSeconds: true,
        timeZone: TimeZone(secondsFromGMT: pick(0, 3600, -34_200, 50_400)) ?? .gmt)
      let (latitude, longitude) = ("lat='\(numbers[0])'", "lon=\"\(numbers[1])\"")
      return "<\(prefix)trkpt \(pick("\(latitude) \(longitude)", "\(longitude)\n\(latitude)"))>"
        + "<\(prefix)name>é</\(prefix)name><\(prefix)time>\(style.format(date))</\(prefix)time>"
        + "</\(prefix)trkpt>"
    }
  }

  @Test func whatIsWrittenIsReadBackAndPlayedInFull() throws {
    for seed in 0..<40 as Range<UInt64> {
      var writer = Writer(random: SeededGenerator(seed: seed))
      let route = try Route(gpx: writer.document())
      #expect(route.locations.map(\.coordinate) == writer.coordinates, "seed \(seed)")
      #expect(route.locations.map(\.timestamp) == writer.times, "seed \(seed)")
      #expect(abs(route.distance - writer.distance) < 1e-6, "seed \(seed)")

      let rig = Rig()
      rig.fetcher.startUpdatingLocation()
      rig.fetcher.follow(route)
      rig.timeline.runUntilIdle()
      #expect(rig.spy.fixes.map(\.coordinate) == writer.coordinates, "seed \(seed)")
      #expect(rig.spy.fixes.offsets == route.locations.offsets, "seed \(seed)")
    }
  }

  /// Mutates sample files: 300 times, or for as many seconds as UNDERSTUDY_FUZZ_SECONDS says.
  @Test func aMutatedFileGivesASoundRouteOrAnErrorWithALine() throws {
    let seconds = ProcessInfo.processInfo.environment["UNDERSTUDY_FUZZ_SECONDS"].flatMap(Int.init)
    let deadline = seconds.map { ContinuousClock.now + .seconds($0) }
    var samples = [Array(cleanGPX.utf8), Array(cleanGPX.data(using: .utf16) ?? Data())]
    if deadline != nil, let folder = sharedFile("gpx") {
      samples += try FileManager.default.contentsOfDirectory(atPath: folder.path).sorted()
        .filter { $0.hasSuffix(".gpx") }
        .map { Array(try Data(contentsOf: folder.appendingPathComponent($0))) }
    }
    var (seed, accepted): (UInt64, Int) = (0, 0)
    while deadline.map({ .now < $0 }) ?? (seed < 300) {
      seed += 1
      var random = SeededGenerator(seed: seed)
      var bytes = samples[Int(seed) % samples.count]
      for _ in 0...Int.random(in: 0...3, using: &random) { mutate(&bytes, using: &random) }
      do {
        let route = try Route(gpx: Data(bytes))
        accepted += 1
        try #require(isSound(route), "seed \(seed)")
      } catch let error as RouteError {
        try #require((1...bytes.count + 1).contains(error.line ?? 0), "seed \(seed): \(error)")
      }
    }
    #expect(accepted > 0 && accepted < seed)
    if deadline != nil { print("Mutated \(seed) GPX files, of which \(accepted) were read.") }
  }

  private func isSound(_ route: Route) -> Bool {
    let locations = route.locations
    let isInOrder = zip(locations, locations.dropFirst()).allSatisfy {
      $0.timestamp <= $1.timestamp
    }
    let timeline = Timeline()
    var played = 0
    let refusals = failures {
      let fetcher = MockLocationFetcher(timeline: timeline)
      let spy = DelegateSpy(fetcher)
      fetcher.startUpdatingLocation()
      fetcher.startMonitoring(
        for: CircularRegion(center: locations[0].coordinate, radius: 9, identifier: "a"))
      fetcher.follow(route, every: max(route.duration / 3, .seconds(1)))
      timeline.runUntilIdle()
      played = spy.fixes.count
    }
    return isInOrder && route.distance.isFinite && (played > 0 || refusals.count == 1)
      && locations.allSatisfy { $0.coordinate.isValid && $0.speed.isFinite && $0.course < 360 }
  }

  private func mutate(_ bytes: inout [UInt8], using random: inout SeededGenerator) {
    let pieces = [
      "<", ">", "/", "\"", "&", "&#", "&#x0;", "<!--", "<![CDATA[", "<!DOCTYPE [", "<?", "<?a?>",
      "]]>", "-", ".",
      ",",
      "e308", "e-320", "99999999999999999999", "nan", ":", "\0", "</trkseg><trkseg>",
      "<trkpt lat='-90' lon='180'/>", "<time>9999-12-31T23:59:60+14</time>",
      "<time>0000-01-01</time>",
    ]
    let start = Int.random(in: 0...bytes.count, using: &random)
    let range = start..<min(start + .random(in: 0...40, using: &random), bytes.count)
    switch Int.random(in: 0..<6, using: &random) {
    case 0: bytes.removeSubrange(range)
    case 1:
      bytes.insert(
        contentsOf: Array(bytes[range]), at: .random(in: 0...bytes.count, using: &random))
    case 2: bytes.replaceSubrange(range.prefix(1), with: [.random(in: 0...255, using: &random)])
    case 3:
      if let digit = bytes[start...].firstIndex(where: { $0 >= 48 && $0 <= 57 }) {
        bytes[digit] = .random(in: 48...57, using: &random)
      }
    default:
      bytes.insert(contentsOf: pieces[.random(in: pieces.indices, using: &random)].utf8, at: start)
    }
  }
}
