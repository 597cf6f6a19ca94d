import Foundation
import NetworkMocks
import TestSupport
import Testing

@Suite struct CheckingTests {
  @Test func anUnmatchedRequestShowsTheNearestStubsAndALineToPaste() async {
    let line = #line + 2
    let found = await failures {
      let network = MockNetwork()
      network.stub(.get, "https://api.example.com/users/:id")
      network.stub(.post, "http://api.example.com/user/42/posts?page=1")
      network.stub("https://api.example.org:8443/user/42?access_token=abc")
      network.stub("https://far.away/from/everything/else")
      for _ in 1...3 {
        let reply = await network.get("https://api.example.com/user/42?access_token=xyz")
        #expect(
          reply.error?.localizedDescription
            == "No stub matches GET https://api.example.com/user/42?access_token=***.")
      }
    }
    #expect(found.map(\.line) == [line])
    #expect(
      found.first?.message == """
        No stub matches GET https://api.example.com/user/42?access_token=***.

        Nearest of 4 stubs: GET https://api.example.com/users/:id (CheckingTests.swift:\(line + 1))
          Path segment 1 is "user". The stub expects "users".
        Next nearest: https://api.example.org:8443/user/42?access_token=*** (CheckingTests.swift:\(line + 3))
          The port is 443. The stub expects 8443.
          The host is "api.example.com". The stub expects "api.example.org".
          The query item "access_token" has another value.
        Next nearest: POST http://api.example.com/user/42/posts?page=1 (CheckingTests.swift:\(line + 2))
          The method is GET. The stub expects POST.
          The scheme is https. The stub expects http.
          The path is "/user/42". The stub expects "/user/42/posts".
          The query item "page" is missing. The stub expects "1".

        If the request is right, add a stub:
          network.stub(.get, "https://api.example.com/user/42?access_token=***").text("")
        """)
  }

  @Test func aTemporaryNetworkStillFailsItsTest() async {
    let found = await failures { await MockNetwork().session.send(request("/a", method: "PURGE")) }
    #expect(
      found.map(\.message) == [
        """
        No stub matches PURGE https://example.com/a.

        The network has no stubs.

        If the request is right, add a stub:
          network.stub(HTTPMethod("PURGE"), "https://example.com/a").text("")
        """
      ])
  }

  @Test func aUsedUpStubSaysSo() async {
    let found = await failures {
      let network = MockNetwork()
      network.stub("/a").times(2)
      network.stub("/b").then().times(1)
      for address in ["/a", "/a", "/a", "/b", "/b", "/b"] { await network.get(address) }
    }
    #expect(
      found.map { $0.message.split(separator: "\n")[2] } == [
        "  It matches, but it has already given the 2 answers set by times(2).",
        "  It matches, but it has already given the 2 answers of its sequence.",
      ])
  }

  /// The failures of `check` on a network that got GET /a, POST /b and GET /a.
  private func afterTraffic(_ check: (MockNetwork) async throws -> Void) async throws
    -> [CapturedFailure]
  {
    try await failures {
      let network = MockNetwork()
      network.stub("*")
      for sent in [request("/a"), request("/b", body: #"{"n":1}"#), request("/a")] {
        await network.send(sent)
      }
      try await check(network)
    }
  }

  private let list = """
    Requests:
      1. GET https://example.com/a
      2. POST https://example.com/b
      3. GET https://example.com/a
    """

  @Test func checksThatHoldAreSilent() async throws {
    let found = try await afterTraffic { network in
      #expect(network.expectRequest(.post, "/b", matching: .json(["n": 1])).count == 1)
      network.expectRequest(.get, "/a", count: 2)
      network.expectRequest(nil, "example.com", count: 3...)
      network.expectNoRequest(.delete)
      network.expectRequests(inOrder: [(.post, "/b"), (.get, "/a")])
      network.expectAllStubsUsed()
    }
    #expect(found == [])
  }

  @Test func aMissingRequestShowsTheNearest() async throws {
    let line = #line + 1
    let found = try await afterTraffic { $0.expectRequest(.post, "/b", matching: .json(["n": 2])) }
    #expect(found.map(\.line) == [line])
    #expect(
      found.first?.message == """
        Expected 1 request for POST /b, but there was none.

        \(list)

        Nearest: POST https://example.com/b
          In the JSON body, $.n is 1, not 2.
        """)
  }

  @Test func wrongCountsAndOrdersAreWorded() async throws {
    let found = try await afterTraffic { network in
      network.expectRequest(.get, "/a")
      network.expectRequest(.get, "/a", count: 3...)
      network.expectRequest(.get, "/a", count: ...1)
      network.expectRequest(.get, "/a", count: ..<2)
      network.expectRequest(.post, "/b", count: 2...4)
      network.expectNoRequest()
      network.expectRequests(inOrder: [(.post, "/b"), (.get, "/a"), (.get, "/a")])
    }
    #expect(
      found.map(\.message)
        == [
          "Expected 1 request for GET /a, but there were 2.",
          "Expected at least 3 requests for GET /a, but there were 2.",
          "Expected at most 1 request for GET /a, but there were 2.",
          "Expected fewer than 2 requests for GET /a, but there were 2.",
          "Expected 2 to 4 requests for POST /b, but there was 1.",
          "Expected no request, but there were 3.",
          "Expected a request for GET /a after GET /a, but there was none.",
        ].map { "\($0)\n\n\(list)" })
  }

  @Test func aWrongCountShowsHowTheRequestsDiffer() async {
    let found = await failures {
      let network = MockNetwork()
      network.stub("*")
      await network.send(request("/a", headers: ["Authorization": "Bearer 1"], body: #"{"n":1}"#))
      await network.send(request("/a", headers: ["Authorization": "Bearer 2"], body: #"{"n":2}"#))
      network.expectRequest(.post, "/a")
      network.expectRequest(.post, "/a", matching: .json(["n": 1]), count: 2)
    }
    let list = "Requests:\n  1. POST https://example.com/a\n  2. POST https://example.com/a"
    #expect(
      found.map(\.message) == [
        #"""
        Expected 1 request for POST /a, but there were 2.

        \#(list)

        They differ:
          2 from 1, in the header "Authorization"
          2 from 1, in the body: "{\"n\":2}", not "{\"n\":1}"
        """#,
        """
        Expected 2 requests for POST /a, but there was 1.

        \(list)

        Nearest: POST https://example.com/a
          In the JSON body, $.n is 2, not 1.
        """,
      ])
  }

  @Test func checksThatCannotFailOrCannotBeReadAreRefused() throws {
    let badPattern =
      "\"\" is not a URL pattern. It is empty.\n\nPatterns look like \"https://example.com/users/:id?page=1\", \"example.com\" or \"/users/*\"."
    expectFailure("The count is negative: -1. Pass zero or more.") {
      $0.expectRequest(.get, "/a", count: -1)
    }
    expectFailure(
      "The list of requests is empty. To check that none was made, use expectNoRequest()."
    ) { $0.expectRequests(inOrder: []) }
    expectFailure(
      "The count allows any number, so this check cannot fail. Pass 1... for at least one."
    ) { $0.expectRequest(.get, "/a", count: 0...) }
    try expectFailure("The time to wait is negative: -1 s. Pass zero or more.") {
      try $0.waitForRequest(within: .seconds(-1))
    }
    expectFailure(badPattern) { $0.expectNoRequest(.get, "") }
    expectFailure(badPattern) { $0.expectRequests(inOrder: [(.get, "")]) }
    try expectFailure(badPattern) { try $0.waitForRequest(.get, "") }
  }

  @Test func unusedStubsAndLeftoverAnswersAreListed() async {
    let line = #line + 3
    let found = await failures {
      let network = MockNetwork()
      network.stub(.get, "/never")
      network.stub("/a").times(2).then()
      await network.get("/a")
      network.expectAllStubsUsed()
    }
    #expect(found.map(\.line) == [line + 3])
    #expect(
      found.first?.message == """
        Expected every stub to be used, but 2 were not.

          GET /never (CheckingTests.swift:\(line)) was never used.
          /a (CheckingTests.swift:\(line + 1)) gave 1 of 3 answers.

        Requests:
          1. GET https://example.com/a

        Remove the stub, or wait for the code to send its request before this check.
        """)
  }

  @Test func eachRequestIsAwaitedOnce() async throws {
    let found = try await afterTraffic { network in
      let post = try await network.nextRequest(.post)
      #expect(post.bodyText == #"{"n":1}"#)
      #expect(try await network.nextRequest().url == url("/a"))
      #expect(try await network.nextRequest().url == url("/a"))
      async let later = network.nextRequest(.get, "/d")
      await network.get("/c")
      await network.get("/d")
      #expect(try await later.url == url("/d"))
      #expect(try await network.nextRequest().url == url("/c"))
    }
    #expect(found == [])
  }

  @Test func waitingForARequestThatNeverComesFailsOnceAndEndsTheTest() async throws {
    let message = """
      Expected another request for GET /a, but none came in 0.001 s of real time.

      The network got no requests. If the code first calls Task.sleep, or makes its own session, use \
      Simulation.run (UnderstudySimulation).

      Check that the code uses this network's session. If it sends the request after a delay, \
      advance the timeline first.
      """
    let line = #line + 2
    let found = try await failures {
      try await MockNetwork().nextRequest(.get, "/a", within: .milliseconds(1))
      Issue.record("The test went on.")
    }
    #expect(found.map(\.message) == [message] && found.map(\.line) == [line])
    try expectFailure(message) { try $0.waitForRequest(.get, "/a", within: .milliseconds(1)) }
  }

  @Test func aCancelledWaitDoesNotFail() async {
    let network = MockNetwork()
    let task = Task { try await network.nextRequest() }
    task.cancel()
    await #expect(throws: CancellationError.self) { try await task.value }
  }
}
