import Foundation

/// The model of a phone and its location daemon, which a fetcher shares with its siblings.
///
/// Each service is a type of its own, and uses only those above it in the list below. The device
/// passes on what concerns several of them: a move, the signal, a change of permission.
// Unchecked because everything but `read`, `change` and `ask` is used under the dispatcher's lock.
final class Device: @unchecked Sendable {
  let dispatcher: Dispatcher
  let authorizer: Authorizer
  let receiver: Receiver
  let requests: FixRequests
  let updates: LocationUpdates
  let compass: Compass
  let regions: RegionMonitor
  let route: RoutePlayer

  /// The desired accuracy at each call that asks for fixes, for `nextRequest`.
  let mailbox = Mailbox<Double>()
  /// How many such calls there were, also those that repeated what was under way.
  private(set) var requestCount = 0
  /// The desired accuracy of each request for a fix, and start of updates, that was acted on.
  private(set) var requestedAccuracies: [Double] = []

  var context: MockContext { dispatcher.context }
  var clients: [Client] { dispatcher.clients }

  init(context: MockContext, authorization: LocationAuthorization) {
    dispatcher = Dispatcher(context: context)
    authorizer = Authorizer(authorization, dispatcher: dispatcher)
    receiver = Receiver(dispatcher: dispatcher, authorizer: authorizer)
    requests = FixRequests(dispatcher: dispatcher, authorizer: authorizer, receiver: receiver)
    updates = LocationUpdates(dispatcher: dispatcher, authorizer: authorizer, receiver: receiver)
    compass = Compass(dispatcher: dispatcher, authorizer: authorizer, receiver: receiver)
    regions = RegionMonitor(dispatcher: dispatcher, authorizer: authorizer, receiver: receiver)
    route = RoutePlayer(dispatcher: dispatcher, receiver: receiver, regions: regions)
    dispatcher.didChange = { [weak self] in self?.watchAwaitingTasks() }
    authorizer.didChange = { [weak self] in self?.permissionsChanged(from: $0) }
    route.didReachFix = { [weak self] in self?.offerPosition(at: $0) }
    AppLifeCycle.add(self)
  }

  func read<Value>(_ body: (Device) -> Value) -> Value { dispatcher.read { body(self) } }

  func change(by cause: Dispatcher.Cause, at site: CallSite? = nil, _ body: (Device) -> Void) {
    dispatcher.change(by: cause, at: site) { body(self) }
  }

  /// Makes a change in which the app asks for fixes, and records that it did.
  func ask(for client: Client, _ body: (Device) -> Void) {
    var accuracy = 0.0
    dispatcher.change(by: .request) {
      (accuracy, requestCount) = (client.desiredAccuracy, requestCount + 1)
      body(self)
    }
    mailbox.add(accuracy)
  }

  // MARK: What the app does

  func setDelegate(_ delegate: (any LocationFetcherDelegate)?, of client: Client) {
    client.delegate = delegate
    guard delegate != nil, !client.hasHadDelegate else { return }
    client.hasHadDelegate = true
    dispatcher.send(.authorizationChanged, to: client)
  }

  func requestFix(for client: Client) {
    guard client.request == nil, client.updates == nil else { return }
    requestedAccuracies.append(client.desiredAccuracy)
    requests.start(for: client)
  }

  func startUpdates(for client: Client) {
    requests.cancel(for: client)
    guard client.updates == nil else { return }
    requestedAccuracies.append(client.desiredAccuracy)
    updates.start(for: client)
  }

  func stopUpdates(for client: Client) {
    client.stopAwaiting()
    requests.cancel(for: client)
    updates.stop(for: client)
  }

  /// Forgets a fetcher that was released, which stops its services as it does in Core Location.
  func remove(_ client: Client) {
    stopUpdates(for: client)
    updates.stopSignificantChanges(for: client)
    compass.stop(for: client)
    dispatcher.clients.removeAll { $0 === client }
  }

  // MARK: What happens to the device

  /// Moves the device in one jump, ending any route.
  func jump(to location: Location) {
    route.stop()
    (receiver.position, receiver.isOnRoute) = (location, false)
    offerPosition()
    regions.update()
  }

  func setSignal(_ hasSignal: Bool) {
    guard hasSignal != receiver.hasSignal else { return }
    receiver.hasSignal = hasSignal
    context.note(hasSignal ? "signal regained" : "signal lost")
    guard hasSignal else { return updates.reportNoFix(to: clients) }
    offerPosition()
    regions.update()
  }

  func setForeground(_ isInForeground: Bool) {
    guard isInForeground != authorizer.isInForeground else { return }
    authorizer.setForeground(isInForeground)
    if isInForeground { offerPosition() }
  }

  /// Fails whatever is running. Returns false if nothing is.
  func failServices(with error: any Error) -> Bool {
    let running = clients.filter {
      $0.request != nil || $0.isUpdatingHeading || ($0.updates ?? $0.significantChanges) != nil
    }
    for client in running {
      client.request = nil
      dispatcher.send(.failure(error), to: client)
    }
    return !running.isEmpty
  }

  private func offerPosition(at date: Date? = nil) {
    guard receiver.hasSignal else { return }
    requests.retry()
    updates.offerPosition(at: date)
  }

  private func permissionsChanged(from before: Permissions) {
    let now = authorizer.permissions
    if now.authorization.isAuthorized && before.authorization.isAuthorized {
      if now.accuracy != before.accuracy { offerPosition() }
    } else if now.authorization != before.authorization {
      for client in clients {
        requests.begin(for: client)
        updates.restart(for: client)
      }
    }
    regions.update()
  }

  private func watchAwaitingTasks() {
    AwaitingTasks(
      dispatcher: dispatcher, authorizer: authorizer, receiver: receiver, requests: requests,
      updates: updates
    ).watch()
  }
}

extension Device: AppLifeCycleObserver {
  func app(did change: AppLifeCycle.Change) {
    guard change != .resume else { return }
    self.change(by: .interruption) {
      $0.route.catchUp()
      $0.setForeground(change == .enterForeground)
    }
  }
}
