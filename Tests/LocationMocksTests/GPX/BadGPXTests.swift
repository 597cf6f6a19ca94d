import Foundation
import Testing

@testable import LocationMocks

struct BadGPXTests {
  private func problem(_ text: String) -> String? { complaint { try Route(gpx: Data(text.utf8)) } }

  @Test(arguments: [
    (
      "46.501", "91",
      "Line 6: The latitude 91.0 is not between -90 and 90. Check that latitude and longitude are not swapped."
    ),
    ("-13.25", "-180.5", "Line 5: The longitude -180.5 is not between -180 and 180."),
    ("46.501", "46°30'N", #"Line 6: The latitude "46°30\'N" is not a number of degrees."#),
    ("46.501", "NaN", #"Line 6: The latitude "NaN" is not a number of degrees."#),
    ("46.501", "0x1F", #"Line 6: The latitude "0x1F" is not a number of degrees."#),
    ("lon=", "lng=", "Line 5: <trkpt> has no lon attribute."),
    ("\"46.501\"", "46.501", "Line 6: An attribute needs a value in straight quotes."),
    ("101<", "high<", #"Line 6: The elevation "high" is not a number."#),
    (
      "101<", "1,010<",
      #"Line 6: The comma in the elevation "1,010" could mark decimals or thousands. Use a point for decimals, and nothing for thousands."#
    ),
    (
      "101</ele>", "101</ele",
      #"Line 6: A tag is not closed with ">", or its attributes are malformed."#
    ),
    (
      "<ele>101", "<ele <x>101",
      #"Line 6: A "<" or "&" is not markup, or a tag is not closed. In text, write &lt; or &amp;."#
    ),
    (
      "Café", "1 < 2",
      #"Line 4: A "<" or "&" is not markup, or a tag is not closed. In text, write &lt; or &amp;."#
    ),
    ("Café", "Caf\u{1}", "Line 4: XML does not allow the character U+0001. Remove it."),
    ("Café", "Caf\0e", "Line 4: XML does not allow the character U+0000. Remove it."),
    ("Café", "Caf\u{FFFE}", "Line 4: XML does not allow the character U+FFFE. Remove it."),
    ("Café", "<![CDATA[\u{1B}]]>", "Line 4: XML does not allow the character U+001B. Remove it."),
    ("Café", "<!-- \u{8} -->", "Line 4: XML does not allow the character U+0008. Remove it."),
    ("Café", "&#10;&#x1f;", "Line 4: XML does not allow the character &#x1f;. Remove it."),
    ("Café", "&#55357;", "Line 4: XML does not allow the character &#55357;. Remove it."),
    ("46.501", "46.501\u{B}", "Line 6: XML does not allow the character U+000B. Remove it."),
    ("</trkseg>", "", "Line 7: Another tag is closed while <trkseg> from line 4 is still open."),
    (
      "50Z</time></trkpt>", "50Z</time>",
      "Line 6: <trkpt> starts before the one before it is closed."
    ),
    (
      "</gpx>", "</gpx>\n<gpx/>",
      "Line 9: The file goes on after </gpx>. Keep one document in a file."
    ),
    (
      "</gpx>", "</gpx></gpx>",
      "Line 8: The file goes on after </gpx>. Keep one document in a file."
    ),
    (
      "  </trkseg></trk>\n</gpx>", "",
      "Line 6: The file is cut off: it ends inside <trkseg> from line 4."
    ),
    ("<gpx ", "<kml ", "Line 2: This is not GPX: it starts with <kml>, not <gpx>."),
    ("<?xml", "{", "Line 1: This is not GPX: it starts with text, not <gpx>."),
    (
      "trkpt", "point",
      "Line 2: The file has no points: no <trkpt>, <rtept> or <wpt> with a position."
    ),
  ])
  func anErrorHasItsLineAndCauseWithAnyLineEnding(old: String, new: String, expected: String) {
    for ending in ["\n", "\r\n", "\r"] {
      let text = cleanGPX.replacingOccurrences(of: old, with: new)
      #expect(problem(text.replacingOccurrences(of: "\n", with: ending)) == expected)
    }
  }

  @Test(arguments: [
    "01/02/2024 10:00", "2023-02-29T00:00:00Z", "2024-13-01", "2024-01-01T24:00:01Z",
    "2024-01-01T00:60:00Z", "2024-01-01T00:00:Z",
    "2024-01-01T00:00:00+01:", "2024-01-01 01:00:00 PM", "2024-01-01 01:00:00 CET", "1709251200",
    "2024-01-01T00€00:00Z",
  ])
  func aTimeIsNeverGuessed(time: String) {
    #expect(
      problem("<gpx><wpt lat='0' lon='0'><time>\(time)</time></wpt></gpx>")
        == "Line 1: The time \"\(time)\" is not a date such as 2024-05-17T09:30:00Z.")
  }

  @Test(arguments: ["speed", "course", "hdop", "vdop"])
  func aBadFieldIsNamed(field: String) {
    #expect(
      problem("<gpx><wpt lat='0' lon='0'><\(field)>1e999</\(field)></wpt></gpx>")
        == "Line 1: The \(field) \"1e999\" is not a number.")
  }

  @Test func aFileThatIsCutAnywhereIsRefused() {
    let bytes = Data(cleanGPX.utf8)
    let reasons = (0..<bytes.count).map {
      complaint { [count = $0] in try Route(gpx: bytes.prefix(count)) } ?? ""
    }
    let others = reasons.filter { !$0.contains(": The file is cut off: it ends inside ") }
    #expect(Set(others) == ["Line 1: The file is empty."] && others.count == 3)
  }

  @Test func aDocumentTypeIsRefused() {
    #expect(
      problem("<!-- <gpx> -->\n<!DOCTYPE gpx [<!ENTITY a '1'>]><gpx><wpt lat='&a;' lon='0'/></gpx>")
        == "Line 2: The file has a <!DOCTYPE>, which GPX does not use. Remove it.")
  }

  @Test func aBadWaypointCountsOnlyIfWaypointsAreUsed() {
    let (waypoint, track) = ("<wpt lat='' lon='1'/>", "<trk><trkpt lat='1' lon='1'/></trk>")
    #expect(problem("<gpx>\(waypoint)<rte><rtept><ele>?</ele></rtept></rte>\(track)</gpx>") == nil)
    #expect(
      problem("<gpx><wpt lat='1' lon='1'/>\n\(waypoint)\n<wpt/></gpx>")
        == #"Line 2: The latitude "" is not a number of degrees."#)
  }

  @Test func aFileOfZerosIsRefusedByItsStart() {
    #expect(
      complaint { try Route(gpx: Data(count: 100_001)) }
        == "Line 1: This is not GPX: its first 100 kB are blank.")
  }

