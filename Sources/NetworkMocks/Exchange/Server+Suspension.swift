extension Server: AppLifeCycleObserver {
  /// The system takes a suspended app's connections away.
  func app(did change: AppLifeCycle.Change) {
    guard change == .resume else { return }
    let exchanges = state.withLock { $0.inFlight.sorted { $0.key < $1.key } }
    for (_, exchange) in exchanges { exchange.networkWentAway() }
    for socket in openSockets { socket.drop() }
  }
}
