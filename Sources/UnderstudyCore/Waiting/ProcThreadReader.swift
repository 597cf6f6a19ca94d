#if os(Linux)
  import Foundation

  /// Reads thread states from `/proc`.
  ///
  /// The process is quiet if every thread is asleep between two equal readings of all their CPU
  /// clocks: then none ran, so none can have woken another.
  final class ProcThreadReader: ThreadReader {
    let roundsNeeded = 3

    private let directory: Int32
    private let ownID: Int32
    private let idlePlaces: IdlePlaces?
    private var threads: [ProcThread] = []
    private var lastRunning: ProcThread?

    /// Must be made on the thread that will use it.
    init?(readsSystemCalls: Bool) {
      let link = try? FileManager.default.destinationOfSymbolicLink(atPath: "/proc/thread-self")
      guard let id = link?.split(separator: "/").last.flatMap({ Int32($0) }),
        ProcThread(id, file: "stat", keepsOpen: false).withText({ !$0.isEmpty }) == true,
        ProcThread(id, file: "stat", keepsOpen: false).cpuTime != nil
      else { return nil }
      directory = open("/proc/self/task", O_RDONLY | O_CLOEXEC)
      ownID = id
      let canRead = ProcThread(id, file: "syscall", keepsOpen: false).withText { !$0.isEmpty }
      idlePlaces = readsSystemCalls && canRead == true ? IdlePlaces() : nil
      // The default slack of 50 µs would outlast the short pauses between readings.
      try? Data("1000".utf8).write(to: URL(fileURLWithPath: "/proc/\(id)/timerslack_ns"))
    }

    deinit { close(directory) }

    func read() -> ThreadReading {
      // While one thread works on, looking at it alone is enough.
      if let lastRunning, state(of: lastRunning) == .running { return .busy }
      lastRunning = nil
      if !isListCurrent { relist() }
      let before = threads.map(\.cpuTime)
      guard !before.contains(nil) else {
        relist()
        return .busy
      }

      var blocked: Set<SleepingThread> = []
      // Without system calls, a thread shows as asleep a moment before it is, so look twice.
      for _ in 0..<(idlePlaces == nil ? 2 : 1) {
        for (thread, cpuTime) in zip(threads, before) {
          switch state(of: thread) {
          case .running:
            lastRunning = thread
            return .busy
          case .blocked:
            blocked.insert(SleepingThread(id: UInt64(thread.id), cpuTime: UInt64(cpuTime ?? 0)))
          case .idle: break
          }
        }
      }
      guard zip(threads, before).allSatisfy({ $0.cpuTime == $1 }), isListCurrent else {
        return .busy
      }
      return .quiet(blocked: idlePlaces == nil ? nil : blocked)
    }

    private func state(of thread: ProcThread) -> ProcThread.State {
      let state = thread.withText { text -> ProcThread.State in
        if let idlePlaces { return idlePlaces.state(systemCall: text, threadID: thread.id) }
        return ProcThread.isRunning(stat: text) ? .running : .blocked
      }
      // A thread that cannot be read has exited; the list will show that.
      return state ?? (thread.cpuTime == nil ? .blocked : .running)
    }

    /// A directory has two links of its own, and here one for each thread, the reader included.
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
      threads = listedIDs.enumerated().map { index, id in
        known[id]
          ?? ProcThread(id, file: idlePlaces == nil ? "stat" : "syscall", keepsOpen: index < 64)
      }
    }
  }
#endif
