import Foundation

/// Collects the real exchanges of one recording.
final class Recorder: Sendable {
  struct Record: Sendable {
    let request: ReceivedRequest
    let date: Date
    var duration = Duration.zero
    /// Nil if the response had no body.
    var timeToFirstByte: Duration?
    /// Nil while the request is in flight.
    var outcome: Upstream.Outcome?
  }

  private let records = Locked<[Record]>([])
  private let inFlight = WorkCount()

  /// Notes that a request went out, and returns the function to call with its outcome.
  func begin(_ request: ReceivedRequest, at date: Date) -> Upstream.Completion {
    let start = Duration.uptime
    inFlight.begin()
    let index = records.withLock { records in
      records.append(Record(request: request, date: date))
      return records.count - 1
    }
    return { [self] outcome, firstByte in
      let end = Duration.uptime
      records.withLock { records in
        (records[index].outcome, records[index].duration) = (outcome, end - start)
        records[index].timeToFirstByte = firstByte.map { $0 - start }
      }
      inFlight.end()
    }
  }

  /// The records in order of arrival, once none is in flight or the limit has passed.
  func finish(in runtime: any Runtime) async -> [Record] {
    if let done = inFlight.finished() { _ = await runtime.watch(done, for: .answer()).outcome() }
    return records.value
  }
}
