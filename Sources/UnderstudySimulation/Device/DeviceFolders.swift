import CUnderstudySimulation
import Foundation

/// The folders of one device: real ones, inside the machine's temporary folder.
///
/// Each is made when the app first asks where it is, and all are removed with the device.
final class DeviceFolders: Sendable {
  enum Folder: String {
    case temporary = "tmp"
    case home = "home"
    case documents = "home/Documents"
    case library = "home/Library"
    case caches = "home/Library/Caches"
    case applicationSupport = "home/Library/Application Support"

    init?(
      _ directory: FileManager.SearchPathDirectory, in domains: FileManager.SearchPathDomainMask
    ) {
      guard domains.contains(.userDomainMask) else { return nil }
      switch directory {
      case .documentDirectory: self = .documents
      case .libraryDirectory: self = .library
      case .cachesDirectory: self = .caches
      case .applicationSupportDirectory: self = .applicationSupport
      default: return nil
      }
    }
  }

  private struct FileID: Hashable {
    let volume: UInt64
    let node: UInt64

    init(_ id: us_file_id) { (volume, node) = (id.volume, id.node) }
  }

  private struct State {
    var root: String?
    var made: Set<Folder> = []
    var pathsForC: [String: UnsafeMutablePointer<CChar>] = [:]
  }

  /// A device that leftover work keeps alive is never released, so these are removed at exit.
  private static let roots: Locked<Set<String>> = {
    atexit { DeviceFolders.roots.value.forEach(DeviceFolders.remove) }
    return Locked([])
  }()

  private let state = Locked(State())
  private let creationDates = Locked<[FileID: us_time]>([:])

  deinit {
    let state = state.value
    for path in state.pathsForC.values { free(path) }
    if let root = state.root { Self.remove(root) }
  }

  /// The folder that holds all the others, if any has been made.
  var root: String? { state.withLock { $0.root } }

  func path(of folder: Folder, ifFailing fail: (_ problem: String) -> Void) -> String {
    let (path, isNew) = state.withLock { state in
      let root = state.root ?? Self.newRoot()
      state.root = root
      return ("\(root)/\(folder.rawValue)", state.made.insert(folder).inserted)
    }
    guard isNew else { return path }
    do {
      try FileManager.default.createDirectory(
        atPath: path, withIntermediateDirectories: true, attributes: [.posixPermissions: 0o700])
    } catch {
      fail(error.localizedDescription)
    }
    return path
  }

  /// A copy that lasts as long as the device.
  func lastingCopy(of path: String) -> UnsafePointer<CChar>? {
    state.withLock { state in
      if state.pathsForC[path] == nil { state.pathsForC[path] = strdup(path) }
      return UnsafePointer(state.pathsForC[path])
    }
  }

  // MARK: Dates of creation

  /// Returns whether the file is new.
  func didWrite(_ file: us_file_id, at date: us_time) -> Bool {
    creationDates.withLock { dates in
      guard dates[FileID(file)] == nil else { return false }
      dates[FileID(file)] = date
      return true
    }
  }

  func didRemove(_ file: us_file_id) { creationDates.withLock { $0[FileID(file)] = nil } }

  func creationDate(of file: us_file_id) -> us_time? { creationDates.withLock { $0[FileID(file)] } }

  // MARK: The root

  private static func newRoot() -> String {
    onTheMachine {
      let root = FileManager.default.temporaryDirectory
        .appendingPathComponent("Understudy-Device-\(UUID())").path
      roots.withLock { $0.insert(root) }
      return root
    }
  }

  private static func remove(_ root: String) {
    onTheMachine {
      let files = FileManager.default
      if (try? files.removeItem(atPath: root)) == nil {
        makeRemovable(root)
        try? files.removeItem(atPath: root)
      }
      roots.withLock { $0.remove(root) }
    }
  }

  /// A test may have made a folder read-only, to see a write fail. Links are not followed.
  private static func makeRemovable(_ path: String) {
    let files = FileManager.default
    guard
      (try? files.attributesOfItem(atPath: path))?[.type] as? FileAttributeType == .typeDirectory
    else { return }
    chmod(path, 0o700)
    for name in (try? files.contentsOfDirectory(atPath: path)) ?? [] {
      makeRemovable("\(path)/\(name)")
    }
  }
}
