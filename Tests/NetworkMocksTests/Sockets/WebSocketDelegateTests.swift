import Foundation
import NetworkMocks
import TestSupport
import Testing

@Suite struct WebSocketDelegateTests {
  private final class Log: WebSocketTaskDelegate {
    let calls = Locked<[String]>([])
    let completed = Wait<Void>()

    func webSocketTask(_ task: any WebSocketTaskProtocol, didOpenWithProtocol name: String?) {
      calls.withLock { $0.append("opened \(name ?? "")") }
    }

    func webSocketTask(
      _ task: any WebSocketTaskProtocol, didCloseWith code: URLSessionWebSocketTask.CloseCode,
      reason: Data?
    ) {
      calls.withLock { $0.append("closed \(code.rawValue) \(reason?.count ?? 0)") }
    }

    func webSocketTask(_ task: any WebSocketTaskProtocol, didCompleteWithError error: (any Error)?)
    {
      calls.withLock { $0.append(error == nil ? "done" : "failed") }
      completed.answer(())
    }
  }

  enum Ending: CaseIterable { case server, client, drop, refusal, otherSubprotocol }

  @Test(arguments: Ending.allCases)
  func aDelegateHearsOfOpeningAndClosing(_ ending: Ending) async throws {
    let (network, log) = (MockNetwork(), Log())
    let chat = network.stubWebSocket("/chat")
    chat.handshake.header("Sec-WebSocket-Protocol", "v2")
    if ending == .refusal { chat.refuse() }
    let session: any WebSocketSessionProtocol = network.webSocketSession
    let offer = ["Sec-WebSocket-Protocol": ending == .otherSubprotocol ? "v1, v22" : "v1, v2"]
    let task = session.webSocketTask(
      with: request("wss://example.com/chat", headers: offer), delegate: log)
    task.resume()
    var expected = ["failed"]
    switch ending {
    case .server:
      try await chat.nextConnection().close(.goingAway, reason: Data("bye".utf8))
      expected = ["opened v2", "closed 1001 3", "done"]
    case .client:
      try await chat.nextConnection()
      task.cancel(with: .normalClosure, reason: nil)
      expected = ["opened v2", "closed 1000 0", "done"]
    case .drop:
      try await chat.nextConnection().drop()
      expected = ["opened v2", "failed"]
    case .refusal, .otherSubprotocol: break
    }
    try await log.completed.awaited()
    #expect(log.calls.value == expected)
  }

  @Test func aCloseThatNoServerCanSendFailsTheTest() async throws {
    let found = try await failures {
      let network = MockNetwork()
      let chat = network.stubWebSocket("/chat")
      network.webSocketSession.webSocketTask(with: url("wss://example.com/chat")).resume()
      let peer = try await chat.nextConnection()
      peer.close(.abnormalClosure)
      peer.close(reason: Data(count: 124))
      #expect(peer.isOpen)
    }
    #expect(
      found.map(\.message) == [
        "No server can send the close code 1006. Pass another, or call drop() to end the socket with none.",
        "No server can send this close reason. Pass at most 123 bytes of UTF-8.",
      ])
  }
}
