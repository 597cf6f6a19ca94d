#if canImport(FoundationNetworking)
  import Foundation

  /// What swift-corelibs-foundation keeps from a `URLProtocol`, read through `Mirror`.
  ///
  /// Each value is `nil` if a toolchain has renamed it. The callers then do the safe thing, and
  /// `TaskInternalsTests` fails.
  struct TaskInternals {
    enum Body {
      case none
      case data(Data)
      case file(URL)
      case stream(InputStream)
      /// The delegate supplies a stream.
      case fromDelegate
    }

    /// Who takes the response.
    enum Receiver {
      case sessionDelegate
      case completionHandler(taskDelegate: (any URLSessionTaskDelegate)?)
    }

    let session: URLSession?
    private let identifier: Int
    private let mirror: Mirror?

    /// Where each property sits among a task's. Searching by name costs a tenth of a request.
    private static let positions: [String: Int] = {
      let labels = Mirror(reflecting: URLSessionTask()).children
      let pairs = labels.enumerated().map { ($1.label ?? "", $0) }
      return Dictionary(pairs) { first, _ in first }
    }()

    init(_ task: URLSessionTask?) {
      var mirror = task.map(Mirror.init(reflecting:))
      while let current = mirror, current.subjectType != URLSessionTask.self {
        mirror = current.superclassMirror
      }
      self.mirror = mirror
      identifier = task?.taskIdentifier ?? 0
      session = Self.property("session", in: mirror) as? URLSession
    }

    var hasWorkQueue: Bool { mirror != nil && Self.positions["workQueue"] != nil }

    /// The queue on which the task is started and cancelled.
    var workQueue: DispatchQueue? { Self.property("workQueue", in: mirror) as? DispatchQueue }

    /// The body of an upload task.
    var body: Body? {
      guard let optional = Self.property("knownBody", in: mirror) else { return nil }
      guard let known = Mirror(reflecting: optional).children.first else { return .fromDelegate }
      switch Mirror(reflecting: known.value).children.first?.value {
      case nil: return Body.none
      case let data as DispatchData: return .data(data.regions.reduce(into: Data()) { $0 += $1 })
      case let url as URL: return .file(url)
      case let stream as InputStream: return .stream(stream)
      default: return nil
      }
    }

    /// Read this on `workQueue`, which guards the session's table of tasks.
    var receiver: Receiver? {
      guard let session,
        let table = Mirror(reflecting: session).descendant("taskRegistry", "behaviours"),
        let behaviour = (table as? any TaskTable)?.entry(identifier)
      else { return nil }
      guard let payload = Mirror(reflecting: behaviour).children.first else {
        return .sessionDelegate
      }
      let delegate = Mirror(reflecting: payload.value).descendant(1)
      return .completionHandler(taskDelegate: delegate as? any URLSessionTaskDelegate)
    }

    private static func property(_ name: String, in mirror: Mirror?) -> Any? {
      guard let children = mirror?.children, let position = positions[name] else { return nil }
      return children[children.index(children.startIndex, offsetBy: position)].value
    }
  }

  /// Looks into a dictionary whose value type cannot be named, without copying it.
  private protocol TaskTable {
    func entry(_ identifier: Int) -> Any?
  }

  extension Dictionary: TaskTable where Key == Int {
    fileprivate func entry(_ identifier: Int) -> Any? { self[identifier] }
  }
#endif
