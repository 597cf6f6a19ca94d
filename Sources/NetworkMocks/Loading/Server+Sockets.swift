/// An open WebSocket, which the server drops when it goes offline.
protocol DroppableSocket: AnyObject, Sendable {
  func drop()
}

extension Server {
  func addSocket(_ socket: any DroppableSocket) {
    let isOffline = state.withLock { state in
      state.sockets[ObjectIdentifier(socket)] = socket
      return state.isOffline
    }
    if isOffline { socket.drop() }
  }

  func removeSocket(_ socket: any DroppableSocket) {
    _ = state.withLock { $0.sockets.removeValue(forKey: ObjectIdentifier(socket)) }
  }
}
