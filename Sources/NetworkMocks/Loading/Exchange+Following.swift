import Foundation

// Responses that lead to another request, which starts again at the first step.
extension Exchange {
  /// The most redirects, or challenges, that one task goes through.
  private static let roundLimit = 20

  func follow(
    _ next: URLRequest, after response: HTTPURLResponse,
    otherwise deliver: @escaping @Sendable () -> Void
  ) {
    guard count(\.redirects) < Self.roundLimit else { return fail(with: .httpTooManyRedirects) }
    note("redirected by \(response.statusCode)")
    noticeActivity()
    connection.redirect(to: next, after: response, in: context) { decision in
      switch decision {
      case .follow(let request): self.receive(request)
      case .takenOver: self.end()
      case .declined: deliver()
      }
    }
  }

  func challenge(
    _ request: ReceivedRequest, in space: URLProtectionSpace, after response: HTTPURLResponse,
    otherwise deliver: @escaping @Sendable () -> Void
  ) {
    let failures = count(\.challenges)
    guard failures < Self.roundLimit else { return deliver() }
    noticeActivity()
    let sender = ChallengeSender { answer in
      switch answer {
      case .credential(let user, let password):
        self.note("challenged")
        var retry = request.urlRequest
        retry.setValue(
          BasicAuthentication.header(user, password), forHTTPHeaderField: "Authorization")
        self.receive(retry)
      case .none: deliver()
      case .cancel: self.fail(with: .cancelled)
      }
    }
    let stored = connection.settings.storedCredential(for: space)
    connection.ask(
      URLAuthenticationChallenge(
        protectionSpace: space, proposedCredential: failures == 0 ? stored : nil,
        previousFailureCount: failures, failureResponse: response, error: nil, sender: sender))
  }

  /// Counts one more, and returns how many came before it.
  private func count(_ rounds: WritableKeyPath<State, Int>) -> Int {
    state.withLock { state in
      defer { state[keyPath: rounds] += 1 }
      return state[keyPath: rounds]
    }
  }
}
