/// The state machine of what the user has allowed.
struct Permissions {
  private enum Term {
    case lasting
    /// "Allow Once".
    case whileInUse
    /// The app is told "always", and the user has yet to be asked for that.
    case provisional
  }

  var servicesEnabled = true
  private var setting: LocationAuthorization
  private var term = Term.lasting
  private var hasAskedForAlways = false
  private var accuracySetting = AccuracyAuthorization.fullAccuracy
  private var hasTemporaryAccuracy = false

  init(setting: LocationAuthorization) {
    self.setting = setting
  }

  /// What the app is told. Setting it is a change in Settings.
  var authorization: LocationAuthorization {
    get { servicesEnabled || setting == .restricted ? setting : .denied }
    set {
      (setting, term) = (newValue, .lasting)
      if newValue == .notDetermined { hasAskedForAlways = false }
    }
  }

  var accuracy: AccuracyAuthorization {
    get { hasTemporaryAccuracy ? .fullAccuracy : accuracySetting }
    set { (accuracySetting, hasTemporaryAccuracy) = (newValue, false) }
  }

  var isProvisional: Bool { term == .provisional }

  /// Returns the prompt that the system shows for a request, if it shows one.
  func prompt(for request: LocationPrompt) -> LocationPrompt? {
    switch (request, authorization) {
    case (.whenInUse, .notDetermined), (.always, .notDetermined): request
    case (.always, .authorizedWhenInUse) where term == .lasting && !hasAskedForAlways:
      .upgradeToAlways
    case (.fullAccuracy, _) where authorization.isAuthorized && accuracy == .reducedAccuracy:
      request
    default: nil
    }
  }

  mutating func apply(_ answer: PromptAnswer, to prompt: LocationPrompt) {
    switch (prompt, answer) {
    case (.fullAccuracy, _): hasTemporaryAccuracy = answer != .deny
    case (.upgradeToAlways, .allowAlways), (.always, .allowAlways):
      (authorization, hasAskedForAlways) = (.authorizedAlways, true)
    case (.upgradeToAlways, _): (authorization, hasAskedForAlways) = (.authorizedWhenInUse, true)
    case (_, .deny): authorization = .denied
    case (_, .allowOnce): (setting, term) = (.authorizedWhenInUse, .whileInUse)
    case (.always, _): (setting, term, hasAskedForAlways) = (.authorizedAlways, .provisional, true)
    case (.whenInUse, _): authorization = .authorizedWhenInUse
    }
  }

  /// Takes back what was granted only while the app was in use.
  mutating func endUse() {
    if term == .whileInUse { authorization = .notDetermined }
    hasTemporaryAccuracy = false
  }
}
