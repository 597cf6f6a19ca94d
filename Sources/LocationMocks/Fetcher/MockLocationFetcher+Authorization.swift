extension MockLocationFetcher {
  /// What the user lets the app do. Set it to play a change in Settings, or a restricted device.
  ///
  /// Off the main thread and without a timeline, call `deliverCallbacks()` before reading the
  /// outcome of a prompt.
  public var authorization: LocationAuthorization {
    get { device.read { $0.permissions.authorization } }
    set { device.change(by: .test) { $0.changePermissions { $0.authorization = newValue } } }
  }

  /// The Precise Location switch. Set it to play a change in Settings, or in the first prompt.
  public var accuracyAuthorization: AccuracyAuthorization {
    get { device.read { $0.permissions.accuracy } }
    set { device.change(by: .test) { $0.changePermissions { $0.accuracy = newValue } } }
  }

  /// The switch for the whole device. While it is off, `authorization` reads `.denied`.
  public var locationServicesEnabled: Bool {
    get { device.read { $0.permissions.servicesEnabled } }
    set { device.change(by: .test) { $0.changePermissions { $0.servicesEnabled = newValue } } }
  }

  /// How the user answers each prompt from now on. A prompt fails the test while this is nil.
  public var promptAnswer: PromptAnswer? {
    get { device.read { $0.prompts.answer } }
    set { device.change(by: .setUp) { $0.prompts.answer = newValue } }
  }

  /// Whether Info.plist has the usage descriptions. Without them, no prompt appears.
  public var hasUsageDescriptions: Bool {
    get { device.read { $0.prompts.hasUsageDescription } }
    set { device.change(by: .setUp) { $0.prompts.hasUsageDescription = newValue } }
  }

  /// The prompts that the user has been shown, in order.
  public var prompts: [LocationPrompt] { device.read { $0.prompts.shown } }

  /// The prompt that is waiting for an answer, if any.
  ///
  /// Off the main thread this needs a timeline or `.noAnswerYet`, or the main queue may have
  /// answered already.
  public var visiblePrompt: LocationPrompt? { device.read { $0.prompts.visible } }

  /// Answers the prompt that `.noAnswerYet` left on the screen. The test fails if there is none.
  public func answerPrompt(
    _ answer: PromptAnswer,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    let site = CallSite(fileID, filePath, line)
    device.change(by: .test, at: site) { device in
      guard device.prompts.visible == nil else { return device.answerPrompt(answer) }
      device.fail(
        """
        No prompt is showing, so there is none to answer. The authorization is \
        \(device.permissions.authorization), after \
        \(Wording.count(device.prompts.shown.count, "prompt")).

        Make the fetcher with authorization: .notDetermined, set promptAnswer = .noAnswerYet, and \
        let the app ask first.
        """, at: site)
    }
  }

  /// Sends the app to the background.
  ///
  /// No prompt appears there. Unless the app keeps background updates going, it is no longer in
  /// use: only "always" gives it events, and "Allow Once" and temporary accuracy run out.
  public func enterBackground(
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    device.change(by: .test, at: CallSite(fileID, filePath, line)) { $0.setForeground(false) }
  }

  /// Brings the app back to the foreground, where its updates go on.
  public func enterForeground(
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    device.change(by: .test, at: CallSite(fileID, filePath, line)) { $0.setForeground(true) }
  }
}
