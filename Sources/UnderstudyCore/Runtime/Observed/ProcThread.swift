#if os(Linux)
  import Foundation

  /// One thread of this process, as `/proc` shows it.
  final class ProcThread {
    /// A file that is read again and again.
    final class File {
      private let path: String
      private let descriptor: Int32

      /// Whether the process can open no more files.
      static var isOutOfFiles: Bool {
        let file = open("/", O_RDONLY | O_CLOEXEC)
        defer { if file >= 0 { close(file) } }
        return file < 0 && (errno == EMFILE || errno == ENFILE)
      }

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
        return withUnsafeTemporaryAllocation(of: UInt8.self, capacity: 96) { buffer in
          let count = pread(file, buffer.baseAddress, buffer.count, 0)
          return count > 0 ? body(UnsafeBufferPointer(rebasing: buffer[..<count])) : nil
        }
      }
    }

    let id: Int32
    let status: File
    let systemCall: File
    /// Nil where the kernel keeps no such statistics.
    private let statistics: File?
    /// Where the thread slept when it had made this much progress. It stays there until it runs.
    private var lastSleep: (progress: Int64, place: IdlePlaces.Place)?

    init(_ id: Int32, keepsFilesOpen: Bool, readsStatistics: Bool) {
      self.id = id
      status = File("/proc/self/task/\(id)/stat", keepsOpen: keepsFilesOpen)
      systemCall = File("/proc/self/task/\(id)/syscall", keepsOpen: keepsFilesOpen)
      statistics =
        readsStatistics ? File("/proc/self/task/\(id)/schedstat", keepsOpen: keepsFilesOpen) : nil
    }

    /// A number that grows whenever the thread runs, or nil once it has exited.
    ///
    /// The scheduler's statistics count each turn on a core. CPU time alone is the second choice,
    /// because the kernel takes off it whatever time a hypervisor has stolen.
    var progress: Int64? {
      // The kernel spells a thread's CPU clock from its ID, as `pthread_getcpuclockid` does.
      guard let statistics else { return nanoseconds(on: (~id << 3) | 6) }
      return statistics.withText { text in
        var (sum, number, index): (Int64, Int64, Int) = (0, 0, 0)
        while index < text.count {
          let digit = Int64(text[index]) - 48
          (sum, number) = digit < 0 ? (sum &+ number, 0) : (sum, number &* 10 &+ digit)
          index += 1
        }
        return sum
      }
    }

    /// Where the thread sleeps, or nil if it is awake. That holds only if `progress` stays as it is.
    func place(among places: IdlePlaces, progress: Int64) -> IdlePlaces.Place? {
      if lastSleep?.progress != progress {
        lastSleep = places.place(of: self).map { (progress, $0) }
      }
      // Reading a state is costly, so it is skipped where nothing can have woken the thread.
      let isAsleep =
        switch lastSleep?.place {
        case nil: false
        case .awaitingSignal: true
        case .awaitingWork(let word, let value) where statistics != nil && word.pointee == value:
          true
        default: isRunning == false
        }
      return isAsleep ? lastSleep?.place : nil
    }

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
