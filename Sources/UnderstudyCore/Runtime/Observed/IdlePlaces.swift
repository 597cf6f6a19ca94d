#if os(Linux)
  import Foundation

  /// Tells from the system call in which a thread sleeps whether it is waiting for work.
  ///
  /// Whatever is not recognised counts as blocked, which costs a round of fences and is never wrong.
  struct IdlePlaces {
    enum Place {
      case idle, mainRunLoop, blocked
      /// The same, in a wait with no timeout.
      case blockedUntilWoken
      /// A worker on Dispatch's semaphore. Whoever has work for it first changes `word`.
      case awaitingWork(word: UnsafePointer<UInt32>, value: UInt32)
      /// Only a signal wakes it, as with the first thread once Dispatch serves the main queue.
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
    func place(of thread: ProcThread) -> Place? {
      let answer = thread.systemCall.withText { place(systemCall: $0, threadID: thread.id) }
      guard let answer else { return .blocked }
      return answer
    }

    /// `text` is "running", or the call's number followed by its arguments in hexadecimal.
    private func place(systemCall text: UnsafeBufferPointer<UInt8>, threadID: Int32) -> Place? {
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
      // "-1" is a thread that waits outside any call, for a page of memory.
      guard let first = text.first, first >= 48, first <= 57 else { return nil }
      let call = Int(truncatingIfNeeded: number(radix: 10))
      func blocked(argumentsBeforeTimeout count: Int, never: UInt32 = 0) -> Place {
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

    /// Where libdispatch is loaded, with its zero-filled data, which the list of maps leaves unnamed.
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
