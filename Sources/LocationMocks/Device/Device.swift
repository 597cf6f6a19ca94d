import Foundation

/// The model of a phone and its location daemon. Its services share the permission and the position.
///
/// Everything here runs under the lock of `SharedDevice`, so nothing here calls the user's code.
final class Device {
  /// What a change leaves to be done once the lock is released.
  struct Outcome {
    var failures: [(message: String, site: CallSite?)] = []
    var requests: [Double] = []
  }

  let context: MockContext
  weak var shared: SharedDevice?
  var clients: [Client] = []
  var outcome = Outcome()

  var permissions: Permissions
  var prompts = Prompts()
  private var isInForeground = true
  /// Whether the app is in the foreground, or has kept updates going since it was.
  private var isInUse = true

  var receiver = Receiver()
  var requestedAccuracies: [Double] = []
  var requestCount = 0
  var playback: Playback?
  /// How far routes that played at once, without a timeline, have put the device's clock ahead.
  private var clockLead: TimeInterval = 0

  var hasCompass = true
  private var direction: Heading?
  var deliveredHeading: Heading?

  var geofences: [Geofence] = []
  var largestRadius = 100_000.0

  init(context: MockContext, authorization: LocationAuthorization) {
    self.context = context
    permissions = Permissions(setting: authorization)
  }

  /// The time that a measurement gets.
  var now: Date { context.now + clockLead }

  func setDelegate(_ delegate: (any LocationFetcherDelegate)?, of client: Client) {
    client.delegate = delegate
    guard delegate != nil, !client.hasHadDelegate else { return }
    client.hasHadDelegate = true
    send(.authorizationChanged, to: client)
  }

  /// Forgets a fetcher that was released, which stops its services as it does in Core Location.
  func remove(_ client: Client) {
    stopUpdates(client)
    stopSignificantChanges(client)
    stopHeading(client)
    clients.removeAll { $0 === client }
  }

  func fail(_ message: String, at site: CallSite? = nil) {
    outcome.failures.append((message, site))
  }

  /// Queues a call to the app. Stopping `service` withdraws it.
  private func send(
    _ call: DelegateCall, to client: Client, for service: CallbackQueue.Service? = nil,
    isNoted: Bool = true
  ) {
    queueStep(of: client, for: service) { $0.deliver(call, to: $1, isNoted: isNoted) }
  }

  /// Queues a step that runs outside the lock, in turn with the client's callbacks.
  private func queueStep(
    of client: Client, for service: CallbackQueue.Service? = nil,
    _ step: @escaping (SharedDevice, Client) -> Void
  ) {
    client.queue.add(for: service) { [weak shared, weak client] in
      if let shared, let client { step(shared, client) }
    }
  }

  /// Makes a change after a delay, unless the result is released first.
  private func after(
    _ duration: Duration, label: String, at site: CallSite? = nil, options: EventOptions = [],
    then body: @escaping (Device) -> Void
  ) -> Delay {
    let delay = Delay(body)
    let needsMain = context.timeline == nil || clients.contains { $0.queue.needsMainThread }
    delay.event = context.schedule(
      after: duration, label: label, at: site,
      options: options.union(needsMain ? [.silent, .onMain] : .silent)
    ) { [weak shared, weak delay] in
      shared?.change(by: .time) { delay?.body($0) }
    }
    return delay
  }

  // MARK: Permission

