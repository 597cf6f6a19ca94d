#if canImport(FoundationNetworking)
  import Foundation

  /// Has a session in a simulation list and cancel its tasks in the order in which it made them.
  ///
  /// Foundation goes through a dictionary, whose order differs from one run to the next.
  enum SessionTaskOrder {
    private typealias AllTasks = @Sendable ([URLSessionTask]) -> Void
    private typealias TasksByKind =
      @Sendable ([URLSessionDataTask], [URLSessionUploadTask], [URLSessionDownloadTask]) -> Void

    /// Its methods are put in the place of the session's, so `self` is any session.
    ///
    /// Sendable, as is the next, because it adds no state.
    private class Ordering: URLSession, @unchecked Sendable {
      override func invalidateAndCancel() {
        cancelInOrder(self)
        original(.invalidate, of: self, as: Invalidate.self)?.call()
      }

      override func getAllTasks(completionHandler: @escaping AllTasks) {
        original(.listAll, of: self, as: ListAll.self)?.call { completionHandler(ordered($0)) }
      }

      override func getTasksWithCompletionHandler(_ completionHandler: @escaping TasksByKind) {
        original(.listByKind, of: self, as: ListByKind.self)?.call {
          completionHandler(ordered($0), ordered($1), ordered($2))
        }
      }
    }

    private class Marking: URLSession, @unchecked Sendable {
      override func invalidateAndCancel() { sessionDescription = "called" }

      override func getAllTasks(completionHandler: @escaping AllTasks) {
        sessionDescription = "called"
      }

      override func getTasksWithCompletionHandler(_ completionHandler: @escaping TasksByKind) {
        sessionDescription = "called"
      }
    }

    private enum Method: CaseIterable { case invalidate, listAll, listByKind }

    // A method is called as a closure is, with `self` for the closure's captures.
    private struct Invalidate { let call: () -> Void }
    private struct ListAll { let call: (@escaping AllTasks) -> Void }
    private struct ListByKind { let call: (@escaping TasksByKind) -> Void }

    private static let originals = Locked<[Method: UInt]>([:])

    /// False if this toolchain's sessions are laid out in another way. The first use installs it.
    static let isKept: Bool = {
      let session = Ordering(configuration: .ephemeral)
      let slots = Method.allCases.compactMap { method in
        MethodTable.slot(overriddenIn: Ordering.self, and: Marking.self, of: URLSession.self) {
          isMarked(byCalling: method, on: session)
        }
      }
      guard slots.count == Method.allCases.count,
        tasks(of: URLSession(configuration: .ephemeral)) != nil
      else { return false }
      let table = MethodTable(URLSession.self)
      for (method, slot) in zip(Method.allCases, slots) {
        originals.withLock { $0[method] = table[slot] }
        table[slot] = MethodTable(Ordering.self)[slot]
      }
      return true
    }()

    @inline(never) @_optimize(none)
    private static func isMarked(byCalling method: Method, on session: URLSession) -> Bool {
      session.sessionDescription = nil
      switch method {
      case .invalidate: session.invalidateAndCancel()
      case .listAll: session.getAllTasks { _ in }
      case .listByKind: session.getTasksWithCompletionHandler { _, _, _ in }
      }
      return session.sessionDescription != nil
    }

    /// Nil while the slots are being looked for.
    private static func original<Call>(_ method: Method, of session: URLSession, as type: Call.Type)
      -> Call?
    {
      originals.withLock { $0[method] }.map { unsafeBitCast(($0, session), to: type) }
    }

    private static func cancelInOrder(_ session: URLSession) {
      // The shared session ignores the call. A task is listed once the sessions' queue has got to it.
      guard SimulatedSessions.current != nil, session !== URLSession.shared,
        SessionQueueFence.pass()
      else { return }
      for task in ordered(tasks(of: session) ?? []) { task.cancel() }
    }

    private static func tasks(of session: URLSession) -> [URLSessionTask]? {
      let table = Mirror(reflecting: session).descendant("taskRegistry", "tasks")
      return (table as? [Int: URLSessionTask]).map { Array($0.values) }
    }

    private static func ordered<Task: URLSessionTask>(_ tasks: [Task]) -> [Task] {
      tasks.sorted { $0.taskIdentifier < $1.taskIdentifier }
    }
  }
#endif
