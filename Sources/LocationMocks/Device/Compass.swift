/// Delivers headings.
final class Compass {
  var isAvailable = true
  private var direction: Heading?

  private let dispatcher: Dispatcher
  private let authorizer: Authorizer
  private let receiver: Receiver

  init(dispatcher: Dispatcher, authorizer: Authorizer, receiver: Receiver) {
    self.dispatcher = dispatcher
    self.authorizer = authorizer
    self.receiver = receiver
  }

  func start(for client: Client) {
    guard isAvailable, !client.isUpdatingHeading else { return }
    dispatcher.context.note("heading updates started")
    client.isUpdatingHeading = true
    offerHeading(to: client)
  }

  func stop(for client: Client) {
    guard client.isUpdatingHeading else { return }
    dispatcher.context.note("heading updates stopped")
    (client.isUpdatingHeading, client.lastHeading) = (false, nil)
    client.queue.withdraw(.heading)
  }

  func turn(to heading: Heading) {
    direction = heading
    for client in dispatcher.clients { offerHeading(to: client) }
  }

  private func offerHeading(to client: Client) {
    guard client.isUpdatingHeading, var heading = direction else { return }
    if let last = client.lastHeading {
      let turn = (heading.magneticHeading - last.magneticHeading).remainder(dividingBy: 360)
      if abs(turn) < client.headingFilter { return }
    }
    heading.timestamp = receiver.now
    // True north depends on where the device is.
    if !authorizer.hasAccess { heading.trueHeading = -1 }
    client.lastHeading = heading
    dispatcher.send(.heading(heading), to: client, for: .heading)
  }
}
