/// Keeps a task from waiting for ever on a sibling fetcher, as for a prompt that nobody answers.
// Unchecked because it uses the services only under the dispatcher's lock.
struct AwaitingTasks: @unchecked Sendable {
  let dispatcher: Dispatcher
  let authorizer: Authorizer
  let receiver: Receiver
  let requests: FixRequests
  let updates: LocationUpdates

  /// Brings what each awaiting task waits for up to date. Any change starts their limit over.
  func watch() {
    for client in dispatcher.clients where client.isAwaited {
      dispatcher.context.runtime.timeouts.noteAction()
      let label = obstacle(for: client) ?? "a task awaits the fetcher"
      guard label != client.limit?.label else { continue }
      let giveUp: @Sendable (any Error) -> Void = { [weak client] error in
        guard let client else { return }
        dispatcher.change(by: .time) { self.giveUp(on: client, with: error) }
      }
      let event = dispatcher.context.scheduleAwaited(after: .never, label: label, giveUp: giveUp) {}
      client.limit?.event.cancel()
      client.limit = (label, event)
    }
  }

  private func giveUp(on client: Client, with error: any Error) {
    guard client.isAwaited else { return }
    client.stopAwaiting()
    authorizer.failRequests(of: client, with: error)
    dispatcher.send(.failure(error), to: client, isNoted: false)
  }

  /// Names what keeps an answer from coming, and the way out, for the list of pending events.
  private func obstacle(for client: Client) -> String? {
    let isUndetermined = authorizer.permissions.authorization == .notDetermined
    let wantsFix = client.updates != nil || client.request != nil
    if authorizer.visiblePrompt != nil, isUndetermined || !wantsFix {
      return "a task awaits the answer to a prompt: call answerPrompt(_:)"
    }
    if !authorizer.isInForeground, !updates.isListening(client), client.request == nil {
      return "a task awaits the fetcher, but the app is in the background: call enterForeground()"
    }
    if isUndetermined {
      return authorizer.hasUsageDescriptions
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
    return requests.handler == nil
      ? "a task awaits a fix, but the device has no position: call move(to:)"
      : "a task awaits updates, which handleRequestLocation does not answer: call move(to:)"
  }
}
