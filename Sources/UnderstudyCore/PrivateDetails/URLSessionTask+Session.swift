#if canImport(Darwin)
  import Foundation

  extension URLSessionTask {
    /// The session that made the task, from a private property. Nil if the task has no such property.
    package var owningSession: URLSession? {
      responds(to: NSSelectorFromString("session")) ? value(forKey: "session") as? URLSession : nil
    }
  }
#endif
