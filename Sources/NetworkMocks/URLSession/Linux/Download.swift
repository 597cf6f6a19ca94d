#if canImport(FoundationNetworking)
  import Foundation

  /// The file of one download task. Foundation finishes such a task only with a private property of
  /// its protocol set to that file.
  struct Download {
    /// Files stay until the process ends, since an `async` download leaves its file to the caller.
    private static let cleanUp = atexit { try? FileManager.default.removeItem(at: Download.folder) }
    /// In a simulation it is on the device.
    private static var folder: URL {
      _ = cleanUp
      return FileManager.default.temporaryDirectory.appendingPathComponent(
        "Understudy-\(getpid())-downloads")
    }
    private static let count = Locked(0)
    private static let properties = StoredProperty(
      "properties", of: URLProtocol(task: idleTask, cachedResponse: nil, client: nil))
    private static let received = StoredProperty("_countOfBytesReceived", of: URLSessionTask())
    private static let expected = StoredProperty(
      "countOfBytesExpectedToReceive", of: URLSessionTask())
    private static let idleTask = URLSession(configuration: .ephemeral).dataTask(
      with: URL(fileURLWithPath: "/"))

    /// Whether this toolchain's Foundation has the properties.
    static var isPossible: Bool {
      (properties?.sample as? any PropertyTable)?.hasKey("temporaryFileURL") == true
        && received?.sample is Int64 && expected?.sample is Int64
    }

    private(set) var bytesWritten: Int64 = 0
    private let url: URL
    private let file: FileHandle

    init() throws {
      let number = Self.count.withLock { count in
        count += 1
        return count
      }
      url = Self.folder.appendingPathComponent("\(number).tmp")
      try FileManager.default.createDirectory(at: Self.folder, withIntermediateDirectories: true)
      try Data().write(to: url)
      file = try FileHandle(forWritingTo: url)
    }

    mutating func append(_ data: Data, for task: URLSessionTask, of total: Int64) throws {
      try file.write(contentsOf: data)
      bytesWritten += Int64(data.count)
      Self.received?.address(in: task).storeBytes(of: bytesWritten, as: Int64.self)
      Self.expected?.address(in: task).storeBytes(of: total, as: Int64.self)
      (task.progress.totalUnitCount, task.progress.completedUnitCount) = (total, bytesWritten)
    }

    func finish(_ loader: URLProtocol) {
      try? file.close()
      guard let properties = Self.properties else { return }
      (properties.sample as? any PropertyTable)?.set(
        "temporaryFileURL", to: url, inTableAt: properties.address(in: loader))
    }

    func discard() { try? FileManager.default.removeItem(at: url) }
  }

  /// A dictionary whose key, an enum of strings, cannot be named.
  private protocol PropertyTable {
    func hasKey(_ name: String) -> Bool
    func set(_ name: String, to value: Any, inTableAt address: UnsafeMutableRawPointer)
  }

  extension Dictionary: PropertyTable where Key: RawRepresentable<String>, Value == Any {
    fileprivate func hasKey(_ name: String) -> Bool { Key(rawValue: name) != nil }

    fileprivate func set(_ name: String, to value: Any, inTableAt address: UnsafeMutableRawPointer)
    {
      if let key = Key(rawValue: name) {
        address.assumingMemoryBound(to: Self.self).pointee[key] = value
      }
    }
  }
#endif
