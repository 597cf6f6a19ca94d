#if canImport(FoundationNetworking)
  import Foundation

  /// What swift-corelibs-foundation keeps from a `URLProtocol`, read by reflection.
  ///
  /// `PrivateDetails` checks once that this toolchain has all of it.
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
    private let task: URLSessionTask?

    /// Where each property sits among a task's.
    private static let positions: [String: Int] = {
      let labels = Mirror(reflecting: URLSessionTask()).children
      let pairs = labels.enumerated().map { ($1.label ?? "", $0) }
      return Dictionary(pairs) { first, _ in first }
    }()

    private static let sessionProperty = objectProperty("session")
    private static let queueProperty = objectProperty("workQueue")

    init(_ task: URLSessionTask?) {
      self.task = task
      session = Self.object(Self.sessionProperty, of: task) as? URLSession
    }

    /// Nil unless a task really has that property's object at its address.
    private static func objectProperty(_ name: String) -> StoredProperty? {
      let task = URLSessionTask()
      guard let property = StoredProperty(name, of: task) else { return nil }
      let object =
        (Mirror(reflecting: property.sample).descendant("some") ?? property.sample) as AnyObject
      return property.address(in: task).load(as: UnsafeMutableRawPointer?.self)
        == Unmanaged.passUnretained(object).toOpaque() ? property : nil
    }

    private static func object(_ property: StoredProperty?, of task: URLSessionTask?) -> AnyObject?
    {
      guard let task, let address = property?.address(in: task).load(as: UnsafeRawPointer?.self)
      else { return nil }
      return Unmanaged<AnyObject>.fromOpaque(address).takeUnretainedValue()
    }

    /// The queue on which the task is started and cancelled.
    var workQueue: DispatchQueue? { Self.object(Self.queueProperty, of: task) as? DispatchQueue }

    /// The body of an upload task.
    var body: Body? {
      guard let optional = Self.property("knownBody", of: task) else { return nil }
      guard let known = Mirror(reflecting: optional).children.first else { return .fromDelegate }
      switch Mirror(reflecting: known.value).children.first?.value {
      case nil: return Body.none
      case let data as DispatchData: return .data(Data(sharing: data))
      case let url as URL: return .file(url)
      case let stream as InputStream: return .stream(stream)
      default: return nil
      }
    }

    /// Read this on `workQueue`, which guards the session's table of tasks.
    var receiver: Receiver? {
      guard let session, let identifier = task?.taskIdentifier,
        let table = Mirror(reflecting: session).descendant("taskRegistry", "behaviours"),
        let behaviour = (table as? any TaskTable)?.entry(identifier)
      else { return nil }
      guard let payload = Mirror(reflecting: behaviour).children.first else {
        return .sessionDelegate
      }
      let delegate = Mirror(reflecting: payload.value).descendant(1)
      return .completionHandler(taskDelegate: delegate as? any URLSessionTaskDelegate)
    }

    static func property(_ name: String, of task: URLSessionTask?) -> Any? {
      var mirror = task.map(Mirror.init(reflecting:))
      while let current = mirror, current.subjectType != URLSessionTask.self {
        mirror = current.superclassMirror
      }
      guard let children = mirror?.children, let position = positions[name] else { return nil }
      return children[children.index(children.startIndex, offsetBy: position)].value
    }
  }

  extension Data {
    /// A body may be huge, and Foundation has copied it once already.
    fileprivate init(sharing data: DispatchData) {
      guard data.regions.count == 1,
        let start = data.regions.first?.withUnsafeBytes({ $0.baseAddress })
      else {
        self = data.regions.reduce(into: Data()) { $0 += $1 }
        return
      }
      // The bytes of a single region stay where they are for as long as it lives.
      self.init(
        bytesNoCopy: UnsafeMutableRawPointer(mutating: start), count: data.count,
        deallocator: .custom { _, _ in withExtendedLifetime(data) {} })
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