  /// Whether the app may have the location at this moment.
  private var hasAccess: Bool {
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

  private func updateUse() {
    let keepsRunning = clients.contains { $0.updates != nil && $0.allowsBackgroundUpdates }
    isInUse = isInForeground || (isInUse && keepsRunning)
    if !isInUse { changePermissions { $0.endUse() } }
  }

  /// Passes on a region event or a significant change, which in the background needs "always".
  private func passOnMonitoringEvent(_ event: @escaping (Device) -> Void) {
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

  // MARK: Position

  // What happens to the device, and how that reaches each service.

  /// Moves the device in one jump, ending any route.
  func jump(to location: Location) {
    playback = nil
    (receiver.position, receiver.isOnRoute) = (location, false)
    offerCurrentFix()
    updateGeofences(travellingFrom: nil)
  }

  func setSignal(_ hasSignal: Bool) {
    guard hasSignal != receiver.hasSignal else { return }
    receiver.hasSignal = hasSignal
    context.note(hasSignal ? "signal regained" : "signal lost")
    guard hasSignal else { return reportNoFix(to: clients) }
    offerCurrentFix()
    updateGeofences(travellingFrom: nil)
  }

  /// Measures the position once, and offers the fix to every service that is ready for one.
  private func offerCurrentFix(at date: Date? = nil) {
    guard receiver.hasSignal else { return }
    for client in clients where client.request?.stage == .awaitingBetterFix {
      attemptRequest(of: client)
    }
    let isWanted = clients.contains { isListening($0) || $0.significantChanges?.isReady == true }
    guard isWanted, let position = currentPosition(at: date) else { return }
    guard !losesFix() else { return reportNoFix(to: clients) }
    let fix = measure(position)
    for client in clients {
      offerUpdate(fix, to: client)
      offerSignificantChange(fix, to: client)
    }
  }

  /// Tells the clients that have continuous updates that there is no fix for now.
  private func reportNoFix(to clients: [Client]) {
    for client in clients where isListening(client) {
      client.updates?.lastFix = nil
      send(.failure(LocationError.locationUnknown), to: client, for: .updates)
    }
  }

  /// Fails whatever is running. Returns false if nothing is.
  func failServices(with error: any Error) -> Bool {
    let running = clients.filter {
      $0.request != nil || $0.isUpdatingHeading || ($0.updates ?? $0.significantChanges) != nil
    }
    for client in running {
      client.request = nil
      send(.failure(error), to: client)
    }
    return !running.isEmpty
  }

  /// Starts a client's services over, because the app has just gained or lost its authorization.
  private func restartServices(of client: Client) {
    if client.request != nil { beginRequest(of: client) }
    if client.updates != nil { beginSubscription(.updates, \.updates, of: client) }
    if client.significantChanges != nil {
      beginSubscription(.significantChanges, \.significantChanges, of: client)
    }
  }

  private func currentPosition(at date: Date? = nil) -> Location? {
    var position = receiver.position
    if receiver.isOnRoute { position?.timestamp = date ?? now }
    return position
  }

  func measure(_ location: Location) -> Location {
    receiver.cachedFix = nil
    return receiver.measure(location, at: now).limited(to: permissions.accuracy)
  }

  /// Lets exploration decide whether the signal drops out for this one fix.
  private func losesFix() -> Bool {
    receiver.lossProbability > 0
      && context.happens(probability: receiver.lossProbability, "loss of the location signal")
  }

  /// Records that the app has asked for a fix or for updates, even if those are under way.
  private func countRequest(of client: Client) {
    requestCount += 1
    outcome.requests.append(client.desiredAccuracy)
  }

  /// Records a request for a fix, or a start of updates, that the device acts on.
  private func noteRequest(_ text: String, of client: Client) {
    context.note(text)
    requestedAccuracies.append(client.desiredAccuracy)
  }

  /// Runs `body` after the time to a fix and any hold: at once if there is neither.
  private func afterTimeToFix(_ body: @escaping (Device) -> Void) -> Delay? {
    let time = context.pick(receiver.timeToFix, for: "time to a location fix")
    let (fix, hold) = (Delay(body), receiver.hold)
    func passHold(_ device: Device, _ fix: Delay) {
      fix.isHeld =
        hold?.keeps { [weak shared = device.shared, weak fix] in
          shared?.change(by: .test) { device in
            fix?.isHeld = false
            fix?.body(device)
          }
        } ?? false
      if !fix.isHeld { fix.body(device) }
    }
    guard time > .zero else {
      passHold(self, fix)
      return fix.isHeld ? fix : nil
    }
    fix.earlier = after(time, label: "first fix") { [weak fix] device in
      if let fix { passHold(device, fix) }
    }
    return fix
  }

  // MARK: Single requests

  // One-shot requests.

  func requestFix(for client: Client) {
    countRequest(of: client)
    guard client.request == nil, client.updates == nil else { return }
    noteRequest("fix requested", of: client)
    let request = FixRequest()
    client.request = request
    guard permissions.authorization == .notDetermined else { return beginRequest(of: client) }
    // The app may be about to ask for authorization, in the same breath.
    queueStep(of: client, for: .request) { [weak request] shared, client in
      shared.change(by: .app) {
        if request?.stage == .awaitingAuthorization { $0.beginRequest(of: client) }
      }
    }
  }

  private func cancelRequest(of client: Client) {
    if client.request != nil { context.note("request cancelled") }
    client.request = nil
    client.queue.withdraw(.request)
  }

  private func beginRequest(of client: Client) {
    if permissions.authorization == .notDetermined, prompts.visible != nil { return }
    guard hasAccess else { return finishRequest(of: client, with: .failure(LocationError.denied)) }
    client.request?.stage = .measuring
    let delay = afterTimeToFix { [weak client] in client.map($0.attemptRequest) }
    client.request?.delay = delay
  }

  /// Tries for a fix from the client's queue, since the test's handler must run outside the lock.
  private func attemptRequest(of client: Client) {
    queueStep(of: client, for: .request) { [weak request = client.request] shared, client in
      let (hasSignal, handler) = shared.read { device in
        let canMeasure = request != nil && device.hasAccess && device.receiver.hasSignal
        return (canMeasure && !device.losesFix(), device.receiver.handler)
      }
      let answer = hasSignal ? handler.map { Result(catching: $0) } : nil
      shared.change(by: .app) { device in
        guard let request, request === client.request else { return }
        // The app may have left for the background since it asked.
        guard device.hasAccess else {
          return device.finishRequest(of: client, with: .failure(LocationError.denied))
        }
        if let answer { return device.answerRequest(of: client, with: answer) }
        device.measure(for: request, of: client, hasSignal: hasSignal)
      }
    }
  }

  private func answerRequest(of client: Client, with answer: Result<Location, any Error>) {
    if case .success(let location) = answer, let problem = location.problem {
      fail("handleRequestLocation returned a location that is not on Earth. \(problem)")
      return finishRequest(of: client, with: .failure(LocationError.locationUnknown))
    }
    finishRequest(of: client, with: answer.map(measure))
  }

  private func measure(for request: FixRequest, of client: Client, hasSignal: Bool) {
    let fix = hasSignal ? currentPosition().map(measure) : nil
    let isUnprovided = hasSignal && fix == nil
    if isUnprovided {
      fail(
        """
        The app asked for a location, but the test has not provided one.

        Put the device somewhere before the app asks:
          fetcher.move(to: Location(latitude: 37.3293, longitude: -121.8893))
        Or set fetcher.handleRequestLocation, or call fetcher.loseSignal() to test the failure.
        """)
    }
    let isGoodEnough = fix.map { $0.meets(client.desiredAccuracy, permissions.accuracy) } ?? false
    if isGoodEnough || isUnprovided || request.stage == .outOfTime
      || receiver.requestTimeout == .zero
    {
      return finishRequest(
        of: client, with: fix.map { .success($0) } ?? .failure(LocationError.locationUnknown))
    }
    guard request.stage == .measuring else { return }
    request.stage = .awaitingBetterFix
    request.delay = after(receiver.requestTimeout, label: "timeout of the request for a fix") {
      [weak client] device in
      client?.request?.stage = .outOfTime
      client.map(device.attemptRequest)
    }
  }

  private func finishRequest(of client: Client, with result: Result<Location, any Error>) {
    client.request = nil
    switch result {
    case .success(let fix): send(.fix(fix), to: client, for: .request)
    case .failure(let error): send(.failure(error), to: client, for: .request)
    }
  }

  // MARK: Updates

  // Continuous updates and significant changes.

  private static let significantDistance = 500.0
  private static let significantInterval = Duration.seconds(300)

  func startUpdates(_ client: Client) {
    countRequest(of: client)
    cancelRequest(of: client)
    guard client.updates == nil else { return }
    noteRequest("updates started", of: client)
    beginSubscription(.updates, \.updates, of: client)
  }

  func stopUpdates(_ client: Client) {
    stopAwaiting(client)
    cancelRequest(of: client)
    guard client.updates != nil else { return }
    context.note("updates stopped")
    client.updates = nil
    client.queue.withdraw(.updates)
    updateUse()
  }

  func startSignificantChanges(_ client: Client) {
    countRequest(of: client)
    guard client.significantChanges == nil else { return }
    context.note("significant changes started")
    beginSubscription(.significantChanges, \.significantChanges, of: client)
  }

  func stopSignificantChanges(_ client: Client) {
    guard client.significantChanges != nil else { return }
    context.note("significant changes stopped")
    client.significantChanges = nil
    client.queue.withdraw(.significantChanges)
  }

  private func beginSubscription(
    _ service: CallbackQueue.Service, _ slot: ReferenceWritableKeyPath<Client, Subscription?>,
    of client: Client
  ) {
    let subscription = Subscription()
    client[keyPath: slot] = subscription
    if permissions.authorization == .notDetermined { return }
    guard permissions.authorization.isAuthorized else {
      return send(.failure(LocationError.denied), to: client, for: service)
    }
    if hasAccess, let cached = receiver.cachedFix {
      send(.fix(cached.limited(to: permissions.accuracy), isCached: true), to: client, for: service)
    }
    subscription.delay = afterTimeToFix { [weak client] device in
      guard let client else { return }
      client[keyPath: slot]?.isReady = true
      if service == .updates {
        device.offerFirstUpdate(to: client)
      } else {
        device.reviewSignificantChange(for: client)
      }
    }
  }

  private func offerFirstUpdate(to client: Client) {
    guard receiver.hasSignal else { return reportNoFix(to: [client]) }
    guard isListening(client), let position = currentPosition() else { return }
    if losesFix() { reportNoFix(to: [client]) } else { offerUpdate(measure(position), to: client) }
  }

  /// Whether the client's continuous updates can take a fix at this moment.
  private func isListening(_ client: Client) -> Bool {
    client.updates?.isReady == true && hasAccess
      && (isInForeground || client.allowsBackgroundUpdates)
  }

  private func offerUpdate(_ fix: Location, to client: Client) {
    guard isListening(client), let updates = client.updates else { return }
    if let last = updates.lastFix, last.horizontalAccuracy >= 0,
      fix.horizontalAccuracy >= last.horizontalAccuracy
    {
      // No better than the last fix, so it counts only if the device has moved enough.
      if client.distanceFilter > 0, fix.distance(to: last) < client.distanceFilter { return }
      if permissions.accuracy == .reducedAccuracy, fix.coordinate == last.coordinate { return }
    }
    updates.lastFix = fix
    send(.fix(fix), to: client, for: .updates)
  }

  private func offerSignificantChange(_ fix: Location, to client: Client) {
    guard let changes = client.significantChanges, changes.isReady, hasAccess else { return }
    if let last = changes.lastFix {
      guard fix.distance(to: last) >= Self.significantDistance else { return }
      let due = changes.lastFixTime + Self.significantInterval
      if let now = context.timeline?.elapsed, now < due {
        if changes.delay == nil {
          changes.delay = after(due - now, label: "significant change") { [weak client] device in
            client.map(device.reviewSignificantChange)
          }
        }
        return
      }
    }
    (changes.lastFix, changes.lastFixTime) = (fix, context.timeline?.elapsed ?? .zero)
    changes.delay = nil
    passOnMonitoringEvent { [weak client] device in
      guard let client, client.significantChanges != nil else { return }
      device.send(.fix(fix), to: client, for: .significantChanges)
    }
  }

  /// Looks at where the device is now: at the start, or once a move is no longer too soon.
  private func reviewSignificantChange(for client: Client) {
    client.significantChanges?.delay = nil
    guard receiver.hasSignal, let position = currentPosition() else { return }
    offerSignificantChange(measure(position), to: client)
  }

  // MARK: Headings

  func startHeading(_ client: Client) {
    guard hasCompass, !client.isUpdatingHeading else { return }
    context.note("heading updates started")
    client.isUpdatingHeading = true
    offerHeading(to: client)
  }

  func stopHeading(_ client: Client) {
    guard client.isUpdatingHeading else { return }
    context.note("heading updates stopped")
    (client.isUpdatingHeading, client.lastHeading) = (false, nil)
    client.queue.withdraw(.heading)
  }

  func turn(to heading: Heading) {
    direction = heading
    for client in clients { offerHeading(to: client) }
  }

  private func offerHeading(to client: Client) {
    guard client.isUpdatingHeading, var heading = direction else { return }
    if let last = client.lastHeading {
      let turn = (heading.magneticHeading - last.magneticHeading).remainder(dividingBy: 360)
      if abs(turn) < client.headingFilter { return }
    }
    heading.timestamp = now
    // True north depends on where the device is.
    if !hasAccess { heading.trueHeading = -1 }
    client.lastHeading = heading
    send(.heading(heading), to: client, for: .heading)
  }

  // MARK: Regions

  private static let regionLimit = 20

  /// Where the device is, if regions can be monitored at this moment.
  private var trackedCoordinate: Coordinate? {
    guard permissions.authorization.isAuthorized, permissions.accuracy == .fullAccuracy,
      receiver.hasSignal, let position = receiver.position, position.horizontalAccuracy >= 0
    else { return nil }
    return position.coordinate
  }

  func startMonitoring(_ region: CircularRegion, for client: Client) {
    if let error = refusal(of: region) {
      return send(.monitoringFailed(region, error), to: client)
    }
    context.note("monitoring \(region.name)")
    // A device that is nowhere yet is outside, so that a test's first move can enter the region.
    var geofence = Geofence(region, state: receiver.position == nil ? .outside : .unknown)
    if let trackedCoordinate { _ = geofence.move(to: trackedCoordinate, along: nil) }
    geofences.removeAll { $0.region.identifier == region.identifier }
    geofences.append(geofence)
    send(.monitoringStarted(region), to: client)
  }

  func stopMonitoring(_ region: CircularRegion) {
    guard let index = geofences.firstIndex(where: { $0.region.identifier == region.identifier })
    else { return }
    context.note("stopped monitoring \(region.name)")
    geofences.remove(at: index)
  }

  func requestState(of region: CircularRegion, for client: Client) {
    let state = trackedCoordinate.map { region.contains($0) ? RegionState.inside : .outside }
    send(.state(state ?? .unknown, of: region), to: client)
  }

  /// Reports the boundaries crossed on the way to the present position: from `start`, or in a jump.
  private func updateGeofences(travellingFrom start: Coordinate?) {
    // Whatever makes tracking possible again calls this with a jump, so no leg starts unseen.
    guard !geofences.isEmpty, let end = trackedCoordinate else { return }
    let leg = start.map { Geofence.Leg(from: $0, to: end) }
    var crossings: [Geofence.Crossing] = []
    for index in geofences.indices {
      crossings += geofences[index].move(to: end, along: leg)
    }
    for crossing in crossings.sorted(by: { $0.distance < $1.distance }) {
      let region = crossing.region
      guard crossing.isEntry ? region.notifyOnEntry : region.notifyOnExit else { continue }
      passOnMonitoringEvent { $0.report(crossing) }
    }
  }

  private func refusal(of region: CircularRegion) -> LocationError? {
    if permissions.authorization == .denied || permissions.authorization == .restricted {
      return .regionMonitoringDenied
    }
    let others = geofences.filter { $0.region.identifier != region.identifier }
    let fits = region.center.isValid && region.radius > 0 && region.radius <= largestRadius
    return fits && others.count < Self.regionLimit ? nil : .regionMonitoringFailure
  }

  private func report(_ crossing: Geofence.Crossing) {
    // Regions belong to the app, so all of its fetchers hear of them.
    for client in clients {
      let call = DelegateCall.crossing(crossing.region, isEntry: crossing.isEntry)
      send(call, to: client, isNoted: client === clients.first)
    }
  }

  // MARK: Playing a route

  /// Ends the route, if there is one, and leaves the device standing.
  func endRoute() {
    guard playback != nil else { return }
    playback = nil
    receiver.position?.speed = 0
    receiver.position?.speedAccuracy = 0
  }

  func startRoute(_ cursor: RouteCursor, at site: CallSite) {
    playback = Playback(cursor, site: site, start: now)
    takeNextStep()
  }

  func takeNextStep() {
    if let step = playback?.cursor.next() { take(step) } else { endRoute() }
  }

  private func take(_ step: RouteCursor.Step) {
    guard let playback else { return }
    let start = step.isContinuous ? receiver.position?.coordinate : nil
    (receiver.position, receiver.isOnRoute) = (step.location, true)
    let date = context.timeline == nil ? playback.start + step.offset.timeInterval : nil
    if let date { clockLead = max(clockLead, date.timeIntervalSince(context.now)) }
    if step.isFix { offerCurrentFix(at: date) }
    updateGeofences(travellingFrom: start)

    guard context.timeline != nil else { return }
    guard let next = playback.cursor.next() else { return endRoute() }
    // Only the next point is on the timeline, so a route of any length is one pending event.
    playback.nextPoint = after(
      next.offset - step.offset, label: "next point of the route", at: playback.site,
      options: .finite
    ) { $0.take(next) }
  }

  // MARK: Callers that await

  // Keeps a task from waiting for ever on a sibling fetcher, as for a prompt that nobody answers.

  /// Brings what each awaiting task waits for up to date. Any change starts their limit over.
  func watchAwaitingTasks() {
    for client in clients where client.isAwaited {
      context.runtime.timeouts.noteAction()
      let label = obstacle(for: client) ?? "a task awaits the fetcher"
      guard label != client.limit?.label else { continue }
      let giveUp: @Sendable (any Error) -> Void = { [weak shared, weak client] error in
        guard let client else { return }
        shared?.change(by: .time) { $0.giveUp(on: client, with: error) }
      }
      let event = context.scheduleAwaited(after: .never, label: label, giveUp: giveUp) {}
      client.limit?.event.cancel()
      client.limit = (label, event)
    }
  }

  private func stopAwaiting(_ client: Client) {
    client.limit?.event.cancel()
    (client.isAwaited, client.limit) = (false, nil)
  }

  private func giveUp(on client: Client, with error: any Error) {
    guard client.isAwaited else { return }
    stopAwaiting(client)
    for waiting in prompts.completions where waiting.client === client {
      complete(waiting.call, of: client, with: error)
    }
    prompts.completions.removeAll { $0.client === client }
    send(.failure(error), to: client, isNoted: false)
  }

  /// Names what keeps an answer from coming, and the way out, for the list of pending events.
  private func obstacle(for client: Client) -> String? {
    let isUndetermined = permissions.authorization == .notDetermined
    if prompts.visible != nil, isUndetermined || (client.updates == nil && client.request == nil) {
      return "a task awaits the answer to a prompt: call answerPrompt(_:)"
    }
    if !isInForeground, !isListening(client), client.request == nil {
      return "a task awaits the fetcher, but the app is in the background: call enterForeground()"
    }
    if isUndetermined {
      return prompts.hasUsageDescription
        ? "a task awaits authorization, which the app has not asked for"
        : "a task awaits a prompt that needs a usage description: set hasUsageDescriptions = true"
    }
    if client.request?.delay?.isHeld == true || client.updates?.delay?.isHeld == true {
      return "a task awaits a fix, which is held: call release()"
    }
    guard client.updates != nil else { return nil }
    if !receiver.hasSignal {
      return "a task awaits a fix, but there is no signal: call regainSignal()"
    }
    guard receiver.position == nil else { return nil }
    return receiver.handler == nil
      ? "a task awaits a fix, but the device has no position: call move(to:)"
      : "a task awaits updates, which handleRequestLocation does not answer: call move(to:)"
  }
}

/// Something that the device will do later. Releasing it calls it off.
// Unchecked because it is used only under the device's lock.
final class Delay: @unchecked Sendable {
  let body: (Device) -> Void
  var event: ScheduledEvent?
  /// Whether it waits for a hold to be released, and not for a time.
  var isHeld = false
  /// The delay that must pass before the hold, which is called off together with this one.
  var earlier: Delay?

  init(_ body: @escaping (Device) -> Void) {
    self.body = body
  }

  deinit { event?.cancel() }
}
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

extension Location {
  /// What keeps the device from being here, if anything. A fix marked as invalid may be anywhere.
  var problem: String? {
    coordinate.isValid || horizontalAccuracy < 0 ? nil : Coordinate.advice(on: coordinate)
  }

  fileprivate func meets(_ desired: Double, _ authorization: AccuracyAuthorization) -> Bool {
    // The constants for "best" are negative, and are taken to be met within 10 m.
    horizontalAccuracy >= 0
      && (authorization == .reducedAccuracy || horizontalAccuracy <= (desired < 0 ? 10 : desired))
  }
}

/// A route that the device is following.
final class Playback {
  var cursor: RouteCursor
  let site: CallSite
  let start: Date
  var nextPoint: Delay?

  init(_ cursor: RouteCursor, site: CallSite, start: Date) {
    self.cursor = cursor
    self.site = site
    self.start = start
  }
}
