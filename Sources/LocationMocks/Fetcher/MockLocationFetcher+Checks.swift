extension MockLocationFetcher {
  /// Whether the device has a compass. It starts as true.
  public var headingAvailable: Bool {
    get { device.read { $0.compass.isAvailable } }
    set { device.change(by: .setUp) { $0.compass.isAvailable = newValue } }
  }

  /// The largest radius that can be monitored. It varies between devices, and starts at 100 km.
  public var maximumRegionMonitoringDistance: Double {
    get { device.read { $0.regions.largestRadius } }
    set { device.change(by: .setUp) { $0.regions.largestRadius = newValue } }
  }

  /// Whether continuous updates are running, for the delegate or for a stream.
  public var isUpdatingLocation: Bool {
    device.read { $0.clients.contains { $0.updates != nil } }
  }

  /// Whether a request for one fix is outstanding.
  ///
  /// Off the main thread this needs a timeline, or the main queue may have answered already.
  public var isRequestingLocation: Bool {
    device.read { $0.clients.contains { $0.request != nil } }
  }

  /// Whether significant changes are being monitored.
  public var isMonitoringSignificantLocationChanges: Bool {
    device.read { $0.clients.contains { $0.significantChanges != nil } }
  }

  /// Whether heading updates are running.
  public var isUpdatingHeading: Bool {
    device.read { $0.clients.contains(where: \.isUpdatingHeading) }
  }

  /// The `desiredAccuracy` at each request for a fix and each start of updates, in order.
  public var requestedAccuracies: [Double] { device.read { $0.requestedAccuracies } }

  /// How long the fetcher's waits may last. With a timeline, these are the timeline's.
  public var limits: Timeline.Limits {
    get { device.context.limits }
    set { device.context.limits = newValue }
  }

  /// Waits until the app asks for a fix or for updates of any kind, and returns the accuracy it wants.
  ///
  /// It takes the oldest such request that no earlier call returned, and does not move virtual time.
  /// If none comes within `limit`, by default `limits.stuck`, the test fails and this throws.
  @discardableResult
  public func nextRequest(
    within limit: Duration? = nil,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) async throws -> Double {
    let site = CallSite(fileID, filePath, line)
    return try await device.mailbox.next(
      "a request for a location", within: limit, in: device.context, at: site
    ) {
      Wording.paragraphs(
        "Expected another request for a location, but \($0.reason).",
        $0.advice ?? "If the app asks after a delay, advance the timeline first.")
    }
  }

  /// Fails the test unless the app has asked for a fix, or started updates, `count` times.
  ///
  /// Every call counts, also one that repeats what is under way, and a start of significant changes.
  public func expectRequest(
    count: any ExpectedCount = 1,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    let site = CallSite(fileID, filePath, line)
    device.context.checkOwner(at: site)
    let failure = CountCheck(count).failure(
      counting: "request", " for a location", found: device.read { $0.requestCount })
    if let failure { device.context.fail(failure, at: site) }
  }

  /// Fails the test if the app has asked for a fix, or for updates of any kind.
  public func expectNoRequest(
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    expectRequest(count: 0, fileID: fileID, filePath: filePath, line: line)
  }

  /// Fails the test if updates of any kind, or a request, are still running.
  ///
  /// Regions do not count, since they are meant to outlast the app. To catch a request off the
  /// main thread, use a timeline: without one, the main queue may have answered it already.
  public func expectUpdatesStopped(
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    let site = CallSite(fileID, filePath, line)
    device.context.checkOwner(at: site)
    let running = device.read { $0.clients.flatMap(\.runningServices) }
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
    device.change(by: .test, at: CallSite(fileID, filePath, line)) { _ in }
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
