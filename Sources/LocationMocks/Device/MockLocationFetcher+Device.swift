extension MockLocationFetcher {
  /// Whether the device has a compass. It starts as true.
  public var headingAvailable: Bool {
    get { device.access { $0.hasCompass } }
    set { arrange { $0.hasCompass = newValue } }
  }

  /// The largest radius that can be monitored. It varies between devices, and starts at 100 km.
  public var maximumRegionMonitoringDistance: Double {
    get { device.access { $0.largestRadius } }
    set { arrange { $0.largestRadius = newValue } }
  }

  /// Whether continuous updates are running, for the delegate or for a stream.
  public var isUpdatingLocation: Bool {
    device.access { $0.clients.contains { $0.updates != nil } }
  }

  /// Whether a request for one fix is outstanding.
  ///
  /// Off the main thread this needs a timeline, or the main queue may have answered already.
  public var isRequestingLocation: Bool {
    device.access { $0.clients.contains { $0.request != nil } }
  }

  /// Whether significant changes are being monitored.
  public var isMonitoringSignificantLocationChanges: Bool {
    device.access { $0.clients.contains { $0.significantChanges != nil } }
  }

  /// Whether heading updates are running.
  public var isUpdatingHeading: Bool {
    device.access { $0.clients.contains(where: \.isUpdatingHeading) }
  }

  /// The `desiredAccuracy` at each request for a fix and each start of updates, in order.
  public var requestedAccuracies: [Double] { device.access { $0.requestedAccuracies } }

  /// Fails the test if updates of any kind, or a request, are still running.
  ///
  /// Regions do not count, since they are meant to outlast the app. To catch a request off the
  /// main thread, use a timeline: without one, the main queue may have answered it already.
  public func expectUpdatesStopped(
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    let site = CallSite(fileID, filePath, line)
    device.context.checkOwner(at: site)
    let running = device.access { $0.clients.flatMap(\.runningServices) }
    guard !running.isEmpty else { return }
    device.context.fail(
      Wording.paragraphs(
        "Expected location updates to be stopped, but \(Wording.count(running.count, "service")) "
          + "\(running.count == 1 ? "is" : "are") still running.", Wording.list(running)), at: site)
  }

  /// Delivers the callbacks that the app is waiting for, as a turn of the run loop would.
  ///
  /// This is for a synchronous test that has no timeline. Time does not move.
  public func deliverCallbacks(
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    happen(at: CallSite(fileID, filePath, line)) { _ in }
  }

  /// Changes how the device will behave, which the app cannot see yet.
  func arrange(at site: CallSite? = nil, _ body: (Device) -> Void) {
    device.context.checkOwner(at: site)
    device.access(body)
    device.renewWaits()
  }

  /// Lets something happen to the device, and tells the app.
  func happen(at site: CallSite? = nil, _ body: (Device) -> Void) {
    device.context.checkOwner(at: site)
    // What the app asked for earlier is answered first, as it would have been on a device.
    device.act(at: site) { _ in }
    device.act(at: site, body)
    device.renewWaits()
  }
}

extension Client {
  fileprivate var runningServices: [String] {
    let stop = isSibling ? "Cancel the task that awaits it." : "Call stopUpdatingLocation()."
    return [
      request.map { _ in "A request for one fix. \(stop)" },
      updates.map { _ in "\(isSibling ? "A stream of" : "Continuous") updates. \(stop)" },
      significantChanges.map { _ in
        "Significant changes. Call stopMonitoringSignificantLocationChanges()."
      },
      isUpdatingHeading ? "Heading updates. Call stopUpdatingHeading()." : nil,
    ].compactMap { $0 }
  }
}
