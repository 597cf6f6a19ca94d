extension MockGeocoder {
  /// Returns the oldest lookup that no earlier call returned, and waits for one if need be.
  ///
  /// When it returns, the answer is scheduled or held. It does not move virtual time. If none comes
  /// within `limit`, by default `limits.stuck`, the test fails and this throws.
  @discardableResult
  public func nextLookup(
    within limit: Duration? = nil,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) async throws -> GeocodingQuery {
    try await arrivals.next(within: limit, in: context, at: CallSite(fileID, filePath, line)) {
      Wording.paragraphs(
        "Expected another lookup, but \($0.reason).", listOfLookups,
        $0.advice ?? "If the code looks it up after a delay, advance the timeline first.")
    }
  }

  /// Fails the test unless an address was looked up `count` times. With no address, any lookup counts.
  ///
  /// Addresses are compared as for a stub.
  public func expectLookup(
    _ address: String? = nil, count: any ExpectedCount = 1,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    let key = address.map(GeocodingStubTable.key)
    let subject = address.map { " of \(GeocodingQuery.address($0))" } ?? ""
    expect(count, subject, at: CallSite(fileID, filePath, line)) {
      guard case .address(let text) = $0, key != nil else { return key == nil }
      return GeocodingStubTable.key(for: text) == key
    }
  }

  /// Fails the test unless `count` reverse lookups were within `radius` metres of a coordinate.
  public func expectLookup(
    at coordinate: Coordinate, radius: Double = 100, count: any ExpectedCount = 1,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    let site = CallSite(fileID, filePath, line)
    guard acceptsArea(around: coordinate, radius: radius, at: site) else { return }
    expect(count, " near \(coordinate)", at: site) {
      guard case .coordinate(let other) = $0 else { return false }
      return coordinate.distance(to: other) <= radius
    }
  }

  /// Fails the test if an address was looked up. With no address, any lookup counts.
  public func expectNoLookup(
    _ address: String? = nil,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    expectLookup(address, count: 0, fileID: fileID, filePath: filePath, line: line)
  }

  private func expect(
    _ count: any ExpectedCount, _ subject: String, at site: CallSite,
    _ isMatch: (GeocodingQuery) -> Bool
  ) {
    context.checkOwner(at: site)
    let found = lookups.filter(isMatch).count
    guard let headline = CountCheck(count).failure(counting: "lookup", subject, found: found) else {
      return
    }
    context.fail(Wording.paragraphs(headline, listOfLookups), at: site)
  }

  private var listOfLookups: String {
    let lookups = lookups
    guard !lookups.isEmpty else { return "The geocoder got no lookups." }
    return "Lookups:\n" + Wording.list(lookups.lazy.map(\.description))
  }
}
