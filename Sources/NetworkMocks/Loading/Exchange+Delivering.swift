import Foundation

// The last step: the response goes to the client, as `URLSession` would hand it over.
extension Exchange {
  /// What stays the same from one piece of a response to the next.
  private struct Transfer: Sendable {
    let request: ReceivedRequest
    let decoder: BodyDecoder?
  }

  /// Keeps the response's cookies, and then follows it or sends it.
  func deliver(_ plan: ResponsePlan, to request: ReceivedRequest, _ conditions: NetworkConditions) {
    guard let response = plan.response(to: request) else { return fail(with: .badURL) }
    connection.settings.storeCookies(of: plan.headers, for: request.urlRequest)
    if plan.acceptsSocket, let socket = connection as? any UpgradableConnection {
      if case .dropped = plan.ending { return fail(with: .networkConnectionLost) }
      guard end() else { return }
      note("answered 101")
      return socket.upgrade(
        after: Handshake(
          request: request.urlRequest, response: response, upgrade: plan.upgrade,
          latency: conditions.latency, raceKey: raceKey))
    }
    let send: @Sendable () -> Void = {
      let hasBody = plan.hasBody(for: request)
      let chunks = hasBody ? plan.chunks(bytesPerSecond: conditions.bytesPerSecond) : []
      let transfer = Transfer(request: request, decoder: hasBody ? BodyDecoder(for: plan) : nil)
      self.stream(chunks[...], in: transfer, after: response, then: plan.ending)
    }
    if var next = plan.redirect(of: request) {
      // Stored cookies are chosen afresh, since they may be for this path only.
      if connection.settings.suppliedCookies(of: request.urlRequest) {
        next.setValue(nil, forHTTPHeaderField: "Cookie")
      }
      follow(next, after: response, otherwise: send)
    } else if let space = plan.protectionSpace(for: request) {
      challenge(request, in: space, after: response, otherwise: send)
    } else {
      send()
    }
  }

  /// Writes chunks until one must be waited for. Without a head, the first has been waited for.
  private func stream(
    _ chunks: ArraySlice<Chunk>, in transfer: Transfer, after head: HTTPURLResponse?,
    then ending: ResponsePlan.Ending
  ) {
    var (rest, due) = (chunks, [Data]())
    while let chunk = rest.first, chunk.gap == .zero || head == nil && due.isEmpty {
      due.append(chunk.data)
      rest.removeFirst()
    }
    write(due, in: transfer, after: head, then: rest.isEmpty ? ending : .leftOpen)
    guard !isOver else { return }
    if let next = rest.first {
      return wait(next.gap, for: .chunk, of: transfer.request) { [rest] in
        self.stream(rest, in: transfer, after: nil, then: ending)
      }
    }
    startTimeouts(for: transfer.request)
    guard case .live(let stream) = ending else { return }
    stream.attach(
      MockLiveStream.Reader { [weak self] in
        self?.isOver == false
      } write: { [weak self] in
        self?.relay($0, in: transfer)
      })
  }

  private func relay(_ item: MockLiveStream.Item, in transfer: Transfer) {
    setRacing(true)
    switch item {
    case .data(let data):
      note("streamed \(Wording.count(data.count, "byte"))")
      write([data], in: transfer, after: nil, then: .leftOpen)
      startTimeouts(for: transfer.request)
    case .end(let ending): write([], in: transfer, after: nil, then: ending)
    }
  }

  private func write(
    _ pieces: [Data], in transfer: Transfer, after head: HTTPURLResponse?,
    then ending: ResponsePlan.Ending
  ) {
    guard !isOver else { return }
    var deliveries: [Delivery] = []
    if let head { deliveries.append(.head(head)) }
    var error: URLError?
    do {
      for piece in pieces {
        let data = try transfer.decoder?.decode(piece) ?? piece
        if !data.isEmpty { deliveries.append(.body(data)) }
      }
      if case .complete = ending {
        try transfer.decoder?.finish()
        return finish(
          with: deliveries + [.end], noting: head.map { "answered \($0.statusCode)" } ?? "finished")
      }
      if case .dropped = ending { error = transfer.request.error(.networkConnectionLost) }
    } catch let problem {
      error = undecodable(problem, in: transfer.request)
    }
    if let head { note("answered \(head.statusCode)") }
    if let error { return fail(error, after: deliveries) }
    connection.deliver(deliveries)
    noticeActivity()
  }

  /// A damaged body is the server's fault, and a test may mean it. The rest are the mock's limits.
  private func undecodable(_ problem: any Error, in request: ReceivedRequest) -> URLError {
    guard let misuse = problem as? Misuse else { return request.error(.cannotDecodeContentData) }
    let message = "The response to \(request.summary) cannot be decoded. \(misuse.message)"
    context.fail(
      Wording.paragraphs(message, "Stub the decoded body, without Content-Encoding."),
      cause: message)
    return request.error(.cannotDecodeContentData, message)
  }
}
