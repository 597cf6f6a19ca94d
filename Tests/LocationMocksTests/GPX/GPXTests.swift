import Foundation
import LocationMocks
import TestSupport
import Testing

let cleanGPX = """
  <?xml version="1.0" encoding="UTF-8"?>
  <gpx version="1.1" creator="Zoë" xmlns="http://www.topografix.com/GPX/1/1">
    <metadata><time>1999-01-01T00:00:00Z</time></metadata>
    <trk><name>Café</name><trkseg>
      <trkpt lat="46.5" lon="-13.25"><ele>100.5</ele><time>2024-02-29T23:59:50Z</time></trkpt>
      <trkpt lat="46.501" lon="-13.25"><ele>101</ele><time>2024-03-01T00:00:10Z</time></trkpt>
    </trkseg></trk>
  </gpx>
  """

struct GPXTests {
  private let clean: Route

  init() throws { clean = try Route(gpx: Data(cleanGPX.utf8)) }

  @Test(.enabled(if: sharedFile("gpx/expected.tsv") != nil))
  func publicFilesAgreeWithAnIndependentReader() throws {
    let table = try String(contentsOf: #require(sharedFile("gpx/expected.tsv")), encoding: .utf8)
    let rows = table.split(separator: "\n").dropFirst().map { $0.split(separator: "\t") }
    #expect(rows.count > 10)
    for row in rows {
      let url = try #require(sharedFile("gpx/\(row[0])"))
      guard row[1] != "none" else {
        #expect(
          complaint { try Route(contentsOf: url) }
            == "\(row[0]), line 2: The file has no points: no <trkpt>, <rtept> or <wpt> with a position."
        )
        continue
      }
      let route = try Route(contentsOf: url)
      #expect(route.locations.count == Int(row[2]), "\(row[0])")
      #expect(abs(route.distance - (Double(row[3]) ?? .nan)) < 0.001, "\(row[0])")
    }
  }

