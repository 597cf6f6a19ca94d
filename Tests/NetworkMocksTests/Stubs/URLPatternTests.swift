import Foundation
import Testing

@testable import NetworkMocks

@Suite struct URLPatternTests {
  static let matching: [(String, String)] = [
    ("*", "http://a.com:81/x/y?z"), ("a.com", "http://a.com:8080/x/y"),
    ("A.com/x", "https://a.COM/x"),
    ("https://a.com", "https://a.com/"), ("https://a.com/", "https://a.com"),
    ("https://a.com:443/x", "https://a.com/x"), ("HTTP://a.com/x", "http://a.com:80/x#top"),
    ("https://a.com:*/x", "https://a.com:8443/x"), ("*://a.com/x", "http://a.com/x"),
    ("*.a.com", "https://x.y.a.com/"), ("http://[::1]:81/x", "http://[::1]:81/x"),
    ("https://a.com/x", "https://ada:pw@a.com/x"), ("bücher.example", "https://bücher.example/"),
    ("/users/:id/posts", "https://a.com/users/7/posts"),
    ("/img/*.png", "https://a.com/img/a.b.png"),
    ("/a/**", "https://a.com/a"), ("/a/**/z", "https://a.com/a/b/z/c/z"),
    ("/v1/x:get", "https://a.com/v1/x:get"),
    ("/café menu", "https://a.com/caf%C3%A9%20menu"), ("/caf%c3%a9", "https://a.com/caf%C3%A9"),
    ("/50%%20off", "https://a.com/50%25%20off"), ("/100%", "https://a.com/100%25"),
    ("/x?b=2&a=1", "https://a.com/x?a=1&c=3&b=2"),
    ("/x?q=a b", "https://a.com/x?q=a+b"), ("/x?q=a+b", "https://a.com/x?q=a%20b"),
    ("/x?t=1&t=2", "https://a.com/x?t=2&t=1"), ("/x?t=*&t=1", "https://a.com/x?t=1&t=2"),
    ("/x?flag", "https://a.com/x?flag="), ("/x?p=%25%2634", "https://a.com/x?p=%25%2634"),
    ("/x?next=https://b.com/y", "https://a.com/x?next=https%3A%2F%2Fb.com%2Fy"),
    ("app:///x", "app:///x"),
  ]

  static let differing: [(String, String)] = [
    ("a.com", "https://xa.com/"), ("a.com", "https://a.com.b.org/"), ("*.a.com", "https://a.com/"),
    ("https://a.com", "https://a.com/x"), ("https://a.com/x", "http://a.com/x"),
    ("https://a.com/x", "https://a.com:8443/x"), ("a.com:81", "http://a.com/"),
    ("/x", "https://a.com/X"),
    ("/x", "https://a.com/x/"), ("/users/:id", "https://a.com/users/"),
    ("/users/:id", "https://a.com/users/7/x"),
    ("/a/*", "https://a.com/a/b/c"), ("/a/b", "https://a.com/a%2Fb"), ("/a b", "https://a.com/a+b"),
    ("/%2A", "https://a.com/x"), ("/%3Aid", "https://a.com/7"), ("/%FE", "https://a.com/%FF"),
    ("/x?q=a%2Bb", "https://a.com/x?q=a+b"), ("/x?t=1&t=1", "https://a.com/x?t=1"),
    ("/x?t=*", "https://a.com/x"), ("/:id.json", "https://a.com/7.xml"),
  ]

  @Test(arguments: matching) func matches(_ pattern: String, _ address: String) async {
    let network = MockNetwork()
    network.stub(pattern)
    #expect(await network.get(address).status == 200)
  }

  @Test(arguments: differing) func doesNotMatch(_ pattern: String, _ address: String) throws {
    let (pattern, parts) = (try URLPattern(parsing: pattern), URLParts(address))
    #expect(!pattern.matches(parts))
    #expect(!pattern.differences(from: parts).isEmpty)
  }

  @Test func aURLStandsForItself() async {
    let network = MockNetwork()
    network.stub("*").text("other")
    network.stub(.get, url("/:id/*?q=*")).text("literal")
    #expect(await network.get("/:id/*?q=*").text == "literal")
    #expect(await network.get("/7/x?q=y").text == "other")
  }

