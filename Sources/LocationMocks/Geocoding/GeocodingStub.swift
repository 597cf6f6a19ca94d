/// The answer to the lookups of one address or area. Its methods can be chained.
public final class GeocodingStub: Sendable {
  enum Subject {
    case address(String)
    case area(center: Coordinate, radius: Double)
  }

  struct Settings {
    var error: (any Error)?
    var rules = AnswerRules<any Error>()
    var counter = UseCounter()
  }

  let subject: Subject
  let placemarks: [Placemark]
  let site: CallSite
  let settings = Locked(Settings())
  private let context: MockContext

  init(_ subject: Subject, placemarks: [Placemark], context: MockContext, site: CallSite) {
    self.subject = subject
    self.placemarks = placemarks
    self.context = context
    self.site = site
  }

  /// Answers with an error, such as `LocationError.network`.
  @discardableResult
  public func fail(_ error: any Error) -> GeocodingStub {
    settings.withLock { $0.error = error }
    return self
  }

  /// Answers with one of Core Location's errors, such as `.network`.
  @discardableResult
  public func fail(_ error: LocationError) -> GeocodingStub { fail(error as any Error) }

  /// Lets exploration answer with an error. Outside exploration the stub never fails this way.
  @discardableResult
  public func mayFail(
    probability: Double, with error: any Error = LocationError.network,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> GeocodingStub {
    follow(.mayFail(probability: probability, with: [error]), at: CallSite(fileID, filePath, line))
  }

  /// Delays the answer, in place of the geocoder's own delay.
  @discardableResult
  public func delay(
    _ delay: Duration,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> GeocodingStub {
    self.delay(delay...delay, fileID: fileID, filePath: filePath, line: line)
  }

  /// Lets exploration pick each delay. Outside exploration it is the lower bound.
  @discardableResult
  public func delay(
    _ range: ClosedRange<Duration>,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> GeocodingStub {
    follow(.delay(range), at: CallSite(fileID, filePath, line))
  }

  /// Answers this many lookups. After that, a stub that was added earlier takes over.
  @discardableResult
  public func times(
    _ count: Int,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> GeocodingStub {
    let misuse = settings.withLock { $0.counter.setTimes(count, orCheckWith: "expectNoLookup") }
    if let misuse { context.fail(misuse, at: CallSite(fileID, filePath, line)) }
    return self
  }

  /// Holds the answer back, after its delay, until the test releases it. Chain this last.
  public func hold() -> AnswerHold {
    let hold = AnswerHold()
    settings.withLock { $0.rules.set(.hold(hold)) }
    return hold
  }

  private func follow(_ rule: AnswerRules<any Error>.Rule, at site: CallSite) -> GeocodingStub {
    if rule.isAccepted(by: context, at: site) { settings.withLock { $0.rules.set(rule) } }
    return self
  }
}
