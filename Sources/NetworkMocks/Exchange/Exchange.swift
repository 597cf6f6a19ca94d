import Foundation

/// One task's dealings with a server, from its first request to its last byte.
///
/// It reads from top to bottom: the request is received, looked up in the cache and matched to a
/// plan, the upload, delay and hold of that plan pass, and the response is delivered. A redirect or
/// a challenge starts again at the top.
/// Each step runs on the thread that ended the one before, and only the user's closures are moved
/// elsewhere. So a timeline event has scheduled the next one by the time it returns.
final class Exchange: Sendable {

  private struct Validation {
    let entry: CacheEntry
    /// The request without the cache's conditions, which no redirect or challenge carries on.
    let original: ReceivedRequest
  }

  private struct State {
    var request: ReceivedRequest?
    var raceKey: RaceKey?
    /// The key in the server's requests in flight.
    var number: Int?
    /// The stored response that the request asks the server about.
    var validation: Validation?
    var isOver = false
    /// The request's place in the server's attempts, while it waits for the network to come back.
    var waitingAttempt: Int?

    var redirects = 0
    var challenges = 0
  }

  private let server: Server
  private let connection: any Connection
  private let context: MockContext
  private let sender: Sender?
  private let timers: ExchangeTimers
  private let state = Locked(State())

  private var isOver: Bool { state.withLock { $0.isOver } }

  init(
    server: Server, connection: any Connection, context: MockContext? = nil, sender: Sender? = nil
  ) {
    self.context = context ?? server.context
    self.sender = sender
    self.server = server
    self.connection = connection
    timers = ExchangeTimers(context: self.context, settings: connection.settings)
  }

  private var raceKey: RaceKey? { state.withLock { $0.raceKey } }

  // MARK: Receiving

  func start() {
    server.intake.begin()
    connection.open {
      self.cancel()
    } then: { result in
      defer { self.server.intake.end() }
      switch result {
      case .success(let request): self.receive(request)
      case .failure(let error): self.fail(error)
      }
    }
  }

  /// Takes in a request: the first one, or one that follows a redirect or a challenge.
  private func receive(_ urlRequest: URLRequest) {
    let request = ReceivedRequest(urlRequest, isWebSocket: connection.isWebSocket)
    if request.method == .get, urlRequest.httpBody?.isEmpty == false {
      return fail(request.error(.dataLengthExceedsMaximum, "A GET request must not have a body."))
    }
    let time = context.elapsed
    guard isAllowed(request, at: time) else { return }
    switch connection.settings.cache.lookUp(request, in: context) {
    case .miss(let outgoing, let entry):
      send(outgoing, at: time, validation: entry.map { Validation(entry: $0, original: request) })
    case .hit(let plan):
      adopt(request, at: time)
      deliver(plan, to: request, .instant)
    case .unavailable:
      adopt(request, at: time)
      fail(with: .resourceUnavailable)
    }
  }

  /// Ends an app's endless loop of requests.
  private func isAllowed(_ request: ReceivedRequest, at time: Duration) -> Bool {
    let limit = context.limits.events
    let verdict = server.state.withLock { $0.repeats.count(request, at: time, limit: limit) }
    if case .allowed = verdict { return true }
    adopt(request, at: time)
    switch verdict {
    case .endless(let message):
      // Only inside the test does the framework give an error that is no second failure.
      context.inTest { [self] in fail(context.failAndStop(message)) }
    case .refused: fail(with: .resourceUnavailable)
    case .allowed, .ignored: timers.startTimeouts(for: subject(request))
    }
    return false
  }

  /// Makes it the request that this exchange's lines and errors speak of.
  private func adopt(
    _ request: ReceivedRequest, at time: Duration, stubs: StubTable.Candidates = .init(groups: [])
  ) {
    // Only racing threads need a key, and a simulation has none.
    let mayRace = context.ordersRaces
    let key = mayRace ? raceKey ?? RaceKey(request, answeredBy: stubs, from: sender, at: time) : nil
    state.withLock { ($0.request, $0.raceKey, $0.validation) = (request, key, nil) }
  }

