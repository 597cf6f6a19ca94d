#if os(Linux)
  import Foundation

  /// One thread of this process, as `/proc` shows it.
  final class ProcThread {
    /// A file in `/proc` that is read repeatedly.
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

      /// Calls `body` with the first bytes of the file, which hold all that is needed. Returns nil
      /// if they cannot be read.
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
    /// How the thread was asleep at a given `progress`. That cannot change until the thread runs
    /// again.
    private var lastSleep: (progress: Int64, kind: SleepClassifier.Sleep)?

    init(_ id: Int32, keepsFilesOpen: Bool, readsStatistics: Bool) {
      self.id = id
      status = File("/proc/self/task/\(id)/stat", keepsOpen: keepsFilesOpen)
      systemCall = File("/proc/self/task/\(id)/syscall", keepsOpen: keepsFilesOpen)
      statistics =
        readsStatistics ? File("/proc/self/task/\(id)/schedstat", keepsOpen: keepsFilesOpen) : nil
    }

    /// A number that grows whenever the thread runs, or nil once it has exited.
    ///
    /// The scheduler's statistics count every time that the thread gets a core. CPU time is only
    /// the fallback, because the kernel subtracts time that a hypervisor has stolen, so it may not
    /// grow.
    var progress: Int64? {
      // Linux encodes the ID of a thread's CPU clock in this way. `pthread_getcpuclockid` needs a
      // `pthread_t`, which is not known for other threads.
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

    /// How the thread is asleep, or nil if it is awake. The caller must check afterwards that
    /// `progress` has not changed.
    func sleep(by classifier: SleepClassifier, progress: Int64) -> SleepClassifier.Sleep? {
      if lastSleep?.progress != progress {
        lastSleep = classifier.sleep(of: self).map { (progress, $0) }
      }
      // Reading a state is costly, so it is skipped where nothing can have woken the thread.
      let isAsleep =
        switch lastSleep?.kind {
        case nil: false
        case .awaitingSignal: true
        case .awaitingWork(let word, let value) where statistics != nil && word.pointee == value:
          true
        default: isRunning == false
        }
      return isAsleep ? lastSleep?.kind : nil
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
