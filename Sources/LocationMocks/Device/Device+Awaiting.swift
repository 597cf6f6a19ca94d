// Keeps a task from waiting for ever on a sibling fetcher, as for a prompt that nobody answers.
extension Device {
  /// Brings what each awaiting task waits for up to date. Any change starts their limit over.
  func watchAwaitingTasks() {
    for client in clients where client.isAwaited {
      context.runtime.timeouts.noteAction()
      let label = obstacle(for: client) ?? "a task awaits the fetcher"
      guard label != client.limit?.label else { continue }
      let giveUp: @Sendable (any Error) -> Void = { [weak shared, weak client] error in
        guard let client else { return }
        shared?.change(by: .time) { $0.giveUp(on: client, with: error) }
      }
      let event = context.scheduleAwaited(after: .never, label: label, giveUp: giveUp) {}
      client.limit?.event.cancel()
      client.limit = (label, event)
    }
  }

  func stopAwaiting(_ client: Client) {
    client.limit?.event.cancel()
    (client.isAwaited, client.limit) = (false, nil)
  }

  private func giveUp(on client: Client, with error: any Error) {
    guard client.isAwaited else { return }
    stopAwaiting(client)
    for waiting in prompts.completions where waiting.client === client {
      complete(waiting.call, of: client, with: error)
    }
    prompts.completions.removeAll { $0.client === client }
    send(.failure(error), to: client, isNoted: false)
  }

  /// Names what keeps an answer from coming, and the way out, for the list of pending events.
  private func obstacle(for client: Client) -> String? {
    let isUndetermined = permissions.authorization == .notDetermined
    if prompts.visible != nil, isUndetermined || (client.updates == nil && client.request == nil) {
      return "a task awaits the answer to a prompt: call answerPrompt(_:)"
    }
    if !isInForeground, !isListening(client), client.request == nil {
      return "a task awaits the fetcher, but the app is in the background: call enterForeground()"
    }
    if isUndetermined {
      return prompts.hasUsageDescription
        ? "a task awaits authorization, which the app has not asked for"
        : "a task awaits a prompt that needs a usage description: set hasUsageDescriptions = true"
    }
    if client.request?.delay?.isHeld == true || client.updates?.delay?.isHeld == true {
      return "a task awaits a fix, which is held: call release()"
    }
    guard client.updates != nil else { return nil }
    if !receiver.hasSignal {
      return "a task awaits a fix, but there is no signal: call regainSignal()"
    }
    guard receiver.position == nil else { return nil }
    return receiver.handler == nil
      ? "a task awaits a fix, but the device has no position: call move(to:)"
      : "a task awaits updates, which handleRequestLocation does not answer: call move(to:)"
  }
}
