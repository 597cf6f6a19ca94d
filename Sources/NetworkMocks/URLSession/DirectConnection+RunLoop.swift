#if !canImport(FoundationNetworking)
  import Foundation

  extension DirectConnection {
    /// Call this in `startLoading()`: the client must be called on that thread, in that mode.
    convenience init(_ loader: URLProtocol, route: Route) {
      // The two functions that are called on the run loop are thread-safe.
      let runLoop = UncheckedSendable(RunLoop.current.getCFRunLoop())
      let current = RunLoop.current.currentMode ?? .default
      let modes = Array(Set([RunLoop.Mode.default.rawValue, current.rawValue]))
      self.init(loader, route: route) { work in
        CFRunLoopPerformBlock(runLoop.value, modes as CFArray, work)
        CFRunLoopWakeUp(runLoop.value)
      }
    }
  }
#endif
