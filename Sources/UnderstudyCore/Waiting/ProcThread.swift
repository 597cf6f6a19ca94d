#if os(Linux)
  import Foundation

  /// One thread of this process, as `/proc` shows it.
  final class ProcThread {
    /// A file that is read again and again.
    final class File {
      private let path: String
      private let descriptor: Int32

      init(_ path: String, keepsOpen: Bool) {
        self.path = path
        descriptor = keepsOpen ? open(path, O_RDONLY | O_CLOEXEC) : -1
      }

      deinit { if descriptor >= 0 { close(descriptor) } }

      /// Passes on the first bytes, which hold all that is needed. Nil if they cannot be read.
      func withText<Result>(_ body: (UnsafeBufferPointer<UInt8>) -> Result) -> Result? {
        let file = descriptor >= 0 ? descriptor : open(path, O_RDONLY | O_CLOEXEC)
        guard file >= 0 else { return nil }
        defer { if file != descriptor { close(file) } }
        return withUnsafeTemporaryAllocation(of: UInt8.self, capacity: 36) { buffer in
          let count = pread(file, buffer.baseAddress, buffer.count, 0)
          return count > 0 ? body(UnsafeBufferPointer(rebasing: buffer[..<count])) : nil
        }
      }
    }

    let id: Int32
    let status: File
    let systemCall: File
    /// Where the thread slept when it had used this much CPU time. It stays there until it runs.
    var lastSleep: (cpuTime: Int64, place: IdlePlaces.Place)?

    init(_ id: Int32, keepsFilesOpen: Bool) {
      self.id = id
      status = File("/proc/self/task/\(id)/stat", keepsOpen: keepsFilesOpen)
      systemCall = File("/proc/self/task/\(id)/syscall", keepsOpen: keepsFilesOpen)
    }

    /// Nanoseconds on a core, or nil once the thread has exited.
    ///
    /// The kernel spells a thread's CPU clock from its ID, as `pthread_getcpuclockid` does.
    var cpuTime: Int64? { nanoseconds(on: (~id << 3) | 6) }

    /// Whether the thread is on a core, or waits for one or for the disk. Nil if that is unreadable.
    ///
    /// Only `stat` tells this. `syscall` still shows a thread as asleep while its wake-up travels
    /// to another core.
    var isRunning: Bool? {
      status.withText { text in
        // The state follows the thread's name, which may itself hold parentheses.
        var index = text.count - 3
        while index >= 0, text[index] != UInt8(ascii: ")") { index -= 1 }
        return index < 0 || text[index + 2] == UInt8(ascii: "R")
          || text[index + 2] == UInt8(ascii: "D")
      }
    }
  }
#endif
