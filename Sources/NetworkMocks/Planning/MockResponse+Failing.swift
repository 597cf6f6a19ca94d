import Foundation

extension MockResponse {
  /// Fails the request with this error, in place of a response.
  @discardableResult
  public func fail(_ error: any Error) -> Self {
    edit { $0.source = .failure(error) }
  }

  /// Fails the request with the `URLError` of this code, such as `.notConnectedToInternet`.
  @discardableResult
  public func fail(_ code: URLError.Code) -> Self {
    edit { $0.source = .transportFailure(code) }
  }

  /// Fails the request in one of the ways that real calls fail.
  @discardableResult
  public func fail(_ failure: NetworkFailure) -> Self {
    edit { plan in
      // The failure brings its own body, so the headers that describe the old one go.
      let kept = plan.headers.fields.filter { !$0.name.lowercased().hasPrefix("content-") }
      failure.apply(to: &plan)
      for field in kept { plan.headers[field.name] = nil }
      plan.headers = HeaderFields(plan.headers.fields + kept)
    }
  }

  /// Lets `Timeline.explore` fail the request now and then, in one of these ways.
  ///
  /// Outside exploration the request never fails.
  @discardableResult
  public func mayFail(
    probability: Double, with failures: [NetworkFailure] = NetworkFailure.allCases,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> Self {
    follow(.mayFail(probability: probability, with: failures), at: CallSite(fileID, filePath, line))
  }

  /// Sends the headers and the start of the body, then fails with `networkConnectionLost`.
  ///
  /// Without a count, half of the body arrives.
  @discardableResult
  public func dropConnection(
    afterBytes count: Int? = nil,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> Self {
    attempt(at: CallSite(fileID, filePath, line)) {
      if let count, count < 0 {
        throw Misuse("The count of bytes is negative: \(count). Pass zero or more.")
      }
      edit { $0.ending = .dropped(afterBytes: count) }
    }
  }
}
