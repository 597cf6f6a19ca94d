/// Decides whether the app may have the location: from the user's settings, the answers to prompts,
/// and whether the app is in use.
// Unchecked because it is used only under the dispatcher's lock.
final class Authorizer: @unchecked Sendable {
  private(set) var permissions: Permissions
  private(set) var isInForeground = true
  /// Whether the app is in the foreground, or has kept updates going since it was.
  private var isInUse = true
  /// Called with the earlier permissions, after a change that the app can see.
  var didChange: (_ before: Permissions) -> Void = { _ in }

  var promptAnswer: PromptAnswer?
  var hasUsageDescriptions = true
  private(set) var shownPrompts: [LocationPrompt] = []
  private(set) var visiblePrompt: LocationPrompt?
  /// The requests for full accuracy that end when the visible prompt does.
  private var completions: [(client: Client, call: DelegateCall.Completion)] = []
  /// Background events that reach the app only if the user confirms a provisional "always".
  private var heldEvents: [() -> Void] = []

  private let dispatcher: Dispatcher

  init(_ authorization: LocationAuthorization, dispatcher: Dispatcher) {
    permissions = Permissions(setting: authorization)
    self.dispatcher = dispatcher
  }

  /// Whether the app may have the location at this moment.
  var hasAccess: Bool {
    permissions.authorization == .authorizedAlways
      || (permissions.authorization == .authorizedWhenInUse && isInUse)
  }

  /// Makes a change, and tells every fetcher if the app can see a difference.
  func changePermissions(dismissingPrompt: Bool = false, _ change: (inout Permissions) -> Void) {
    let before = permissions
    change(&permissions)
    let (authorization, accuracy) = (permissions.authorization, permissions.accuracy)
    let hasChanged = authorization != before.authorization || accuracy != before.accuracy
    if hasChanged {
      dispatcher.context.note(
        "authorization is \(authorization)" + (accuracy == .fullAccuracy ? "" : ", \(accuracy)"))
      for client in dispatcher.clients { dispatcher.send(.authorizationChanged, to: client) }
    }
    if dismissingPrompt || authorization != before.authorization { dismissPrompt() }
    if hasChanged { didChange(before) }
  }

  // MARK: Foreground and background

  func setForeground(_ isInForeground: Bool) {
    self.isInForeground = isInForeground
    dispatcher.context.note("app enters the \(isInForeground ? "foreground" : "background")")
    updateUse()
  }

  /// Ends what was granted while the app was in use, if nothing keeps it in use any longer.
  func updateUse() {
    let keepsRunning = dispatcher.clients.contains {
      $0.updates != nil && $0.allowsBackgroundUpdates
    }
    isInUse = isInForeground || (isInUse && keepsRunning)
    if !isInUse { changePermissions { $0.endUse() } }
  }

  /// Passes on a region event or a significant change, which in the background needs "always".
  ///
  /// `event` may be kept, so it must hold its service weakly.
  func passOnMonitoringEvent(_ event: @escaping () -> Void) {
    guard hasAccess else { return }
    guard !isInUse, permissions.isProvisional else { return event() }
    heldEvents.append(event)
    if visiblePrompt == nil, let client = dispatcher.clients.first {
      show(.upgradeToAlways, for: client)
    }
  }

  // MARK: Prompts

  func request(_ request: LocationPrompt, for client: Client) {
    guard isInForeground, hasUsageDescriptions, visiblePrompt == nil,
      let prompt = permissions.prompt(for: request)
    else { return }
    show(prompt, for: client)
  }

  func requestFullAccuracy(
    purposeKey: String, for client: Client, completion: @escaping DelegateCall.Completion
  ) {
    request(.fullAccuracy(purposeKey: purposeKey), for: client)
    if case .fullAccuracy = visiblePrompt {
      completions.append((client, completion))
    } else {
      complete(completion, of: client, with: LocationError.promptDeclined)
    }
  }

  /// Ends a client's requests for full accuracy, although their prompt is still visible.
  func failRequests(of client: Client, with error: any Error) {
    for waiting in completions where waiting.client === client {
      complete(waiting.call, of: client, with: error)
    }
    completions.removeAll { $0.client === client }
  }

  func answerPrompt(_ answer: PromptAnswer) {
    guard let prompt = visiblePrompt, answer != .noAnswerYet else { return }
    dispatcher.context.note("prompt answered: \(answer)")
    changePermissions(dismissingPrompt: true) { $0.apply(answer, to: prompt) }
  }

  private func show(_ prompt: LocationPrompt, for client: Client) {
    shownPrompts.append(prompt)
    visiblePrompt = prompt
    dispatcher.context.note("prompt shown: \(prompt)")
    if promptAnswer == nil {
      dispatcher.fail(
        """
        The app brought up the \(prompt) prompt, but the test has not said how the user answers.

        Say so before the app asks:
          fetcher.promptAnswer = .allowWhileUsing
        """)
    }
    // Denying lets whatever waits for the answer go on.
    let (answer, count) = (promptAnswer ?? .deny, shownPrompts.count)
    client.queue.add { [weak self] in
      guard let self else { return }
      dispatcher.change(by: .time) { if shownPrompts.count == count { answerPrompt(answer) } }
    }
  }

  private func dismissPrompt() {
    let (ended, events) = (completions, heldEvents)
    (visiblePrompt, completions, heldEvents) = (nil, [], [])
    for (client, call) in ended { complete(call, of: client, with: nil) }
    if permissions.authorization == .authorizedAlways {
      for event in events { event() }
    }
  }

  private func complete(
    _ call: @escaping DelegateCall.Completion, of client: Client, with error: (any Error)?
  ) {
    client.stopAwaiting()
    dispatcher.send(.completion(call, error), to: client)
  }
}
