extension Device {
  /// Brings what each awaiting task waits for up to date. Any change starts their limit over.
  func renewWaits() {
    guard clients.contains(where: \.isSibling) else { return }
    context.waits.noteProgress()
    for client in clients { client.wait?.relabel(obstacle(for: client) ?? SiblingWait.plainLabel) }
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
