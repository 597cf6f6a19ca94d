import Chat
import Foundation
import NetworkMocks
import Testing

@Suite struct ChatClientTests {
  let timeline = Timeline()
  let network: MockNetwork
  let chat: WebSocketStub
  let client: ChatClient

  init() {
    network = MockNetwork(timeline: timeline)
    chat = network.stubWebSocket("wss://example.com/chat")
    client = ChatClient(
      url: URL(string: "wss://example.com/chat")!, token: "abc", session: network.webSocketSession,
      clock: timeline.clock)
  }

  @Test func joinsAndShowsMessagesUntilTheServerSaysGoodbye() async throws {
    async let running: Void = client.run()
    let peer = try await chat.nextConnection()
    #expect(peer.request.value(forHTTPHeaderField: "Authorization") == "Bearer abc")
    #expect(try await peer.nextText() == "join")

    peer.send("hello")
    peer.close(.normalClosure)
    try await running

    #expect(await client.messages == ["hello"])
  }

  @Test func hangsUpAndReconnectsWhenAPingGetsNoPong() async throws {
    let running = Task { try await client.run() }
    defer { running.cancel() }
    let peer = try await chat.nextConnection()
    await timeline.advance(by: .seconds(30))
    peer.answersPings = false

    await timeline.advance(by: .seconds(39))
    #expect(peer.isOpen && peer.pingCount == 2)
    await timeline.advance(by: .seconds(2))

    #expect(peer.closeCode == .goingAway)
    #expect(chat.connections.count == 2)
  }

  @Test func backsOffWhileOfflineAndThenSendsWhatWasSaid() async throws {
    let running = Task { try await client.run() }
    defer { running.cancel() }
    try await chat.nextConnection()
    await timeline.settle()

    network.goOffline()
    await client.say("anyone there?")
    await timeline.advance(by: .seconds(4))
    network.goOnline()
    await timeline.advance(by: .seconds(3))

    network.expectRequests("/chat", at: [.zero, .seconds(7)])
    #expect(network.requests.count == 4)  // It also tried at 1 and 3 seconds.
    let peer = try await chat.nextConnection()
    #expect(try await [peer.nextText(), peer.nextText()] == ["join", "anyone there?"])
  }
}
