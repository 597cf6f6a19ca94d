#if os(Linux)
  import Foundation

  /// One thread of this process, and one of its files under `/proc`.
  final class ProcThread {
    enum State {
      /// On a core, waiting for one, or waiting for the disk.
      case running
      /// Asleep, waiting for work.
      case idle
      /// Asleep, perhaps in the middle of a job.
      case blocked
    }

    let id: Int32
    private let path: String
    private let descriptor: Int32

    init(_ id: Int32, file: String, keepsOpen: Bool) {
      self.id = id
      path = "/proc/self/task/\(id)/\(file)"
      descriptor = keepsOpen ? open(path, O_RDONLY | O_CLOEXEC) : -1
    }

    deinit { if descriptor >= 0 { close(descriptor) } }

    /// Nanoseconds on a core, or nil once the thread has exited.
    ///
    /// The kernel spells a thread's CPU clock from its ID, as `pthread_getcpuclockid` does.
    var cpuTime: Int64? { nanoseconds(on: (~id << 3) | 6) }

    /// Whether the text of a `stat` file shows a thread that runs or waits for the disk.
    static func isRunning(stat text: UnsafeBufferPointer<UInt8>) -> Bool {
      // The state follows the thread's name, which may itself hold parentheses.
      guard let end = text.lastIndex(of: UInt8(ascii: ")")), end + 2 < text.count else {
        return true
      }
      return "RD".utf8.contains(text[end + 2])
    }

    func withText<Result>(_ body: (UnsafeBufferPointer<UInt8>) -> Result) -> Result? {
      let file = descriptor >= 0 ? descriptor : open(path, O_RDONLY | O_CLOEXEC)
      guard file >= 0 else { return nil }
      defer { if file != descriptor { close(file) } }
      return withUnsafeTemporaryAllocation(of: UInt8.self, capacity: 256) { buffer in
        let count = pread(file, buffer.baseAddress, buffer.count, 0)
        return count > 0 ? body(UnsafeBufferPointer(rebasing: buffer[..<count])) : nil
      }
    }
  }
#endif
