import Foundation
import NetworkMocks
import TestSupport
import Testing

private let address = "wss://example.com/chat"

extension MockNetwork {
  /// A socket that has been resumed, as the app sees it.
  fileprivate func connect(_ request: URLRequest = request(address)) -> any WebSocketTaskProtocol {
    let session: any WebSocketSessionProtocol = webSocketSession
    let task = session.webSocketTask(with: request)
    task.resume()
    return task
  }
}

extension WebSocketTaskProtocol {
  /// The next message or error, in a form that can be compared.
  fileprivate func next() async -> String {
    do {
      if case .string(let text) = try await receive() { return text }
      return "data"
    } catch {
      if (error as? POSIXError)?.code == .ENOTCONN { return notConnected }
      return (error as? URLError).map { "error \($0.code.rawValue)" } ?? "\(type(of: error))"
    }
  }

  fileprivate var status: Int? { (response as? HTTPURLResponse)?.statusCode }
}

private let notConnected = "not connected"

private func failure(_ code: URLError.Code) -> String { "error \(code.rawValue)" }

@Suite struct WebSocketTests {
  let timeline = Timeline()
  let network: MockNetwork
  let chat: WebSocketStub

  init() {
    network = MockNetwork(timeline: timeline)
    chat = network.stubWebSocket(address)
  }

  @Test func aConversationThatNeverEndsFailsTheTestAndABurstDoesNot() async throws {
    let found = try await failures {
      let timeline = Timeline(limits: .init(events: 5))
      let network = MockNetwork(timeline: timeline)
      let chat = network.stubWebSocket(address).onMessage { message, peer in
        guard case .string("burst") = message else { return peer.send("ping", after: .seconds(25)) }
        for second in 1...20 { peer.send("item", after: .seconds(second)) }
      }
      let task = network.connect()
      defer { task.cancel() }
      try await timeline.run {
        try await timeline.clock.sleep(for: .seconds(1))
        try await task.send(.string("burst"))
        for _ in 1...20 { #expect(await task.next() == "item") }
      }
      Task { while await task.next() == "ping" { try await task.send(.string("pong")) } }
      try await chat.nextConnection().send("ping")
      await timeline.runUntilIdle()
    }
    #expect(
      found.headlines == [
        "The timeline never goes idle: more than 5 events fired, and they keep coming."
      ])
  }

