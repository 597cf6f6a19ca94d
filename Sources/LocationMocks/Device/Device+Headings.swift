extension Device {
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
}
