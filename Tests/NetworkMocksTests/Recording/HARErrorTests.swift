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
    ("<html>", #": It is not a HAR file. Expected an object on line 1, but found "<"."#),
    (#"{"log":{}}"#, ": It is not a HAR file. It has no log.entries."),
    (#"{"log":{"entries":{}}}"#, #", log.entries: Expected an array on line 1, but found "{"."#),
    (#"{"log":{"entries":[]}"#, ": The text is cut off on line 1."),
    (#"{"log":{"version":"1."#, ": The text is cut off on line 1."),
    (#"{"log":{"entries":[]}} x"#, #": Expected the end of the text on line 1, but found "x"."#),
    (
      #"{"log":{"entries":[{"request":{"url":"htt"#,
      ", entry 1, request.url: The text is cut off on line 1."
    ),
    (
      #"{"x":"# + String(repeating: "[", count: 10_001),
      ": It is not a HAR file. It nests more than 10000 levels deep on line 1."
    ),
  ])
  func aBadFile(_ text: String, _ expected: String) {
    #expect(problem { _ = try replaying(Data(text.utf8)) } == expected)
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
    (harEntry(status: "-e"), #"response.status: Expected a number on line 1, but found "-"."#),
    (
      harEntry(response: #""content":{"text":1}"#),
      #"response.content.text: Expected a string on line 1, but found "1"."#
    ),
    (
      harEntry(response: #""content":{"text":"\x"}"#),
      #"response.content.text: Expected an escape sequence on line 1, but found "x"."#
    ),
    (
      harEntry(response: #""content":{"text":"a!","encoding":"base64"}"#),
      "response.content.text: It is not valid base64."
    ),
    (
      harEntry(response: #""content":{"encoding":"gzip"}"#),
      #"response.content.encoding: "gzip" is not an encoding that HAR knows. Only "base64" is."#
    ),
    (
      harEntry(response: #""headers":[{"name":"A","value":"1\r\nB: 2"}]"#),
      #"response.headers: The value of the header "A" has a line break or a null character, which HTTP does not allow. Remove it."#
    ),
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