  @Test func anEndlessEchoFailsTheTestEvenIfItsLatencyIsZero() async {
    let found = await failures {
      let timeline = Timeline(limits: .init(events: 5))
      let network = MockNetwork(timeline: timeline)
      network.simulate(NetworkConditions(latency: .zero ... .seconds(1)))
      network.stubWebSocket(address).onConnect { $0.send("a") }.onMessage { $1.send($0) }
      let task = network.connect()
      defer { task.cancel() }
      Task { while true { try await task.send(task.receive()) } }
      await timeline.runUntilIdle()
    }
    #expect(
      found.headlines == ["Time cannot move past 0 s: more than 5 events fired at that instant."])
  }

  @Test func aCancelledReceiveDoesNotReorderWhatARuleSends() async throws {
    chat.onMessage { _, peer in
      for text in ["a", "b"] { peer.send(text) }
      peer.close()
    }
    let task = network.connect()
    let first = Task { await task.next() }
    await timeline.settle()
    first.cancel()
    _ = await first.value
    async let next = task.next()
    await timeline.settle()
    try await task.send(.string("go"))
    let texts = await [next, task.next(), task.next()]
    #expect(texts == ["a", "b", notConnected])
  }

  @Test(arguments: [NetworkFailure.htmlBody, .emptyBody, .cutOffBody, nil])
  func aHandshakeThatFailsWithStatus200OpensNoSocket(_ fault: NetworkFailure?) async {
    if let fault { chat.handshake.fail(fault) } else { chat.handshake.dropConnection() }
    chat.onConnect { $0.send("open") }
    #expect(
      await network.connect().next()
        == failure(fault == nil ? .networkConnectionLost : .badServerResponse))
  }

  @Test func equalRealDelaysKeepTheirOrder() async throws {
    let network = MockNetwork()
    network.stubWebSocket(address).onConnect { peer in
      for number in 0..<50 { peer.send("\(number)", after: .microseconds(1)) }
      peer.close(after: .microseconds(1))
    }
    let task = network.connect()
    for number in 0..<50 { #expect(await task.next() == "\(number)") }
  }

  @Test func explorationSwapsTwoSocketsButNotTheMessagesOfOne() async {
    let orders = Locked<Set<String>>([])
    await Timeline.explore(runs: 40) { timeline in
      let network = MockNetwork(timeline: timeline)
      let chat = network.stubWebSocket(address)
      let tasks = [network.connect(), network.connect()]
      let (one, two) = (try await chat.nextConnection(), try await chat.nextConnection())
      for (peer, text) in [(one, "a"), (one, "b"), (two, "x")] {
        peer.send(text, after: .seconds(1))
      }
      await timeline.runUntilIdle()
      let sent = timeline.transcript.entries.filter { $0.text.contains("server sent") }
      orders.withLock { _ = $0.insert(String(sent.compactMap { $0.text.dropLast().last })) }
      for task in tasks { task.cancel() }
    }
    #expect(orders.value == ["abx", "axb", "xab"])
  }

  @Test func aConversationShowsInTheTranscript() async throws {
    let task = network.connect(request(address + "?access_token=abc", headers: ["X-Room": "7"]))
    let peer = try await chat.nextConnection()
    try await task.send(.string(#"{"password":"p"}"#))
    peer.send(Data([1, 2]))
    peer.send("later", after: .seconds(5))
    peer.close(.goingAway, reason: Data("bye".utf8), after: .seconds(5))

    let heard = try await timeline.run { await [task.next(), task.next(), task.next()] }

    #expect(heard == ["data", "later", notConnected])
    #expect(task.status == 101 && task.closeCode == .goingAway)
    #expect(task.closeReason == Data("bye".utf8) && !peer.isOpen)
    #expect(peer.request.value(forHTTPHeaderField: "X-Room") == "7")
    #expect(try await peer.nextText() == #"{"password":"p"}"#)
    #expect(
      timeline.transcript.description == #"""
        0 s  network   GET wss://example.com/chat?access_token=*** sent
        0 s  network   GET wss://example.com/chat?access_token=*** answered 101
        0 s  network   wss://example.com/chat?access_token=*** client sent "{\"password\":\"***\"}"
        0 s  network   wss://example.com/chat?access_token=*** server sent 2 bytes
        5 s  network   wss://example.com/chat?access_token=*** server sent "later"
        5 s  network   wss://example.com/chat?access_token=*** was closed by the server with 1001
        """#)
  }

  @Test func rulesAnswerWhatWasSentBeforeTheHandshakeEnded() async throws {
    chat.onConnect { $0.send("welcome") }.reply(to: "a", with: "b").onMessage { $1.send($0) }
    let hold = chat.handshake.header("Sec-WebSocket-Protocol", "v2").hold()
    let task = network.webSocketSession.webSocketTask(with: url(address), protocols: ["v1", "v2"])
    task.resume()
    task.send(.string("a")) { _ in }
    task.send(.string("c")) { _ in }
    #expect(chat.connections.isEmpty)

    hold.release()

    #expect(
      await [task.next(), task.next(), task.next(), task.next()] == ["welcome", "b", "a", "c"])
    #expect(
      (task.response as? HTTPURLResponse)?.value(forHTTPHeaderField: "Sec-WebSocket-Protocol")
        == "v2")
    network.expectRequest(.get, "/chat", matching: .header("Sec-WebSocket-Protocol", "v1, v2"))
  }

  @Test func aHandshakeCanBeRefusedFailOrTimeOut() async throws {
    chat.refuse(statusCode: 401).handshake.then().fail(.cannotFindHost).then().neverRespond().then()
    let tasks = (1...4).map { _ in network.connect() }
    let errors = try await timeline.run {
      await [tasks[0].next(), tasks[1].next(), tasks[2].next()]
    }
    #expect(errors == [failure(.badServerResponse), failure(.cannotFindHost), failure(.timedOut)])
    #expect(tasks.map(\.status) == [401, nil, nil, 101])
    await #expect(throws: URLError.self) { try await tasks[0].send(.string("a")) }
  }

  @Test func pingsAreAnsweredOrWaitUntilTheEnd() async throws {
    let task = network.connect()
    let peer = try await chat.nextConnection()
    try await task.sendPing()
    peer.answersPings = false
    peer.drop(after: .seconds(9))

    await #expect(throws: URLError.self) { try await timeline.run { try await task.sendPing() } }

    #expect(timeline.elapsed == .seconds(9) && peer.pingCount == 2 && task.closeCode == .invalid)
    chat.ignorePings()
    _ = network.connect()
    #expect(try await !chat.nextConnection().answersPings)
  }

  @Test func goingOfflineDropsTheLine() async throws {
    let task = network.connect()
    let peer = try await chat.nextConnection()
    peer.send("arrived")
    peer.send("lost", after: .seconds(1))
    network.goOffline()
    #expect(await [task.next(), task.next()] == ["arrived", failure(.networkConnectionLost)])
    #expect(await network.connect().next() == failure(.notConnectedToInternet))
    timeline.expectNothingScheduled()
  }

  @Test func theClientCanCloseAtAnyStage() async throws {
    let open = network.connect()
    let peer = try await chat.nextConnection()
    async let waiting = open.next()
    await timeline.settle()
    open.cancel(with: .policyViolation, reason: Data([1]))
    #expect(await waiting == failure(.cancelled))
    #expect(peer.closeCode == .policyViolation && peer.closeReason == Data([1]))

    chat.handshake.delay(.seconds(1))
    let idle = network.webSocketSession.webSocketTask(with: url(address))
    idle.cancel()
    idle.resume()
    network.connect().cancel()
    #expect(network.requests.count == 2 && network.cancelledRequests.count == 1)
    timeline.expectNothingScheduled()
  }

  @Test func aCancelledReceiveLeavesItsMessageToTheNext() async throws {
    let task = network.connect()
    let first = Task { await task.next() }
    await timeline.settle()
    first.cancel()
    #expect(await first.value == "CancellationError")
    try await chat.nextConnection().send("a")
    #expect(await task.next() == "a")
  }

  @Test func aHandlerIsNotCalledInsideTheCall() async throws {
    let task = network.connect()
    try await chat.nextConnection().send("a")
    let (calling, result) = (NSLock(), Wait<Bool>())
    calling.withLock {
      task.receive { outcome in _ = calling.withLock { result.answer((try? outcome.get()) != nil) }
      }
    }
    #expect(try await result.outcome().get())
  }

  @Test func aMessageOverTheLimitEndsTheSocket() async throws {
    let task = network.connect()
    task.maximumMessageSize = 2
    let peer = try await chat.nextConnection()
    peer.send("ab")
    peer.send("abc")
    #expect(await [task.next(), task.next()] == ["ab", "POSIXError"])
    #expect(peer.closeCode == .messageTooBig)
  }

  @Test func theHandshakeCarriesTheNetworksCookies() async throws {
    network.stub("/login").cookie("id", "7")
    await network.get("/login")
    _ = network.connect()
    #expect(try await chat.nextConnection().request.value(forHTTPHeaderField: "Cookie") == "id=7")
  }

  @Test func explorationVariesTheLatencyButNotTheOrder() async {
    let times = Locked<Set<Duration>>([])
    await Timeline.explore(runs: 15) { timeline in
      let network = MockNetwork(timeline: timeline)
      network.simulate(NetworkConditions(latency: .zero ... .seconds(1)))
      network.stubWebSocket(address).onConnect { peer in for text in ["a", "b"] { peer.send(text) }
      }
      let task = network.connect()
      let heard = try await timeline.run { await [task.next(), task.next()] }
      #expect(heard == ["a", "b"])
      times.withLock { _ = $0.insert(timeline.elapsed) }
    }
    #expect(times.value.count > 1)
  }

  @Test func theRealSessionFitsTheSeam() {
    let session: any WebSocketSessionProtocol = URLSession(configuration: .ephemeral)
    let task = session.webSocketTask(with: url("ws://127.0.0.1/never-resumed"))
    #expect(task is URLSessionWebSocketTask && task.closeCode == .invalid)
  }
}

@Suite struct WebSocketFailureTests {
  @Test func aSocketWithNoStubFailsTheTest() async {
    let line = #line + 2
    let found = await failures {
      let network = MockNetwork()
      network.stub("example.com")
      #expect(await network.connect().next() == failure(.resourceUnavailable))
    }
    found.expectOne(
      """
      No stub matches GET wss://example.com/chat.

      The only stub: example.com (WebSocketTests.swift:\(line + 1))
        It is for plain requests, and this is a WebSocket.

      If the request is right, add a stub:
        network.stubWebSocket("wss://example.com/chat")
      """, line: line)
  }

  @Test func aConnectionThatNeverComes() async throws {
    let line = #line + 2
    let found = try await failures {
      try await MockNetwork().stubWebSocket("/chat").nextConnection(within: .zero)
    }
    found.expectOne(
      """
      Expected another connection to /chat (WebSocketTests.swift:\(line)), but none came in 0 s of real time.

      Check that the code uses network.webSocketSession and resumes its task. If it connects after a delay, advance the timeline first.
      """, line: line)
  }

  @Test func aMessageThatCannotComeOrIsNotText() async throws {
    let found = try await failures {
      let network = MockNetwork()
      let chat = network.stubWebSocket(url(address))
      let task = network.connect()
      try await task.send(.data(Data([1])))
      task.cancel(with: .normalClosure, reason: nil)
      let peer = try await chat.nextConnection()
      _ = try? await peer.nextText()
      try await peer.nextMessage()
    }
    #expect(
      found.map(\.message) == [
        "Expected text to \(address), but the client sent 1 byte of data.\n\nRead it with nextMessage().",
        """
        Expected another message to \(address), but the socket was closed by the client with 1000.

        The client sent:
          1. 1 byte

        If the client reconnects, await nextConnection().
        """,
      ])
  }

  @Test func aReceiveThatNothingAnswersDoesNotHang() async {
    let found = await failures {
      let network = MockNetwork()
      network.limits.stuck = .milliseconds(1)
      network.stubWebSocket(address)
      #expect(await network.connect().next() == "WaitTimeout")
    }
    #expect(
      found.map(\.message) == [
        """
        A task has waited 0.001 s of real time for a message from \(address).

        Check that the socket was resumed. Then answer through its peer, close it, or move the timeline.
        """
      ])
  }

  @Test func aRefusalMustRefuse() {
    expectFailure("The status code 200 accepts a socket. Pass one such as 403.") {
      $0.stubWebSocket(address).refuse(statusCode: 200)
    }
  }
}
