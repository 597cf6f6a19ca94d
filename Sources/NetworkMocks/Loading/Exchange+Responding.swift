import Foundation

extension Exchange {
  /// The most redirects, or challenges, that one task goes through.
  private static let roundLimit = 20

  /// Acts on a response as `URLSession` would: keeps its cookies, follows it, or delivers it.
  func respond(with plan: ResponsePlan, to request: ReceivedRequest, bytesPerSecond: Int?) {
    guard let response = plan.response(to: request) else { return fail(with: .badURL) }
    connection.settings.storeCookies(of: plan.headers, for: request.urlRequest)
    let deliver: @Sendable () -> Void = {
      let chunks = plan.hasBody(for: request) ? plan.chunks(bytesPerSecond: bytesPerSecond) : []
      self.stream(chunks[...], of: plan, to: request, after: [.head(response)])
    }
    if var next = plan.redirect(of: request) {
      // Stored cookies are chosen afresh, since they may be for this path only.
      if connection.settings.suppliedCookies(of: request.urlRequest) {
        next.setValue(nil, forHTTPHeaderField: "Cookie")
      }
      follow(next, after: response, otherwise: deliver)
    } else if let space = plan.protectionSpace(for: request) {
      challenge(request, in: space, after: response, otherwise: deliver)
    } else {
      deliver()
    }
  }

  /// Delivers chunks until one must be waited for.
  ///
  /// - Parameter ready: What is due now: the response's head, or the chunk that was waited for.
  private func stream(
    _ chunks: ArraySlice<Chunk>, of plan: ResponsePlan, to request: ReceivedRequest,
    after ready: [Delivery]
  ) {
    var (rest, ready) = (chunks, ready)
    let isStart = rest.startIndex == 0
    while let chunk = rest.first, chunk.gap == .zero {
      ready.append(.body(chunk.data))
      rest.removeFirst()
    }
    let answered = { "answered \(plan.statusCode)" }
    if rest.isEmpty, case .complete = plan.ending {
      return finish(with: ready + [.end], noting: isStart ? answered() : "finished")
    }
    guard !isOver else { return }
    if isStart { note(answered()) }
    if rest.isEmpty, case .dropped = plan.ending {
      return fail(request.error(.networkConnectionLost), after: ready)
    }
    connection.deliver(ready)
    noticeActivity()
    guard let next = rest.popFirst() else { return startTimeouts(for: request) }
    wait(next.gap, for: .chunk, of: request) { [rest] in
      self.stream(rest, of: plan, to: request, after: [.body(next.data)])
    }
  }

  private func follow(
    _ next: URLRequest, after response: HTTPURLResponse,
    otherwise deliver: @escaping @Sendable () -> Void
  ) {
    guard countRedirect() <= Self.roundLimit else { return fail(with: .httpTooManyRedirects) }
    note("redirected by \(response.statusCode)")
    noticeActivity()
    connection.redirect(to: next, after: response, in: context) { decision in
      switch decision {
      case .follow(let request): self.send(request)
      case .takenOver: self.end()
      case .declined: deliver()
      }
    }
  }

  private func challenge(
    _ request: ReceivedRequest, in space: URLProtectionSpace, after response: HTTPURLResponse,
    otherwise deliver: @escaping @Sendable () -> Void
  ) {
    let failures = countChallenge()
    guard failures < Self.roundLimit else { return deliver() }
    noticeActivity()
    let sender = ChallengeSender { answer in
      switch answer {
      case .credential(let user, let password):
        self.note("challenged")
        var retry = request.urlRequest
        retry.setValue(
          BasicAuthentication.header(user, password), forHTTPHeaderField: "Authorization")
        self.send(retry)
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
}