  @Test func aCleanFileGivesItsValues() {
    #expect(clean.locations.map(\.description) == ["46.5, -13.25 ±5 m", "46.501, -13.25 ±5 m"])
    #expect(clean.locations.map(\.altitude) == [100.5, 101])
    #expect(
      clean.locations.map(\.timestamp.timeIntervalSince1970) == [1_709_251_190, 1_709_251_210])
    #expect(clean.locations.map { ($0.speed * 100).rounded() } == [556, 556])
  }

  @Test(arguments: [
    (String.Encoding.utf8, ""), (.utf8, "\u{FEFF}"), (.utf16LittleEndian, "\u{FEFF}"),
    (.utf16BigEndian, "\u{FEFF}"), (.isoLatin1, ""),
  ])
  func everyEncodingReadsTheSame(encoding: String.Encoding, mark: String) throws {
    let data = try #require((mark + cleanGPX).saved(as: encoding))
    #expect(try Route(gpx: data).locations == clean.locations)
  }

  @Test(arguments: [
    ("<?xml", "\r\n\n  <?xml"), ("\n", "\r\n"), ("\n", "\r"), ("\n", ""), ("\"", "'"),
    ("</gpx>", "</gpx >\n<!-- end -->"), ("lat=", "\n\tLAT = "), ("<ele>", "<ele>\n "),
    ("46.5\"", "+4.65E1\""), ("46.5\"", " 46,500 \""), ("100.5", "100,5"),
    ("46.501", "46.50100000000000000"), ("-13.25", "&#45;13&#x2E;25"),
    ("100.5", "<![CDATA[100]]><!-- <ele> -->.5"),
    ("Café", "R&amp;D <![CDATA[<!DOCTYPE html><trkpt>]]> >"),
    ("<trkseg>", "<trkseg/><?skip <trkpt>?><trkseg note='a > b'>"),
    ("</trkpt>", "<x:time>?</x:time><extensions><ele>9</ele><wpt/></extensions></trkpt>"),
    ("</trkpt>", "<speed/><hdop>0</hdop><course>-1</course><vdop>NaN</vdop></trkpt>"),
    ("<trk>", "<?empty?><![CDATA[]]><trk>"),
    ("</trkpt>", "<extensions><hAcc>good</hAcc><x:speed>36</x:speed></extensions></trkpt>"),
    ("</trk>", "</trk><wpt lat='1' lon='1'/><rte><rtept lat='2' lon='2'/></rte>"),
    ("</trk>", "</trk><extensions><trk><trkpt lat='1' lon='1'/></trk></extensions>"),
    ("<trkseg>", "<trkseg><trkpt><ele>30</ele></trkpt>"),
    ("</trkpt>", "</trkpt><trkpt lat='' lon=''/><trkpt lat='NaN' lon='NaN'/>"),
  ])
  func otherSpellingsReadTheSame(old: String, new: String) throws {
    let text = cleanGPX.replacingOccurrences(of: old, with: new)
    #expect(text != cleanGPX)
    #expect(try Route(gpx: Data(text.utf8)).locations == clean.locations)
  }

  @Test func aNamespacePrefixReadsTheSame() throws {
    let text = cleanGPX.replacingOccurrences(
      of: "<(/?)([a-z])", with: "<$1g:$2", options: .regularExpression)
    #expect(text.contains("</g:trkpt>"))
    #expect(try Route(gpx: Data(text.utf8)).locations == clean.locations)
  }

  @Test(arguments: [
    "2024-03-01T00:00:00", "2024-03-01T01:30:00+01:30", "2024-02-29T19:00:00-0500",
    "2024-03-01T02:00:00+02", "2024-03-01T00:00:00.0000000Z", "2024-03-01 00:00:00",
    "2024-03-01T01:00:00&#43;01:00",
  ])
  func everySpellingOfATimeReadsTheSame(time: String) throws {
    let route = try route("<wpt lat='0' lon='0'><time>\(time)</time></wpt>")
    #expect(route.locations[0].timestamp.timeIntervalSince1970 == 1_709_251_200)
  }

  @Test func fractionsAndOffsetsCount() throws {
    let times = [
      "2024-03-01T00:30:00+01:00", "2024-03-01T00:30:00Z", "2024-03-01T00:30:00.5Z",
      "2024-03-01T00:30:00-00:15", "2024-03-01T01:30:00Z", "2024-03-02T00:30:00Z",
    ]
    let points = times.map { "<wpt lat='0' lon='0'><time>\($0)</time></wpt>" }
    let dates = try route(points.joined()).locations.map(\.timestamp.timeIntervalSince1970)
    #expect(dates.map { $0 - 1_709_251_200 } == [-1800, 1800, 1800.5, 2700, 5400, 88_200])
  }

  @Test func aFileFromXcodeIsItsWaypoints() throws {
    let route = try route(
      """
      <!-- Provide one or more waypoints containing a latitude/longitude pair. -->
      <wpt lat="37.331705" lon="-122.030237"><name>A</name><time>2014-09-24T14:55:37Z</time></wpt>
      <wpt lat="37.332" lon="-122.03"><name>B</name><time>2014-09-24T14:55:47.25Z</time></wpt>
      """)
    #expect(route.duration == .milliseconds(10_250))
  }

  @Test func thePointsOwnMeasurementsWin() throws {
    let fields = "<ele>1</ele><speed>2.5</speed><course>360</course><hdop>4</hdop><vdop>6</vdop>"
    let fix = try route("<wpt lat='0' lon='0'>\(fields)</wpt><wpt lat='0' lon='1'/>").locations[0]
    #expect(
      [fix.speed, fix.course, fix.horizontalAccuracy, fix.verticalAccuracy] == [2.5, 0, 20, 30])
  }

  @Test(
    arguments: [
      (
        "Apple Health Export",
        "<extensions><speed>1.5</speed><course>90</course><hAcc>65</hAcc><vAcc>12</vAcc></extensions>",
        [1.5, 90, 65, 12]
      ),
      (
        "Garmin Connect",
        "<extensions><ns3:TrackPointExtension><ns3:hr>99</ns3:hr><ns3:speed>4.5</ns3:speed>"
          + "<ns3:course>45</ns3:course></ns3:TrackPointExtension></extensions>", [4.5, 45, 5, 5]
      ),
      (
        "OsmAnd+",
        "<hdop>12</hdop><extensions><osmand:speed>2</osmand:speed>"
          + "<osmand:bearing>30</osmand:bearing></extensions>", [2, 30, 12, 5]
      ),
      (
        "", "<hdop>2</hdop><extensions><hAcc>3</hAcc><speed>-1</speed></extensions>",
        [-1, -1, 3, 5]
      ),
      (
        "OpenTracks",
        "<extensions><opentracks:accuracy_horizontal>48.5</opentracks:accuracy_horizontal>"
          + "<opentracks:accuracy_vertical>9</opentracks:accuracy_vertical></extensions>",
        [-1, -1, 48.5, 9]
      ),
      (
        "OpenTracks",
        "<extensions><gpxtpx:TrackPointExtension><gpxtpx:speed>3</gpxtpx:speed>"
          + "<opentracks:accuracy_horizontal>48.5</opentracks:accuracy_horizontal>"
          + "</gpxtpx:TrackPointExtension></extensions>", [3, -1, 48.5, 5]
      ),
      ("OsmAnd+", "<hdop>-1</hdop>", [-1, -1, 5, 5]),
      ("", "<extensions><hAcc>-1</hAcc><vAcc>-1</vAcc></extensions>", [-1, -1, -1, -1]),
    ] as [(String, String, [Double])])
  func whatTheDeviceRecordedIsKept(creator: String, fields: String, expected: [Double]) throws {
    let text = "<gpx creator='\(creator)'><wpt lat='0' lon='0'><ele>1</ele>\(fields)</wpt></gpx>"
    let fix = try Route(gpx: Data(text.utf8)).locations[0]
    #expect([fix.speed, fix.course, fix.horizontalAccuracy, fix.verticalAccuracy] == expected)
  }

  @Test func oneTimeThroughoutCountsAsMissing() throws {
    let points = [0, 1].map { "<wpt lat='0' lon='\($0)'><time>2024-01-01T00:00:00Z</time></wpt>" }
    #expect(try route(points.joined(), speed: 111_319.4908).locations.offsets == [0, 1])
    let withGap = points.joined() + "<wpt lat='0' lon='2'/>"
    #expect(try route(withGap, speed: 111_319.4908).locations.offsets == [0, 1, 2])
  }

  @Test(.enabled(if: sharedFile("gpx/Mojstrovka.gpx") != nil))
  func aPublicTrackOfPlaceholdersIsWalked() throws {
    let route = try Route(contentsOf: #require(sharedFile("gpx/Mojstrovka.gpx")))
    #expect(abs(route.duration / .seconds(1) - route.distance / Route.walkingSpeed) < 0.001)
  }

  @Test(
    arguments: [
      ("rtept", [0, 30, 20, 35, 10], true), ("rtept", [0, 1, 2, 3, 4], true),
      ("rtept", [0, 900, 800, 1800, 2700], true), ("rtept", [0, 600, 1200, 1800, 2400], false),
      ("wpt", [0, 1, 2, 3, 4], false),
    ] as [(String, [Double], Bool)])
  func theTimesOfEditingAreNotPlayed(tag: String, times: [Double], areOfEditing: Bool) throws {
    let points = times.enumerated().map { index, time in
      let date = Date(timeIntervalSince1970: 1_577_880_000 + time).formatted(.iso8601)
      return "<\(tag) lat='48.\(index)' lon='8'><time>\(date)</time></\(tag)>"
    }
    let route = try route("<rte>\(points.joined())</rte>", speed: 15)
    let expected = areOfEditing ? route.distance / 15 : times[4]
    #expect(abs(route.duration / .seconds(1) - expected) < 0.001)
  }

  @Test func gapsBetweenRoutesDoNotCount() throws {
    let routes = [0, 5].map {
      "<rte><rtept lat='0' lon='\($0)'/><rtept lat='0' lon='\($0 + 1)'/></rte>"
    }
    let route = try route("<wpt lat='9' lon='9'/>" + routes.joined())
    #expect(route.locations.count == 4 && abs(route.distance - 2 * 111_319.4908) < 0.001)
  }

  @Test(arguments: [
    "0001-01-01T00:00:00", "1899-12-30T00:00:00Z", "1901-12-13T20:45:52.2073437Z",
    "1970-01-01T00:00:00Z",
    "9999-12-31T00:00:00Z",
  ])
  func aPlaceholderDateCountsAsMissing(placeholder: String) throws {
    func offsets(_ first: String, _ last: String) throws -> [Double] {
      try route(
        """
        <wpt lat="1" lon="1">\(first)</wpt>
        <wpt lat="1.001" lon="1"><time>2024-01-01T00:00:00Z</time></wpt>
        <wpt lat="1.002" lon="1"><time>2024-01-01T00:01:00Z</time></wpt>
        <wpt lat="1.003" lon="1">\(last)</wpt>
        """
      ).locations.offsets
    }
    let time = "<time>\(placeholder)</time>"
    #expect(try offsets(time, time) == offsets("", ""))
  }
}
