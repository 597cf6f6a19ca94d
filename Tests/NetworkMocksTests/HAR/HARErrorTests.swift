import Foundation
import NetworkMocks
import Testing

@Suite struct HARErrorTests {
  private func problem(_ load: () throws -> Void) -> String? {
    do { try load() } catch {
      return "\(error.localizedDescription.components(separatedBy: "test.har").last ?? "")"
    }
    return nil
  }

  @Test(arguments: [
    (" \n", ": It is empty."), ("PK\u{3}\u{4}", ": It is compressed. Unpack it first."),
    ("<html>", ": It is not a HAR file. It is not a JSON object."),
    (#"{"log":{}}"#, ": It is not a HAR file. It has no list named log.entries."),
    (#"{"log":{"entries":{}}}"#, ": It is not a HAR file. It has no list named log.entries."),
    (#"{"log":{"entries":[]}"#, ": It is not valid JSON. The text is cut off."),
    (#"{"log":{"entries":[1]}}"#, ", entry 1: It is not an object."),
  ])
  func aBadFile(_ text: String, _ expected: String) {
    #expect(problem { _ = try replaying(Data(text.utf8)) } == expected)
  }

  /// The cause is in Foundation's words, which differ between platforms.
  @Test(arguments: [
    "{\n\"log\":x}", "{\"x\":\n" + String(repeating: "[", count: 10_001),
    harText(["\n" + harEntry(response: #""content":{"text":"\x"}"#)]),
    harText(["\n" + harEntry(status: "0200")]),
  ])
  func badSyntaxIsNamedWithItsLine(_ text: String) throws {
    let found = try #require(problem { _ = try replaying(Data(text.utf8)) })
    #expect(found.hasPrefix(": It is not valid JSON. ") && found.contains("line 2"), "\(found)")
  }

  static let badEntries: [(String, String)] = [
    ("{}", "request.url: It is missing."),
    (harEntry("a/b"), "request.url: It is not an absolute URL."),
    (harEntry("https://a b/"), #"request.url: It is not a valid URL."#),
    (harEntry(method: ""), "request.method: It is missing."),
    (harEntry(method: "G T"), #"request.method: "G T" is not a method."#),
    (harEntry(status: "null"), "response.status: It is missing."),
    (harEntry(status: #""OK""#), "response.status: It is not a number."),
    (
      harEntry(status: "1e300"),
      "response.status: It must be a status code, or 0 for a request that failed."
    ),
    (harEntry(response: #""content":{"text":1}"#), "response.content.text: It is not a string."),
    (harEntry(response: #""headers":{}"#), "response.headers: It is not a list."),
  ]

  @Test(arguments: badEntries) func aBadEntry(_ entry: String, _ expected: String) {
    #expect(problem { _ = try replaying(harEntry(), entry) } == ", entry 2, " + expected)
  }

  @Test func aFileThatIsMissingTooLargeOrNoFile() throws {
    let (scratch, network) = (try Scratch(), MockNetwork())
    #expect(
      problem { try network.replay(har: scratch.file("test.har")) }
        == ": There is no such file. Record it first, or check the path.")
    #expect(
      problem { try network.replay(har: url("app://a/test.har")) }
        == ": It is not a file. Pass a file URL.")
    let sparse = try FileHandle(forWritingTo: scratch.file("test.har", Data()))
    try sparse.truncate(atOffset: 1 << 30 + 1)
    try sparse.close()
    #expect(
      problem { try network.replay(har: scratch.file("test.har")) }
        == ": It is larger than the limit of 1 GiB. Export fewer requests.")
  }
}
