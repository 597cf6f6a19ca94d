/// An open WebSocket, which the server drops when it goes offline.
protocol DroppableSocket: AnyObject, Sendable {
  func drop()
}

extension Server {
  func addSocket(_ socket: any DroppableSocket) {
    let isOffline = state.withLock { state in
      state.socketCount += 1
      state.sockets[ObjectIdentifier(socket)] = (state.socketCount, socket)
      return state.isOffline
    }
    if isOffline { socket.drop() }
  }

  /// In the order in which they were opened.
  var openSockets: [any DroppableSocket] {
    state.withLock { $0.sockets.values }.sorted { $0.number < $1.number }.map(\.socket)
  }

  func removeSocket(_ socket: any DroppableSocket) {
    _ = state.withLock { $0.sockets.removeValue(forKey: ObjectIdentifier(socket)) }
  }
}