  @Test func limitsAreStated() {
    #expect(
      problem("<gpx>" + String(repeating: "<a>", count: 1000))
        == "Line 1: Elements are nested more than 1000 deep.")
    #expect(
      throws: RouteError(
        "The file has more than 5 million points. Use a part of the track.", line: 6)
    ) {
      try GPXReader.points(in: Data(cleanGPX.utf8), limit: 1)
    }
    #expect(
      complaint { try Route(gpx: Data([0x1F, 0x8B, 8, 0])) }
        == "Line 1: The file is compressed. Unpack it first.")
  }

  @Test func aFileThatCannotBeReadSaysWhere() throws {
    let folder = FileManager.default.temporaryDirectory.appendingPathComponent(UUID().uuidString)
    try FileManager.default.createDirectory(at: folder, withIntermediateDirectories: true)
    defer { try? FileManager.default.removeItem(at: folder) }
    let file = folder.appendingPathComponent("run.gpx")
    #expect(
      complaint { try Route(contentsOf: file) } == "run.gpx: There is no file at \(file.path).")
    #expect(
      complaint { try Route(contentsOf: folder) }
        == "\(folder.lastPathComponent): \(folder.path) is not a file that can be read.")
    #expect(
      complaint { try Route(contentsOf: #require(URL(string: "routes/run.gpx"))) }
        == "run.gpx: A route is read only from a file URL. Save the file beside your tests.")

    try Data(cleanGPX.utf8).write(to: file)
    #expect(try Route(contentsOf: file).locations.count == 2)

    // The file is sparse, so it takes no room.
    let handle = try FileHandle(forWritingTo: file)
    try handle.truncate(atOffset: 1_000_000_001)
    try handle.close()
    #expect(
      complaint { try Route(contentsOf: file) }
        == "run.gpx: The file has 1000000001 bytes, and the limit is 1 GB. Use a part of the track."
    )
  }
}
