import Foundation

/// Leads from a session that was made during a turn to whichever network is intercepting now.
///
/// Such a session may be a lazy singleton, which later tests use too. Between turns its requests
/// fail, so that they never reach the real network.
final class CurrentTurnProtocol: MockURLProtocol {
  /// Taken when the task is resumed, because the turn may be over before loading starts.
  private let intercepting = Interception.server

  override var server: Server? { intercepting }

  override var mayBeForAnotherTest: Bool { !Interception.isCallerInTurn }

  override var absence: String {
    "Its session was made inside interceptSharedSession, so use it only inside such a closure."
  }
}
