import Foundation
import Understudy

#if canImport(FoundationXML)
  import FoundationXML
#endif

let locationBenchmarks: [Benchmark] = [
  Benchmark("location.read") {
    let data = trackGPX(points: 100_000)
    let times = try await best(
      of: 7, { try reading(data, points: 100_000) }, { try parsing(data, for: IdleDelegate()) },
      { try parsing(data, for: nil) })
    report(
      "reading 100,000 points of GPX", times[0] * 1e3, "ms",
      beside: "XMLParser with a delegate that does nothing", times[1] * 1e3, target: .atMost(4))
    report("the same", times[0] * 1e3, "ms", beside: "with no delegate", times[2] * 1e3)
    let zeros = Data(count: 100_000_000)
    let refusal = try seconds { try require((try? Route(gpx: zeros)) == nil, "zeros were read") }
    report("refusing 100 MB of zeros", refusal, "s", target: .atMost(1))
  },

  Benchmark("location.play") {
    let route = try Route(gpx: trackGPX(points: 100_000))
    let times = try await best(
      of: 5, { try playing(route) }, { try playing(route, regions: 20) },
      { try await Task.detached { try playing(route) }.value })
    report("playing 100,000 points", times[0], "s")
    for (what, time) in [("past 20 regions", times[1]), ("off the main thread", times[2])] {
      report("the same \(what)", time, "s", beside: "plain", times[0])
    }
  },

  Benchmark("location.time") {
    let (small, large) = (trackGPX(points: 100_000), trackGPX(points: 1_000_000))
    let (short, long) = (try Route(gpx: small), try Route(gpx: large))
    let times = try await best(
      of: 5, { try reading(large, points: 1_000_000) },
      { try reading(small, points: 100_000, copies: 10) },
      { try playing(long) }, { try playing(short) })
    for (what, index) in [("reading", 0), ("playing", 2)] {
      report(
        "\(what) 1,000,000 points", times[index], "s", beside: "100,000", times[index + 1],
        target: .atMost(13))
    }
  },

  Benchmark("location.memory") {
    // The peak only rises, so the small route goes first.
    let before = residentMegabytes
    let peaks = try [100_000, 1_000_000].map { points in
      _ = try playing(Route(gpx: trackGPX(points: points)))
      return peakMegabytes - before
    }
    report(
      "holding, reading and playing 1,000,000 points", peaks[1], "MB", beside: "100,000", peaks[0],
      target: .atMost(13))
  },
]

/// The mean time for one copy. All are kept, so that a small route pays for fresh memory as a large
/// one does, and as it would in a test, instead of reusing what the last round freed.
private func reading(_ data: Data, points: Int, copies: Int = 1) throws -> Double {
  var routes: [Route] = []
  let time = try seconds { routes = try (0..<copies).map { _ in try Route(gpx: data) } }
  try require(routes.allSatisfy { $0.locations.count == points }, "points were lost")
  return time / Double(copies)
}

private final class IdleDelegate: NSObject, XMLParserDelegate {}

/// With no delegate the parser only checks the XML, and makes no names or text.
private func parsing(_ data: Data, for delegate: IdleDelegate?) throws -> Double {
  // As a stream, because on Linux XMLParser fails on data of this size.
  let parser = XMLParser(stream: InputStream(data: data))
  parser.delegate = delegate
  return try withExtendedLifetime(delegate) {
    try seconds { try require(parser.parse() && parser.parserError == nil, "XMLParser failed") }
  }
}

private func playing(_ route: Route, regions: Int = 0) throws -> Double {
  let (timeline, counter) = (Timeline(), Counter())
  let fetcher = MockLocationFetcher(timeline: timeline)
  fetcher.locationFetcherDelegate = counter
  fetcher.startUpdatingLocation()
  for index in 0..<regions {
    let center = route.locations[(index + 1) * 4000].coordinate
    fetcher.startMonitoring(
      for: CircularRegion(center: center, radius: 100, identifier: "\(index)"))
  }
  let time = seconds {
    fetcher.follow(route)
    timeline.runUntilIdle()
  }
  try require(counter.fixes == route.locations.count, "\(counter.fixes) fixes came")
  try require(counter.entries == regions, "\(counter.entries) regions were entered")
  return withExtendedLifetime(fetcher) { time }
}

private final class Counter: LocationFetcherDelegate {
  var fixes = 0
  var entries = 0

  func locationFetcher(_: any LocationFetcher, didUpdateLocations locations: [Location]) {
    fixes += locations.count
  }

  func locationFetcher(_: any LocationFetcher, didEnterRegion _: CircularRegion) { entries += 1 }
}

/// A track as a watch writes it: a point each second, with its elevation and time.
private func trackGPX(points: Int) -> Data {
  func digits(_ number: Int, _ scale: Int) -> Substring {
    String(scale + number % scale).dropFirst()
  }
  func degrees(_ units: Int) -> String { "\(units / 10_000_000).\(digits(units, 10_000_000))" }
  var data = Data(capacity: points * 110)
  data += Data(
    """
    <?xml version="1.0" encoding="UTF-8"?>
    <gpx version="1.1" creator="Understudy" xmlns="http://www.topografix.com/GPX/1/1"><trk><trkseg>

    """.utf8)
  for index in 0..<points {
    let time = [index / 3600 % 24, index / 60 % 60, index % 60].map { digits($0, 100) }
    data += Data(
      """
      <trkpt lat="\(degrees(300_000_000 + index * 251))" \
      lon="\(degrees(130_000_000 + index * 97 + index % 7 * 20))"><ele>\(400 + index % 90).5</ele>\
      <time>2024-05-\(digits(1 + index / 86_400, 100))T\(time.joined(separator: ":"))Z</time></trkpt>

      """.utf8)
  }
  data += Data("</trkseg></trk></gpx>\n".utf8)
  return data
}
