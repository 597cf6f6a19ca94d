import Foundation
import NetworkMocks
import TestSupport
import Testing

@Suite struct MisuseTests {
  @Test func aBadValueFailsOnceAtItsLineAndTheRequestDoesNotFailTheTestAgain() async {
    let line = #line + 4
    let found = await failures {
      let network = MockNetwork()
      network.stub("/a")
        .statusCode(600)
      #expect(await network.get("/a").code == .resourceUnavailable)
      network.expectAllStubsUsed()
    }
    #expect(
      found.map(\.message) == ["The status code 600 is out of range. Pass one from 100 to 599."])
    #expect(found.map(\.line) == [line])
  }

  @Test func aComputedResponseFailsAtItsOwnLine() async {
    let line = #line + 4
    let found = await failures {
      let network = MockNetwork()
      network.stub("/a").respond { _, _ in
        MockResponse().delay(.seconds(-1))
      }
      #expect(await network.get("/a").code == .resourceUnavailable)
    }
    #expect(found.map(\.message) == ["The delay is negative: -1 s. Pass zero or more."])
    #expect(found.map(\.line) == [line])
  }

  @Test(arguments: [
    ("", "It is empty."), ("https://", "It has no host."), ("https:///a", "It has no host."),
    ("?a=1", "It has no host."), ("GET https://a.com", #""GET https" is not a scheme."#),
    ("://a.com", #""" is not a scheme."#), ("https:/a.com", #"Its scheme must end in "://"."#),
    ("https//a.com", #"Its scheme must end in "://"."#), ("a .com", #""a .com" is not a host."#),
    ("http://[::1/a", #""[:" is not a host."#),
    ("a.com:http", "The port must be a number up to 65535, or *."),
    ("a.com:65536", "The port must be a number up to 65535, or *."),
    ("/a/:", "A path parameter has no name. Write :id, or %3A for a colon."),
    ("/:id/:id", #"It has two path parameters named "id"."#), ("/a\n", "It has a line break."),
  ])
  func aMalformedPatternIsOneFailure(_ pattern: String, _ cause: String) async {
    let line = #line + 3
    let found = await failures {
      let network = MockNetwork()
      network.stub(pattern).text("")
      #expect(await network.get("/a").code == .resourceUnavailable)
    }
    #expect(found.map(\.line) == [line])
    #expect(
      found.first?.message == """
        \(pattern.debugDescription) is not a URL pattern. \(cause)

        Patterns look like "https://example.com/users/:id?page=1", "example.com" or "/users/*".
        """)
  }

  @Test func numbersOutOfRangeAreRefused() {
    expectFailure("The status code 99 is out of range. Pass one from 100 to 599.") {
      $0.stub("*").statusCode(99)
    }
    expectFailure("The delay is negative: -1 s. Pass zero or more.") {
      $0.stub("*").delay(.seconds(-1) ... .seconds(1))
    }
    expectFailure("The delay is too long: 9.22e+18 s. Pass at most 100 years.") {
      $0.stub("*").delay(.seconds(Int64.max))
    }
    expectFailure("The interval is negative: -1 s. Pass zero or more.") {
      $0.stub("*").chunks([Data()], every: .seconds(-1))
    }
    expectFailure("A stub cannot answer 0 times. Pass 1 or more, or check with expectNoRequest.") {
      $0.stub("*").times(0)
    }
    expectFailure("The count of bytes is negative: -1. Pass zero or more.") {
      $0.stub("*").dropConnection(afterBytes: -1)
    }
    expectFailure("The index is negative: -1. Held requests count from 0.") {
      $0.stub("*").hold().release(at: -1)
    }
    expectFailure("The probability is nan. Pass a number from 0 to 1.") {
      $0.stub("*").mayFail(probability: .nan)
    }
    expectFailure("The list of failures is empty. Name at least one, or leave the list out.") {
      $0.stub("*").mayFail(probability: 1, with: [])
    }
    expectFailure("The bandwidth is 0 bytes a second. Pass 1 or more, or nil for no limit.") {
      $0.simulate(NetworkConditions(bytesPerSecond: 0))
    }
    expectFailure("The latency is negative: -1 s. Pass zero or more.") {
      $0.stub("*").simulate(NetworkConditions(latency: .seconds(-1)))
    }
    expectFailure("The status code 200 is not a redirect. Pass 301, 302, 303, 307 or 308.") {
      $0.stub("*").redirect(to: "/", statusCode: 200)
    }
    expectFailure("The retry time is negative: -1 s. Pass zero or more.") {
      $0.stub("*").events([ServerSentEvent(data: "", retry: .seconds(-1))])
    }
  }

  @Test func hugeCountsDoNotOverflow() async {
    let network = MockNetwork()
    network.stub("*").text("ab").times(.max).then().times(.max).then()
    #expect(await network.get("/a").text == "ab")
  }

  @Test func lineBreaksCannotSplitAHeaderOrAnEvent() {
    func broken(_ name: String) -> String {
      "The value of the header \"\(name)\" has a line break or a null character, which HTTP does not allow. Remove it."
    }
    expectFailure(broken("A")) { $0.stub("*").header("A", "1\r\nB: 2") }
    expectFailure(broken("A")) { $0.stub("*").matching(.header("A", "1\n")) }
    expectFailure(broken("Set-Cookie")) { $0.stub("*").cookie("a", "\n") }
    expectFailure(broken("Location")) { $0.stub("*").redirect(to: "/a\n") }
    expectFailure(broken("Content-Type")) { $0.stub("*").text("", contentType: "a\r") }
    expectFailure(broken("WWW-Authenticate")) {
      $0.stub("*").requireBasicAuthentication(user: "", password: "", realm: "\n")
    }
    expectFailure(
      #""A\nB" is not a header name. Use letters, digits and hyphens, with no colon, space or line break."#
    ) { $0.stub("*").header("A\nB", "") }
    expectFailure(#"The id "1\n" of a server-sent event has a line break. Remove it."#) {
      $0.stub("*").events([ServerSentEvent(data: "", id: "1\n")])
    }
  }

  @Test func otherMalformedTextIsRefused() {
    expectFailure(#"Cannot redirect to "". Pass a URL or a path."#) {
      $0.stub("*").redirect(to: "")
    }
    expectFailure(#""GET /" is not an HTTP method. Use one word, such as GET."#) {
      $0.stub(HTTPMethod("get /"), "*")
    }
    expectFailure(#""(" is not a regular expression. Check its brackets and escapes."#) {
      $0.stub("*").matching(.regex("("))
    }
  }

  @Test func aValueThatCannotBeJSONIsNamedWithItsPath() {
    struct Model: Encodable { var values = [Double.infinity] }
    struct Refusing: Encodable {
      func encode(to encoder: any Encoder) throws { throw CancellationError() }
    }
    let start = "The value cannot be JSON. "
    let kinds =
      "\n\nUse strings, numbers, Booleans, nil, arrays, dictionaries with string keys, or an Encodable model."
    let deep = (0..<200).reduce([] as [Any?]) { inner, _ in [inner] }
    expectFailure(start + "$.a[1] is nan.\n\nUse a finite number.") {
      $0.stub("*").json(["a": [1, Double.nan]])
    }
    expectFailure(start + "$.values[0] is inf.\n\nUse a finite number.") {
      $0.stub("*").json(Model())
    }
    expectFailure(start + "$.at is of type Date." + kinds) {
      $0.stub("*").json(["at": Date(), "n": 1])
    }
    expectFailure(start + "$[0] is of type NSObject." + kinds) {
      $0.stub("*").matching(.json([NSObject()]))
    }
    expectFailure(start + "Encoding it threw CancellationError().\n\nFix its encode(to:).") {
      $0.stub("*").json(Refusing())
    }
    expectFailure(start + "It nests more than 64 levels deep.\n\nFlatten it.") {
      $0.stub("*").json(deep)
    }
  }

  /// The cause is in Foundation's words, which differ between platforms.
  @Test(arguments: ["{\"a\":\n}", "{\"a\":\n01}", "[\n\"\\q\"]", "[\n\"x\ty\"]"])
  func textThatIsNotJSONIsNamedWithItsLine(_ text: String) {
    let messages = failures { MockNetwork().stub("*").json(text: text) }.map(\.message)
    #expect(messages.count == 1)
    #expect(messages.allSatisfy { $0.hasPrefix("The text is not JSON. ") && $0.contains("line 2") })
    #expect(messages.allSatisfy { $0.hasSuffix("\n\nTo send it as it is, use text(_:).") })
  }

  #if canImport(FoundationNetworking)
    @Test func aMissingFixtureSaysWhereItWasLookedFor() {
      let here = URL(fileURLWithPath: #filePath).deletingLastPathComponent()
      let folders = sequence(first: here) { $0.deletingLastPathComponent() }.prefix(4)
      func message(_ name: String, _ advice: String) -> String {
        let places = [here.path] + folders.map { $0.path + "/Fixtures" }
        let list = places.map { "  \($0)/\(name)\n" }.joined()
        return "There is no fixture named \"\(name)\".\n\nLooked for:\n\(list)\n\(advice)"
      }
      expectFailure(message("receipts", #"Did you mean "receipts.json"?"#)) {
        $0.stub("*").fixture("receipts")
      }
      expectFailure(
        message(
          "nothing.bin", "Add the file to one of these folders, or pass the bundle that holds it.")
      ) { $0.stub("*").fixture("nothing.bin") }
    }
  #endif

  @Test func aFixtureMustBeAFile() {
    expectFailure("Cannot read the fixture at /. Check that it exists and is a file.") {
      $0.stub("*").fixture("/")
    }
    expectFailure("app://a is not a file. Pass a file URL.") {
      $0.stub("*").fixture(url("app://a"))
    }
  }
}
