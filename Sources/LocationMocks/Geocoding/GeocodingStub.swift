/// The answer to the lookups of one address or area. Its methods can be chained.
public final class GeocodingStub: Sendable {
  enum Subject {
    case address(String)
    case area(center: Coordinate, radius: Double)
  }

  struct Settings {
    var error: (any Error)?
    var fault: (error: any Error, probability: Double)?
    var delay: ClosedRange<Duration>?
    var limit: Int?
    var uses = 0

    var isUsedUp: Bool { limit.map { uses >= $0 } ?? false }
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

  /// Lets exploration answer with an error. Outside exploration the stub never fails this way.
  @discardableResult
  public func mayFail(
    probability: Double, with error: any Error = LocationError.network,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> GeocodingStub {
    if context.accepts(probability: probability, at: CallSite(fileID, filePath, line)) {
      settings.withLock { $0.fault = (error, probability) }
    }
    return self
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
    if context.accepts(range, as: "delay", at: CallSite(fileID, filePath, line)) {
      settings.withLock { $0.delay = range }
    }
    return self
  }

  /// Answers this many lookups. After that, a stub that was added earlier takes over.
  @discardableResult
  public func times(
    _ count: Int,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) -> GeocodingStub {
    if count > 0 {
      settings.withLock { $0.limit = count }
    } else {
      context.fail(
        "times(\(count)) leaves the stub nothing to answer. Pass 1 or more.",
        at: CallSite(fileID, filePath, line))
    }
    return self
  }
}
