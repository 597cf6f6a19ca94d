import Foundation

/// How a stub's sockets are answered without the test's help.
final class SocketRules: Sendable {
  typealias MessageRule = @Sendable (Socket.Message, WebSocketPeer) -> Void

  struct State {
    var greetings: [@Sendable (WebSocketPeer) -> Void] = []
    var messageRules: [MessageRule] = []
    var answersPings = true
  }

  let state = Locked(State())

  var answersPings: Bool { state.withLock { $0.answersPings } }

  func answer(_ message: Socket.Message, from peer: WebSocketPeer, in context: MockContext) {
    let rules = state.withLock { $0.messageRules }
    guard !rules.isEmpty else { return }
    context.inTest { for rule in rules { rule(message, peer) } }
  }
}

/// Takes in the sockets whose handshakes a stub has accepted.
final class SocketEndpoint: Upgrade {
  let rules = SocketRules()
  let peers = Locked<[WebSocketPeer]>([])
  let mailbox = Mailbox<WebSocketPeer>(asyncForm: "try await nextConnection()")

  func greet(_ peer: WebSocketPeer, in context: MockContext) {
    peers.withLock { $0.append(peer) }
    let greetings = rules.state.withLock { $0.greetings }
    guard !greetings.isEmpty else { return }
    context.inTest { for greet in greetings { greet(peer) } }
  }

  /// Hands the peer to the test, once the rules have had their say.
  func announce(_ peer: WebSocketPeer) { mailbox.add(peer) }
}
