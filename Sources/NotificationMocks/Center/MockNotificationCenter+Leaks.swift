import Foundation
import UnderstudyCore

extension MockNotificationCenter {
  /// Fails the test if any observation has not ended, and names the line that added each.
  public func expectNoObservers(
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line
  ) {
    expectNoObservers(since: 0, at: CallSite(fileID, filePath, line))
  }

  /// Fails the test if an observation that `body` starts has not ended when it returns.
  ///
  /// Make the object inside the closure, so that it is released there. Earlier observers are ignored.
  public func expectObserversRemoved(
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line,
    _ body: () throws -> Void
  ) rethrows {
    let first = observers.nextID
    try body()
    expectNoObservers(since: first, at: CallSite(fileID, filePath, line))
  }

  /// Fails the test if an observation that an asynchronous `body` starts outlasts it.
  public func expectObserversRemoved(
    isolation: isolated (any Actor)? = #isolation,
    fileID: StaticString = #fileID, filePath: StaticString = #filePath, line: UInt = #line,
    _ body: () async throws -> Void
  ) async rethrows {
    let first = observers.nextID
    try await body()
    expectNoObservers(since: first, at: CallSite(fileID, filePath, line))
  }

  private func expectNoObservers(since first: Int, at site: CallSite) {
    context.checkOwner(at: site)
    let left = observers.appObservers.filter { $0.id >= first }.map { _, entry in
      "\(entry.name?.quoted ?? "every name"), added at \(entry.site)"
    }
    guard !left.isEmpty else { return }
    context.fail(
      Wording.paragraphs(
        "Expected every observer to be removed, but \(left.count) "
          + "\(left.count == 1 ? "is" : "are") left.",
        Wording.list(left),
        "Cancel or release the token. If its owner is never released, capture self weakly in "
          + "the handler."), at: site)
  }
}
