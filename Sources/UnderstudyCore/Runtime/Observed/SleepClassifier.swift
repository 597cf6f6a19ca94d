#if os(Linux)
  import Foundation

  /// Tells from the system call in which a thread sleeps whether it is waiting for work.
  ///
  /// A call that is not recognized counts as blocked. That costs a round of fences, but never makes
  /// a busy process look idle.
  struct SleepClassifier {
    enum Sleep {
      case idle, mainRunLoop, blocked
      /// Blocked in a call that has no timeout.
      case blockedUntilWoken
      /// An idle Dispatch worker, asleep on its pool's semaphore. A thread that has work for it
      /// changes `word` before waking it.
      case awaitingWork(word: UnsafePointer<UInt32>, value: UInt32)
      /// Only a signal can wake it. The first thread sleeps like this after `dispatchMain()`.
      case awaitingSignal
    }

    private typealias Calls = (futex: Int, suspend: Int, epoll: [Int], poll: Int, select: Int)

    #if arch(x86_64)
      private static let knownCalls: Calls? = (202, 130, [232, 281], 271, 270)
    #elseif arch(arm64)
      private static let knownCalls: Calls? = (98, 133, [22], 73, 72)
    #else
      private static let knownCalls: Calls? = nil
    #endif

    /// `read`, `accept`, `accept4` and `recvfrom`, and where there is one, the older `poll`.
    #if arch(x86_64)
      private static let (untimedCalls, oldPoll) = ([0, 43, 288, 45], 7)
    #else
      private static let (untimedCalls, oldPoll) = ([63, 202, 242, 207], -1)
    #endif

    private let calls: Calls
    private let mainThreadID = getpid()
    /// Idle Dispatch workers wait on semaphores in the library's own static data.
    private let dispatchData: Range<UInt>

    /// Nil on an unknown processor, and when Dispatch is linked statically.
    init?() {
      guard let calls = Self.knownCalls, let image = Self.findDispatchImage() else { return nil }
      self.calls = calls
      dispatchData = image
    }

    /// Nil if the thread is not asleep.
    func sleep(of thread: ProcThread) -> Sleep? {
      let answer = thread.systemCall.withText { sleep(systemCall: $0, threadID: thread.id) }
      guard let answer else { return .blocked }
      return answer
    }

    /// `text` is "running", or the call's number followed by its arguments in hexadecimal.
    private func sleep(systemCall text: UnsafeBufferPointer<UInt8>, threadID: Int32) -> Sleep? {
      // Strings and generic parsers would be most of a step's cost in a debug build.
      var index = 0
      func number(radix: UInt) -> UInt {
        var value: UInt = 0
        while index < text.count, text[index] >= 48 {
          let digit = text[index] >= 97 ? text[index] &- 87 : text[index] &- 48
          value = value &* radix &+ UInt(digit)
          index += 1
        }
        index += " 0x".utf8.count
        return value
      }
      // "-1" means that the thread is not in a system call, but is waiting for a page of memory.
      guard let first = text.first, first >= 48, first <= 57 else { return nil }
      let call = Int(truncatingIfNeeded: number(radix: 10))
      func blocked(argumentsBeforeTimeout count: Int, never: UInt32 = 0) -> Sleep {
        for _ in 0..<count { _ = number(radix: 16) }
        return index < text.count && UInt32(truncatingIfNeeded: number(radix: 16)) == never
          ? .blockedUntilWoken : .blocked
      }
      if call == calls.futex {
        let (address, _, value) = (number(radix: 16), number(radix: 16), number(radix: 16))
        guard dispatchData.contains(address), let word = UnsafePointer<UInt32>(bitPattern: address)
        else { return blocked(argumentsBeforeTimeout: 0) }
        return .awaitingWork(word: word, value: UInt32(truncatingIfNeeded: value))
      }
      if call == calls.poll {
        return threadID == mainThreadID ? .mainRunLoop : blocked(argumentsBeforeTimeout: 2)
      }
      if call == calls.select { return blocked(argumentsBeforeTimeout: 4) }
      if call == Self.oldPoll { return blocked(argumentsBeforeTimeout: 2, never: .max) }
      if Self.untimedCalls.contains(call) { return .blockedUntilWoken }
      if call == calls.suspend { return .awaitingSignal }
      return calls.epoll.contains(call) ? .idle : .blocked
    }

    /// The addresses at which libdispatch is loaded. They come from its ELF header, because
    /// `/proc/self/maps` does not name its zero-filled data.
    private static func findDispatchImage() -> Range<UInt>? {
      let data = try? FileHandle(forReadingAtPath: "/proc/self/maps")?.readToEnd()
      let firstMap = String(decoding: data ?? Data(), as: UTF8.self).split(separator: "\n")
        .first { $0.hasSuffix("/libdispatch.so") && $0.contains(" 00000000 ") }
      guard let start = firstMap.flatMap({ UInt($0.prefix { $0 != "-" }, radix: 16) }),
        let header = UnsafeRawPointer(bitPattern: start)
      else { return nil }
      // A 64-bit ELF header gives the offset, size and count of the segment table at 32, 54 and 56.
      // A segment has its address at 16 and its size in memory at 40.
      let table = header + header.load(fromByteOffset: 32, as: Int.self)
      let stride = Int(header.load(fromByteOffset: 54, as: UInt16.self))
      let ends = (0..<Int(header.load(fromByteOffset: 56, as: UInt16.self))).map { index in
        let segment = table + index * stride
        return segment.load(fromByteOffset: 16, as: UInt.self)
          + segment.load(fromByteOffset: 40, as: UInt.self)
      }
      return start..<start + (ends.max() ?? 0)
    }
  }
#endif
