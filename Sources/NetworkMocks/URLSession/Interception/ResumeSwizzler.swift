#if canImport(ObjectiveC)
  import Foundation
  import ObjectiveC

  /// Tells `ResumedTasks` of each task that is resumed.
  enum ResumeSwizzler {
    /// Raw pointers leave the task's retain count alone.
    private typealias Resume = @convention(c) (UnsafeRawPointer, OpaquePointer) -> Void
    private typealias Replacement = @convention(block) (UnsafeRawPointer) -> Void

    private static let wrapped = Locked<Set<OpaquePointer>>([])

    /// Wraps each implementation of `resume()` that these classes use, once.
    ///
    /// - Returns: False if one of the classes has none.
    static func wrapResume(
      of classes: [AnyClass],
      in wrapper: @escaping @Sendable (URLSessionTask, _ original: () -> Void) -> Void
    ) -> Bool {
      let selector = sel_registerName("resume")
      let methods = classes.compactMap { class_getInstanceMethod($0, selector) }
      for method in methods where wrapped.withLock({ $0.insert(method).inserted }) {
        let original = unsafeBitCast(method_getImplementation(method), to: Resume.self)
        let replacement: Replacement = { task in
          wrapper(Unmanaged<URLSessionTask>.fromOpaque(task).takeUnretainedValue()) {
            original(task, unsafeBitCast(selector, to: OpaquePointer.self))
          }
        }
        method_setImplementation(method, imp_implementationWithBlock(replacement))
      }
      return methods.count == classes.count
    }
  }
#endif

#if canImport(Darwin)
  extension ResumeSwizzler {
    /// Why sessions cannot be followed, if they cannot. The first use swizzles the classic loader.
    static let problem: String? =
      wrapTasks(usingClassicLoader: true) ? nil : "This system's URLSessionTask works in a new way."

    /// The first use swizzles the loader that a session can choose from iOS 18.4 and macOS 15.4.
    static let newLoaderInstallation: Void = { _ = wrapTasks(usingClassicLoader: false) }()

    /// The classes of tasks are private, so they are taken from sample tasks, which are never resumed.
    ///
    /// - Returns: Whether the tasks were wrapped, and tell which session they belong to.
    private static func wrapTasks(usingClassicLoader: Bool) -> Bool {
      let configuration = URLSessionConfiguration.ephemeral
      // The property is public, but older SDKs do not declare it.
      if configuration.responds(to: sel_registerName("setUsesClassicLoadingMode:")) {
        configuration.setValue(usingClassicLoader, forKey: "usesClassicLoadingMode")
      }
      let session = URLSession(configuration: configuration)
      defer { session.invalidateAndCancel() }
      let tasks = sampleTasks(of: session)
      return wrapResume(of: tasks.map { type(of: $0) }) { resume($0, by: $1) }
        && tasks.first?.owningSession === session
    }

    private static func sampleTasks(of session: URLSession) -> [URLSessionTask] {
      guard let url = URL(string: "https://example.invalid"),
        let socketURL = URL(string: "wss://example.invalid")
      else { return [] }
      var upload = URLRequest(url: url)
      upload.httpMethod = "POST"
      return [
        session.dataTask(with: url), session.downloadTask(with: url),
        session.uploadTask(with: upload, from: Data()), session.webSocketTask(with: socketURL),
      ]
    }

    private static func resume(_ task: URLSessionTask, by original: () -> Void) {
      let session = task.owningSession
      let configuration = session?.configuration
      #if os(watchOS)
        // Its sessions ignore custom protocols.
        let protocols: [AnyClass] = []
      #else
        // The shared session also asks the classes that are registered.
        let registered: [AnyClass] =
          session === RealWork.run { URLSession.shared } ? [InterceptingProtocol.self] : []
        let protocols = registered + (configuration?.protocolClasses ?? [])
      #endif
      guard ResumedTasks.note(task, asking: protocols, in: session)
      else { return task.cancel() }
      original()
      ResumedTasks.endIntakeIfStopped(task)
    }
  }
#endif
