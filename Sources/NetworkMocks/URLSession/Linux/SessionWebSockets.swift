#if canImport(FoundationNetworking)
  import Foundation

  /// Fails the test when a mocked session's own WebSocket task is resumed.
  ///
  /// No protocol hears of such a task where libcurl has no WebSockets, so its `resume()` is replaced.
  enum SessionWebSockets {
    /// Its method is put in the place of the WebSocket task's, so `self` is that task.
    ///
    /// Sendable, as is the next, because it adds no state.
    private class Watching: URLSessionTask, @unchecked Sendable {
      override func resume() { SessionWebSockets.resume(self) }
    }

    private class Marking: URLSessionTask, @unchecked Sendable {
      override func resume() { taskDescription = "resumed" }
    }

    /// A method is called as a closure is, with `self` for the closure's captures.
    private struct Method { let call: () -> Void }

    private static let original = Locked<UInt>(0)

    /// False if this toolchain's classes are laid out in another way.
    static let areWatched: Bool = {
      let slot = MethodTable.slot(
        overriddenIn: Watching.self, and: Marking.self, of: URLSessionTask.self
      ) {
        isMarked(byResuming: Watching())
      }
      guard let slot else { return false }
      let table = MethodTable(URLSessionWebSocketTask.self)
      original.replace(with: table[slot])
      table[slot] = MethodTable(Watching.self)[slot]
      return true
    }()

    @inline(never) @_optimize(none)
    private static func isMarked(byResuming task: URLSessionTask) -> Bool {
      task.resume()
      return task.taskDescription != nil
    }

    @inline(never) @_optimize(none)
    private static func resume(_ task: URLSessionTask) {
      guard task is URLSessionWebSocketTask, let request = task.originalRequest else { return }
      let classes = TaskInternals(task).session?.configuration.protocolClasses ?? []
      let server = classes.lazy.compactMap(ServerDirectory.server).first
      let route = server.map(Route.init(fromCallerTo:)) ?? Interception.route(for: request)
      route?.refuse(ReceivedRequest(request), because: EmulatedConnection.webSocketRefusal)
      unsafeBitCast((original.value, task), to: Method.self).call()
    }
  }
#endif