  private func send(_ request: ReceivedRequest, at time: Duration, validation: Validation?) {
    guard let (responders, attempt) = file(request, at: time) else { return }
    adopt(request, at: time, stubs: responders.stubs)
    if let validation { state.withLock { $0.validation = validation } }
    note("sent")
    // A test that awaits the request goes on only once its answer has been scheduled.
    let announce: @Sendable () -> Void = { self.server.mailbox.add(request) }
    guard responders.isOffline else { return match(request, by: responders, then: announce) }
    if responders.waitsForConnectivity || connection.settings.waitsForConnectivity {
      waitForConnectivity(request, attempt: attempt)
    } else {
      fail(with: .notConnectedToInternet)
    }
    announce()
  }

  /// Nil if the exchange has ended. Its lock is held so that it cannot end during the filing.
  private func file(_ request: ReceivedRequest, at time: Duration) -> (Responders, attempt: Int)? {
    state.withLock { state in
      guard !state.isOver else { return nil }
      state.request = request
      return server.state.withLock { server in
        let attempt = server.attempts.count
        state.number = state.number ?? attempt
        server.inFlight[state.number ?? attempt] = self
        server.attempts.append(Attempt(request: request, sentAt: server.isOffline ? nil : time))
        return (Responders(server, for: request), attempt)
      }
    }
  }

  private func waitForConnectivity(_ request: ReceivedRequest, attempt: Int) {
    note("waits for connectivity")
    timers.startConnectivityTimeout(for: subject(request))
    state.withLock { $0.waitingAttempt = attempt }
    // The network may have come back since the request was filed.
    if !server.state.withLock({ $0.isOffline }) { networkCameBack() }
  }

  func networkWentAway() {
    guard state.withLock({ $0.waitingAttempt == nil }) else { return }
    fail(with: .networkConnectionLost)
  }

  func networkCameBack() {
    guard let attempt = state.replace(\.waitingAttempt, with: nil), !isOver,
      let request = state.withLock({ $0.request })
    else { return }
    timers.set(.delay, cancel: nil)
    let time = context.elapsed
    let responders = server.state.withLock { server in
      server.attempts[attempt].sentAt = time
      return Responders(server, for: request)
    }
    match(request, by: responders) {}
  }

  // MARK: Matching

  /// A stub, a named host or the handler gives a plan, or else the test fails.
  private func match(
    _ request: ReceivedRequest, by responders: Responders, then done: @escaping @Sendable () -> Void
  ) {
    let finished = raceKey.map { _ in Wait<Void>() }
    let search = StubSearch(
      request: request, remaining: responders.stubs, server: server, context: context
    ) { plan in
      if let plan {
        self.carryOut(plan, for: request, conditions: responders.conditions)
      } else {
        self.answerWithoutStub(request, responders)
      }
      done()
      finished?.answer(())
    }
    if let timeline = context.timeline, let raceKey,
      context.isExplored || responders.stubs.contains(where: \.dependsOnOrder)
    {
      timeline.answerInOrder(key: raceKey.forAnswers, sender: sender?.task) {
        search.run() ? nil : finished
      }
    } else {
      search.run()
    }
  }

  private func answerWithoutStub(_ request: ReceivedRequest, _ responders: Responders) {
    if let passThrough = responders.passThrough {
      let cancel = passThrough.forward(request, in: context, settings: connection.settings) {
        self.carryOut($0, for: request, conditions: responders.conditions)
      }
      timers.set(.upstream, cancel: cancel)
    } else if let handler = responders.handler {
      server.closures.begin()
      DispatchQueue(label: "Understudy.Handler").async {
        handler.scope.run {
          let plan = ResponsePlan { try handler.answer(request.urlRequest) }
          self.carryOut(plan, for: request, conditions: responders.conditions)
        }
        self.server.closures.end()
      }
    } else {
      fail(server.refuse(request, in: context))
    }
  }