  @Test func manyStarsTakeNoExponentialTime() throws {
    let pattern = try URLPattern(
      parsing: String(repeating: "/**/a", count: 30) + "/" + String(repeating: "*a", count: 30)
        + "b")
    #expect(
      !pattern.matches(
        URLParts(
          "https://a.com" + String(repeating: "/a", count: 60) + String(repeating: "a", count: 60)))
    )
  }

  @Test func theStubLineToPasteMatchesWhateverTheURLHolds() throws {
    var random = SeededGenerator(seed: 1)
    let pieces = [
      "a", "/", "//", ":", "*", "**", "?", "&", "=", "+", "%", "%2F", "%FF", "%00", " ", "\"", "\\",
      "\\(x)", "é",
      "😀", "\n", "#", "@", "[", "'", "token=", "..",
    ]
    for _ in 0..<400 {
      let tail = (0..<Int.random(in: 0...9, using: &random)).map { _ in
        pieces.randomElement(using: &random)!
      }
      guard let url = URL(string: "https://a.com/" + tail.joined()) else { continue }
      let received = ReceivedRequest(URLRequest(url: url))
      let line = UnmatchedRequest.stubLine(for: received)
      let literal = line.dropFirst(#"network.stub(.get, ""#.count).dropLast(#"").text("")"#.count)
        .replacingOccurrences(of: "\\'", with: "'")
      #expect(
        literal.hasPrefix("https://a.com/") && !literal.contains { "\"\\\n".contains($0) },
        "\(line)")
      #expect(try URLPattern(parsing: literal).matches(received.url), "\(line)")
    }
  }

  /// A model that tries every way of spending the wildcards.
  private func model(_ pattern: ArraySlice<String>, _ path: ArraySlice<String>) -> Bool {
    guard let first = pattern.first else { return path.isEmpty }
    if first == "**" {
      return (0...path.count).contains { model(pattern.dropFirst(), path.dropFirst($0)) }
    }
    guard let segment = path.first else { return false }
    let fits =
      first == segment || first == "*" || first.hasPrefix(":")
      || first == "a*" && segment.hasPrefix("a")
    return fits && model(pattern.dropFirst(), path.dropFirst())
  }

  @Test func theIndexAndThePatternsAgreeWithAModel() {
    var random = SeededGenerator(seed: 2)
    func draw(_ words: [String], _ counts: ClosedRange<Int>) -> [String] {
      (0..<Int.random(in: counts, using: &random)).map { _ in words.randomElement(using: &random)! }
    }
    let network = MockNetwork()
    let stubs = (0..<40).map { _ in
      let host = draw(["a.com", "b.com", "*"], 1...1)[0]
      let path = draw(["a", "b", "ab", "*", "**", ":", "a*"], 1...3).enumerated().map {
        $1 == ":" ? ":p\($0)" : $1
      }
      let query = Set(draw(["x=1", "x=2", "y=1"], 0...2))
      let stub = network.stub(
        "https://\(host)/\(path.joined(separator: "/"))?\(query.sorted().joined(separator: "&"))")
      return (host: host, path: path, query: query, stub: stub)
    }
    var matches = 0
    for _ in 0..<150 {
      let (host, path) = (draw(["a.com", "b.com"], 1...1)[0], draw(["a", "b", "ab"], 1...4))
      let query = draw(["x=1", "x=2", "y=1", "z=1"], 0...3)
      let sent = ReceivedRequest(
        request("https://\(host)/\(path.joined(separator: "/"))?\(query.joined(separator: "&"))"))
      let expected = stubs.reversed().filter {
        ["*", host].contains($0.host) && model($0.path[...], path[...])
          && $0.query.isSubset(of: query)
      }
      let found = network.server.state.value.stubs.candidates(for: sent)
        .filter { $0.state.value.pattern?.url.matches(sent.url) == true }
      #expect(found.map(ObjectIdentifier.init) == expected.map { ObjectIdentifier($0.stub) })
      matches += found.count
    }
    #expect(matches > 150)
  }
}
