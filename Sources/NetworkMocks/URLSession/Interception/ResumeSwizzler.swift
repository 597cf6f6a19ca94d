#if canImport(ObjectiveC) && canImport(Darwin)
  import Foundation
  import ObjectiveC

  /// Tells `ResumedTasks` of each task that is resumed.
  enum ResumeSwizzler {
    private typealias Resume = @convention(c) (UnsafeRawPointer, OpaquePointer) -> Void

    #if os(watchOS)
      private static let asksProtocols = false
    #else
      private static let asksProtocols = true
    #endif
    private static let original = Locked<Resume?>(nil)

    /// Why sessions cannot be followed, if they cannot. The first use installs it.
    static let problem: String? = {
      let session = URLSession(configuration: .ephemeral)
      defer { session.invalidateAndCancel() }
      let task = session.dataTask(with: URL(fileURLWithPath: "/"))
      guard Self.session(of: task) === session,
        let method = class_getInstanceMethod(type(of: task), sel_registerName("resume"))
      else { return "This system's URLSessionTask works in a new way." }
      let replacement: Resume = { ResumeSwizzler.resume($0, selector: $1) }
      original.withLock {
        $0 = unsafeBitCast(
          method_setImplementation(method, unsafeBitCast(replacement, to: IMP.self)),
          to: Resume.self)
      }
      return nil
    }()

    private static func resume(_ pointer: UnsafeRawPointer, selector: OpaquePointer) {
      let task = Unmanaged<URLSessionTask>.fromOpaque(pointer).takeUnretainedValue()
      let session = session(of: task)
      // The shared session also asks the classes that are registered.
      let registered: [AnyClass] =
        session === RealWork.run { URLSession.shared } ? [InterceptingProtocol.self] : []
      var protocols = registered + (session?.configuration.protocolClasses ?? [])
      if !asksProtocols { protocols = [] }
      guard
        ResumedTasks.note(
          task, asking: protocols, cookies: session?.configuration.httpCookieStorage)
      else { return task.cancel() }
      original.value?(pointer, selector)
    }

    private static func session(of task: URLSessionTask) -> URLSession? {
      task.responds(to: sel_registerName("session"))
        ? task.value(forKey: "session") as? URLSession : nil
    }
  }
#endif