  // MARK: Before the response

  private func carryOut(
    _ plan: ResponsePlan, for request: ReceivedRequest, conditions: NetworkConditions
  ) {
    guard let body = request.urlRequest.httpBody, !body.isEmpty, plan.reachesServer else {
      return schedule(plan, for: request, conditions)
    }
    let whole = Chunk(data: body)
    let pieces = (plan.conditions ?? conditions).bytesPerSecond.map(whole.paced) ?? [whole]
    upload(pieces[...], after: 0, of: request) { self.schedule(plan, for: request, conditions) }
  }

  private func upload(
    _ pieces: ArraySlice<Chunk>, after sent: Int, of request: ReceivedRequest,
    then next: @escaping @Sendable () -> Void
  ) {
    guard let piece = pieces.first else { return next() }
    wait(piece.gap, for: .upload, of: request) {
      let (total, expected) = (sent + piece.data.count, request.urlRequest.httpBody?.count ?? 0)
      self.connection.deliver([.sent(bytes: piece.data.count, inAll: total, expected: expected)])
      if piece.gap > .zero {
        self.timers.noticeActivity()
        if total == expected { self.note("uploaded \(Wording.count(total, "byte"))") }
      }
      self.upload(pieces.dropFirst(), after: total, of: request, then: next)
    }
  }

  /// `hasTravelled` is for a plan that another has led to, once the latency has passed.
  private func schedule(
    _ plan: ResponsePlan, for request: ReceivedRequest, _ conditions: NetworkConditions,
    hasTravelled: Bool = false
  ) {
    let plan = plan.withFault(drawnBy: context, for: request)
    let conditions = plan.conditions ?? conditions
    let delay = plan.rules.drawDelay(in: context, for: request.summary)
    let range = hasTravelled && plan.conditions == nil ? .zero ... .zero : conditions.latency
    let latency = context.pick(range, for: "latency of \(request.summary)")
    wait(delay + latency, for: .response, of: request) {
      guard let hold = plan.rules.hold else { return self.produce(plan, for: request, conditions) }
      self.timers.startTimeouts(for: self.subject(request))
      self.note("held")
      // A hold that is never released must keep neither itself nor a finished exchange alive.
      var released = plan
      released.rules.set(.hold(nil))
      let isHeld = hold.keeps { [weak self, released] in
        self?.produce(released, for: request, conditions)
      }
      if !isHeld { self.produce(released, for: request, conditions) }
    }
  }

  private func produce(
    _ plan: ResponsePlan, for request: ReceivedRequest, _ conditions: NetworkConditions
  ) {
    guard !isOver else { return }
    switch plan.source {
    case .fixed: deliver(plan, to: request, conditions)
    case .failure(let error): fail(error)
    case .transportFailure(let code): fail(with: code)
    case .silence: timers.startTimeouts(for: subject(request))
    case .lookedUp(let lookUp):
      schedule(lookUp(request), for: request, conditions, hasTravelled: true)
    case .computed(let compute, let scope):
      timers.startTimeouts(for: subject(request))
      server.closures.begin()
      let isRunning = Locked(true)
      scope.run {
        let task = Task {
          defer { self.server.closures.end() }
          let result: ResponsePlan
          do {
            let response = try await compute(request.urlRequest, plan.pathParameters)
            result = response.checkedPlan(in: self.context).completing(plan)
          } catch {
            result = ResponsePlan(source: .failure(error))
          }
          isRunning.replace(with: false)
          self.schedule(result, for: request, conditions, hasTravelled: true)
        }
        // Cancelling runs the user's cancellation handlers, which must stay off Foundation's queue.
        self.timers.set(.closure) { if isRunning.value { Server.cleanUp.async { task.cancel() } } }
      }
    }
  }

