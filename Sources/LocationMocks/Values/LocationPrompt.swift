/// A question that the system puts to the user.
public enum LocationPrompt: Hashable, Sendable {
  /// The first prompt, after `requestWhenInUseAuthorization()`.
  case whenInUse
  /// The first prompt, after `requestAlwaysAuthorization()`.
  case always
  /// The one chance to go from "while using" to "always".
  case upgradeToAlways
  /// The prompt for precise locations, while the app stays in use.
  case fullAccuracy(purposeKey: String)
}

/// What the user is willing to allow. They tap the button that comes closest.
///
/// Any of the three ways to allow grants full accuracy when that is the question.
public enum PromptAnswer: Sendable, CaseIterable {
  /// Grants when-in-use until the app is no longer in use. No upgrade is offered meanwhile.
  case allowOnce

  /// Grants when-in-use, and declines an upgrade.
  ///
  /// If the app asked for "always" straight away, it is told `.authorizedAlways`, as on a device.
  /// That is provisional: the first event in the background brings up the upgrade prompt.
  case allowWhileUsing

  /// Grants all that the app asked for.
  case allowAlways

  /// Denies the first prompt. At a later one, it leaves things as they are.
  case deny

  /// Leaves the prompt on the screen until the test calls `answerPrompt(_:)`.
  case noAnswerYet
}
