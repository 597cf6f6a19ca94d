/// The prompts that the user has seen, and what waits for the one on the screen.
struct Prompts {
  var answer: PromptAnswer?
  var hasUsageDescription = true
  var shown: [LocationPrompt] = []
  var visible: LocationPrompt?
  var completions: [(client: Client, call: DelegateCall.Completion)] = []
  /// Background events that reach the app only if the user confirms a provisional "always".
  var heldEvents: [(Device) -> Void] = []
}

extension Device {
  /// Whether the app may have the location at this moment.
  var hasAccess: Bool {
    permissions.authorization == .authorizedAlways
      || (permissions.authorization == .authorizedWhenInUse && isInUse)
  }

  func request(_ request: LocationPrompt, for client: Client) {
    guard isInForeground, prompts.hasUsageDescription, prompts.visible == nil,
      let prompt = permissions.prompt(for: request)
    else { return }
    show(prompt, for: client)
  }

  func requestFullAccuracy(
    purposeKey: String, for client: Client, completion: @escaping DelegateCall.Completion
  ) {
    request(.fullAccuracy(purposeKey: purposeKey), for: client)
    if case .fullAccuracy = prompts.visible {
      prompts.completions.append((client, completion))
    } else {
      complete(completion, of: client, with: LocationError.promptDeclined)
    }
  }

  func complete(
    _ call: @escaping DelegateCall.Completion, of client: Client, with error: (any Error)?
  ) {
    stopAwaiting(client)
    send(.completion(call, error), to: client)
  }

  func answerPrompt(_ answer: PromptAnswer) {
    guard let prompt = prompts.visible, answer != .noAnswerYet else { return }
    context.note("prompt answered: \(answer)")
    changePermissions(dismissingPrompt: true) { $0.apply(answer, to: prompt) }
  }

  /// Makes a change, and tells every fetcher if the app can see a difference.
  func changePermissions(dismissingPrompt: Bool = false, _ change: (inout Permissions) -> Void) {
    let before = permissions
    change(&permissions)
    let (authorization, accuracy) = (permissions.authorization, permissions.accuracy)
    let hasChanged = authorization != before.authorization || accuracy != before.accuracy
    if hasChanged {
      context.note(
        "authorization is \(authorization)" + (accuracy == .fullAccuracy ? "" : ", \(accuracy)"))
      for client in clients { send(.authorizationChanged, to: client) }
    }
    if dismissingPrompt || authorization != before.authorization { dismissPrompt() }
    if authorization.isAuthorized && before.authorization.isAuthorized {
      if accuracy != before.accuracy { offerCurrentFix() }
    } else if authorization != before.authorization {
      for client in clients { restartServices(of: client) }
    }
    if hasChanged { updateGeofences(travellingFrom: nil) }
  }

  func setForeground(_ isInForeground: Bool) {
    guard isInForeground != self.isInForeground else { return }
    self.isInForeground = isInForeground
    context.note("app enters the \(isInForeground ? "foreground" : "background")")
    updateUse()
    if isInForeground { offerCurrentFix() }
  }

  func updateUse() {
    let keepsRunning = clients.contains { $0.updates != nil && $0.allowsBackgroundUpdates }
    isInUse = isInForeground || (isInUse && keepsRunning)
    if !isInUse { changePermissions { $0.endUse() } }
  }

  /// Passes on a region event or a significant change, which in the background needs "always".
  func passOnMonitoringEvent(_ event: @escaping (Device) -> Void) {
    guard hasAccess else { return }
    guard !isInUse, permissions.isProvisional else { return event(self) }
    prompts.heldEvents.append(event)
    if prompts.visible == nil, let client = clients.first {
      show(.upgradeToAlways, for: client)
    }
  }

  private func show(_ prompt: LocationPrompt, for client: Client) {
    prompts.shown.append(prompt)
    prompts.visible = prompt
    context.note("prompt shown: \(prompt)")
    if prompts.answer == nil {
      fail(
        """
        The app brought up the \(prompt) prompt, but the test has not said how the user answers.

        Say so before the app asks:
          fetcher.promptAnswer = .allowWhileUsing
        """)
    }
    // Denying lets whatever waits for the answer go on.
    let (answer, count) = (prompts.answer ?? .deny, prompts.shown.count)
    queueStep(of: client) { shared, _ in
      shared.change(by: .time) { if $0.prompts.shown.count == count { $0.answerPrompt(answer) } }
    }
  }

  private func dismissPrompt() {
    let ended = prompts
    (prompts.visible, prompts.completions, prompts.heldEvents) = (nil, [], [])
    for (client, call) in ended.completions { complete(call, of: client, with: nil) }
    if permissions.authorization == .authorizedAlways {
      for event in ended.heldEvents { event(self) }
    }
  }
}
