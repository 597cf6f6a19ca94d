import Foundation

/// Takes the first answer to an authentication challenge.
///
/// Sendable because `Locked` guards its only state.
final class ChallengeSender: NSObject, URLAuthenticationChallengeSender, @unchecked Sendable {
  enum Answer {
    case credential(user: String, password: String)
    case none
    case cancel
  }

  private let receive: Locked<(@Sendable (Answer) -> Void)?>

  init(_ receive: @escaping @Sendable (Answer) -> Void) {
    self.receive = Locked(receive)
  }

  func use(_ credential: URLCredential, for challenge: URLAuthenticationChallenge) {
    answer(.credential(user: credential.user ?? "", password: credential.password ?? ""))
  }

  func continueWithoutCredential(for challenge: URLAuthenticationChallenge) { answer(.none) }

  func cancel(_ challenge: URLAuthenticationChallenge) { answer(.cancel) }

  func performDefaultHandling(for challenge: URLAuthenticationChallenge) {
    guard let credential = challenge.proposedCredential else { return answer(.none) }
    use(credential, for: challenge)
  }

  func rejectProtectionSpaceAndContinue(with challenge: URLAuthenticationChallenge) {
    answer(.none)
  }

  private func answer(_ answer: Answer) {
    receive.replace(with: nil)?(answer)
  }
}
