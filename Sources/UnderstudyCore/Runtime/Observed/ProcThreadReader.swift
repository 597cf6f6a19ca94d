#if os(Linux)
  import Foundation

  /// Reads thread states from `/proc`.
  ///
  /// The process is quiet if every thread is seen asleep between two equal readings of all threads'
  /// progress. Then none of them ran in between, so none can have woken another.
  final class ProcThreadReader: ThreadReader {
    let roundsNeeded = 3

    private let directory: Int32
    private let ownID: Int32
    private let readsStatistics: Bool
    private let classifier: SleepClassifier?
    private var threads: [ProcThread] = []
    private var lastRunning: ProcThread?
    private var keepsFilesOpen = true

    /// Must be made on the thread that will use it.
    init?(readsDetails: Bool) {
      let link = try? FileManager.default.destinationOfSymbolicLink(atPath: "/proc/thread-self")
      guard let id = link?.split(separator: "/").last.flatMap({ Int32($0) }) else { return nil }
      let own = ProcThread(id, keepsFilesOpen: false, readsStatistics: false)
      guard own.isRunning == true, own.progress != nil else { return nil }
      directory = open("/proc/self/task", O_RDONLY | O_CLOEXEC)
      ownID = id
      classifier = readsDetails && own.systemCall.withText { _ in } != nil ? SleepClassifier() : nil
      // The statistics are not updated while a thread stays on a core. They can be used only if its
      // system call shows that it is asleep.
      let counted = ProcThread(id, keepsFilesOpen: false, readsStatistics: true).progress
      readsStatistics = classifier != nil && counted ?? 0 > 0
      // The default slack of 50 µs would outlast the short pauses between readings.
      try? Data("1000".utf8).write(to: URL(fileURLWithPath: "/proc/\(id)/timerslack_ns"))
    }

    deinit { close(directory) }

    func read() -> ThreadReading {
      // As long as the thread that was last seen running still runs, the others need not be read.
      if lastRunning?.isRunning == true { return .busy }
      lastRunning = nil
      if !isListCurrent { relist() }
      let before = threads.compactMap { $0.progress }
      if before.count == threads.count, let reading = classify(progress: before),
        zip(threads, before).allSatisfy({ $0.progress == $1 }), isListCurrent
      {
        return reading
      }
      if lastRunning?.isRunning == true { return .busy }
      if ProcThread.File.isOutOfFiles { (threads, lastRunning, keepsFilesOpen) = ([], nil, false) }
      if before.count != threads.count { relist() }
      return threads.isEmpty && ProcThread.File.isOutOfFiles ? .outOfFiles : .busy
    }

    /// Nil if a thread is awake.
    private func classify(progress: [Int64]) -> ThreadReading? {
      guard let classifier else {
        // Each thread is read twice, because it shows as asleep a moment before it really is.
        lastRunning = (threads + threads).first { $0.isRunning != false }
        return lastRunning == nil ? .quiet(blocked: nil) : nil
      }
      var blocked: Set<SleepingThread> = []
      for (thread, progress) in zip(threads, progress) {
        let sleep = thread.sleep(by: classifier, progress: progress)
        switch sleep {
        case nil:
          lastRunning = thread
          return nil
        case .mainRunLoop: blocked.insert(.mainRunLoop)
        case .blocked, .blockedUntilWoken:
          var sleeper = SleepingThread(id: UInt64(thread.id), progress: UInt64(clamping: progress))
          if case .blockedUntilWoken = sleep { sleeper.mayWakeByItself = false }
          blocked.insert(sleeper)
        case .idle, .awaitingWork, .awaitingSignal: break
        }
      }
      return .quiet(blocked: blocked)
    }

    /// Whether no thread has been added or removed. The directory's link count is two, plus one for
    /// each thread, including this one.
    private var isListCurrent: Bool {
      var status = stat()
      guard fstat(directory, &status) == 0, status.st_nlink > 2 else {
        return Set(listedIDs) == Set(threads.map(\.id))
      }
      return Int(status.st_nlink) == threads.count + 3
    }

    private var listedIDs: [Int32] {
      let names = (try? FileManager.default.contentsOfDirectory(atPath: "/proc/self/task")) ?? []
      return names.compactMap { Int32($0) }.filter { $0 != ownID }
    }

    private func relist() {
      let known = Dictionary(threads.map { ($0.id, $0) }) { first, _ in first }
      // Keeping files open is faster, but must not use up the process's descriptors.
      let kept = keepsFilesOpen ? min(40, sysconf(Int32(_SC_OPEN_MAX)) / 24) : 0
      threads = listedIDs.enumerated().map { index, id in
        known[id] ?? ProcThread(id, keepsFilesOpen: index < kept, readsStatistics: readsStatistics)
      }
    }
  }
#endif
