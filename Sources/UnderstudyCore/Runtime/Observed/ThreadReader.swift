import Foundation

/// A sleeping thread, and a number that would be greater if it had run since.
struct SleepingThread: Hashable {
  /// The main thread in a run loop: idle, unless a job on the main queue is what runs that loop.
  static let mainRunLoop = SleepingThread(id: 0, progress: 0, mayWakeByItself: false)

  let id: UInt64
  let progress: UInt64
  var mayWakeByItself = true
}

/// The result of reading the states of the process's other threads once.
enum ThreadReading: Equatable {
  /// Some thread ran, or was ready to.
  case busy
  /// No file could be opened to read a state from.
  case outOfFiles
  /// All were asleep. `blocked` lists those that may be asleep in the middle of a job, and is nil
  /// if the platform cannot tell them from idle ones.
  case quiet(blocked: Set<SleepingThread>?)
}

/// Asks the system what the threads of this process, other than the caller, are doing.
protocol ThreadReader {
  mutating func read() -> ThreadReading

  /// How many consecutive rounds of fences must run to show that the process is idle, where blocked
  /// threads cannot be told from idle ones.
  var roundsNeeded: Int { get }
}

/// The most exact reader that works here. `UNDERSTUDY_THREAD_STATES` can force a lesser one.
func makeThreadReader(whileOutOfFiles: () -> Void) -> any ThreadReader {
  let setting = ProcessInfo.processInfo.environment["UNDERSTUDY_THREAD_STATES"]
  guard setting != "off" else { return CPUTimeReader() }
  #if os(Linux)
    // A lack of files must not decide the method for the rest of the process's life.
    while ProcThread.File.isOutOfFiles { whileOutOfFiles() }
    if let reader = ProcThreadReader(readsDetails: setting != "basic") { return reader }
  #elseif canImport(Darwin)
    if MachThreads.list() != nil { return TwoPassReader(list: MachThreads.list) }
  #endif
  return CPUTimeReader()
}

/// A reader for a system that can list each thread's state, but not what it sleeps on.
struct TwoPassReader: ThreadReader {
  struct Sample: Equatable {
    let thread: SleepingThread
    let isRunning: Bool
  }

  let list: () -> [Sample]?
  let roundsNeeded = 3

  // In one pass, a thread could wake one that was already read and then go to sleep. The second
  // pass detects that.
  func read() -> ThreadReading {
    guard let first = list(), !first.contains(where: \.isRunning), list() == first else {
      return .busy
    }
    return .quiet(blocked: nil)
  }
}

/// The fallback where thread states cannot be read: the process is quiet if its other threads use
/// next to no CPU time for half a millisecond.
///
/// A thread that is ready but gets no core looks idle, so this relies on more rounds of fences.
struct CPUTimeReader: ThreadReader {
  let roundsNeeded = 6

  func read() -> ThreadReading {
    let before = othersCPUTime
    usleep(500)
    return othersCPUTime - before < 5_000 ? .quiet(blocked: nil) : .busy
  }

  private var othersCPUTime: Int64 {
    (nanoseconds(on: CLOCK_PROCESS_CPUTIME_ID) ?? 0)
      - (nanoseconds(on: CLOCK_THREAD_CPUTIME_ID) ?? 0)
  }
}

func nanoseconds(on clock: clockid_t) -> Int64? { Duration.reading(clock)?.nanoseconds }