  // MARK: Delivering

  /// What stays the same from one piece of a response to the next.
  private struct Transfer: Sendable {
    let request: ReceivedRequest
    let decoder: BodyDecoder?
    let isFromCache: Bool
    /// What the cache gets if the body arrives whole.
    let entry: Locked<CacheEntry>?

    func line(for head: HTTPURLResponse) -> String {
      "answered \(head.statusCode)" + (isFromCache ? " from the cache" : "")
    }
  }

  /// Keeps the response's cookies, shows it to the cache, and then follows it or sends it.
  private func deliver(
    _ plan: ResponsePlan, to sent: ReceivedRequest, _ conditions: NetworkConditions
  ) {
    guard let response = plan.response(to: sent) else { return fail(with: .badURL) }
    connection.settings.storeCookies(of: plan, for: sent.urlRequest)
    if plan.acceptsSocket, let socket = connection as? any UpgradableConnection {
      if case .dropped = plan.ending { return fail(with: .networkConnectionLost) }
      guard end() else { return }
      note("answered 101")
      return socket.upgrade(
        after: Handshake(
          request: sent.urlRequest, response: response, upgrade: plan.upgrade,
          latency: conditions.latency, raceKey: raceKey?.forListing))
    }
    let (cache, validation) = (connection.settings.cache, state.withLock { $0.validation.take() })
    let request = validation?.original ?? sent
    if let validation, plan.statusCode == 304 {
      note("validated by 304")
      return deliver(
        cache.confirm(validation.entry, by: plan, for: request, in: context), to: request, .instant)
    }
    let entry = cache.receive(response, of: plan, for: request, in: context)
    let send: @Sendable () -> Void = {
      let hasBody = plan.hasBody(for: request)
      let chunks = hasBody ? plan.chunks(bytesPerSecond: conditions.bytesPerSecond) : []
      let transfer = Transfer(
        request: request, decoder: hasBody ? BodyDecoder(for: plan) : nil,
        isFromCache: plan.isFromCache, entry: entry.map(Locked.init))
      self.stream(chunks[...], in: transfer, after: response, then: plan.ending)
    }
    if var next = plan.redirect(of: request) {
      // Stored cookies are chosen afresh, since they may be for this path only.
      if connection.settings.suppliedCookies(of: request.urlRequest) {
        next.setValue(nil, forHTTPHeaderField: "Cookie")
      }
      if let entry { cache.store(entry, for: request) }
      follow(next, after: response, isFromCache: plan.isFromCache, otherwise: send)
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
    timers.startTimeouts(for: subject(transfer.request))
    guard case .live(let stream) = ending else { return }
    stream.attach(
      MockLiveStream.Reader { [weak self] in
        self?.isOver == false
      } write: { [weak self] in
        self?.relay($0, in: transfer)
      })
  }

  private func relay(_ item: MockLiveStream.Item, in transfer: Transfer) {
    switch item {
    case .data(let data):
      note("streamed \(Wording.count(data.count, "byte"))")
      write([data], in: transfer, after: nil, then: .leftOpen)
      timers.startTimeouts(for: subject(transfer.request))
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
        transfer.entry?.withLock { if $0.body.isEmpty { $0.body = data } else { $0.body += data } }
      }
      if case .complete = ending {
        try transfer.decoder?.finish()
        if let entry = transfer.entry {
          connection.settings.cache.store(entry.value, for: transfer.request)
        }
        return finish(with: deliveries + [.end], noting: head.map(transfer.line) ?? "finished")
      }
      if case .dropped = ending { error = transfer.request.error(.networkConnectionLost) }
    } catch let problem {
      error = undecodable(problem, in: transfer.request)
    }
    if let head { note(transfer.line(for: head)) }
    if let error { return fail(error, after: deliveries) }
    connection.deliver(deliveries)
    timers.noticeActivity()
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

  // MARK: Redirects and challenges

  // Responses that lead to another request, which starts again at the first step.

  /// The most redirects, or challenges, that one task goes through.
  private static let roundLimit = 20

  private func follow(
    _ next: URLRequest, after response: HTTPURLResponse, isFromCache: Bool,
    otherwise deliver: @escaping @Sendable () -> Void
  ) {
    guard count(\.redirects) < Self.roundLimit else { return fail(with: .httpTooManyRedirects) }
    note("redirected by \(response.statusCode)" + (isFromCache ? " from the cache" : ""))
    timers.noticeActivity()
    connection.redirect(to: next, after: response, in: context) { decision in
      switch decision {
      case .follow(let request): self.receive(request)
      case .takenOver: self.end()
      case .declined: deliver()
      }
    }
  }

  private func challenge(
    _ request: ReceivedRequest, in space: URLProtectionSpace, after response: HTTPURLResponse,
    otherwise deliver: @escaping @Sendable () -> Void
  ) {
    let failures = count(\.challenges)
    guard failures < Self.roundLimit else { return deliver() }
    timers.noticeActivity()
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

  /// Runs `next` after `delay`, or at once if there is none.
  private func wait(
    _ delay: Duration, for awaited: ExchangeTimers.Awaited, of request: ReceivedRequest,
    then next: @escaping @Sendable () -> Void
  ) {
    guard delay > .zero else { return next() }
    timers.wait(delay, for: awaited, of: subject(request), then: next)
  }

  private func subject(_ request: ReceivedRequest) -> ExchangeTimers.Subject {
    .init(request: request, order: .racing(ifKeyed: raceKey?.forListing)) { self.fail($0) }
  }

  // MARK: Ending

  /// Adds a line to the transcript. Lines from racing threads are put in order by key.
  private func note(_ text: @autoclosure () -> String) {
    guard context.timeline != nil else { return }
    let (request, key) = state.withLock { ($0.request, $0.raceKey?.forListing) }
    guard let request else { return }
    // Masking the URL takes longer than the whole request, so it waits until the line is read.
    context.note(
      .deferred { [text = text()] in "\(request.summary) \(text)" }, raceKey: key,
      awaitedBy: key != nil && connection.isAwaited ? sender?.task : nil)
  }

  private func finish(with deliveries: [Delivery], noting text: @autoclosure () -> String) {
    guard end() else { return }
    note(text())
    connection.deliver(deliveries)
  }

  private func fail(_ error: any Error, after deliveries: [Delivery] = []) {
    finish(with: deliveries + [.failure(error)], noting: "failed: \(ErrorNames.name(of: error))")
  }

  private func fail(with code: URLError.Code) {
    fail(state.withLock { $0.request }?.error(code) ?? URLError(code))
  }

  private func cancel() {
    guard end(), let request = state.withLock({ $0.number == nil ? nil : $0.request }) else {
      return
    }
    server.state.withLock { $0.cancelledRequests.append(request.urlRequest) }
    note("cancelled")
  }

  /// Returns whether this call is the one that ended the exchange.
  @discardableResult
  private func end() -> Bool {
    let before = state.withLock { state in
      defer { state.isOver = true }
      return state
    }
    guard !before.isOver else { return false }
    if let number = before.number { server.state.withLock { $0.inFlight[number] = nil } }
    timers.end()
    return true
  }
}

extension ResponsePlan {
  fileprivate var reachesServer: Bool {
    let failuresToConnect: [URLError.Code?] = [
      .notConnectedToInternet, .cannotFindHost, .dnsLookupFailed, .cannotConnectToHost,
      .secureConnectionFailed, .serverCertificateUntrusted,
    ]
    return switch source {
    case .failure(let error): !failuresToConnect.contains((error as? URLError)?.code)
    case .transportFailure(let code): !failuresToConnect.contains(code)
    case .fixed, .silence, .computed, .lookedUp: true
    }
  }
}
