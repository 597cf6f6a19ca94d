#if os(Linux)
  import Foundation

  /// Tells from the system call in which a thread sleeps whether it is waiting for work.
  ///
  /// Whatever is not recognised counts as blocked, which costs a round of fences and is never wrong.
  struct IdlePlaces {
    #if arch(x86_64)
      private let calls = (futex: 202, suspend: 130, epoll: [232, 281], poll: 271)
    #elseif arch(arm64)
      private let calls = (futex: 98, suspend: 133, epoll: [22], poll: 73)
    #else
      private let calls = (futex: -2, suspend: -2, epoll: [Int](), poll: -2)
    #endif

    private let mainThreadID = getpid()
    /// Idle Dispatch workers wait on semaphores in the library's own static data.
    private let dispatchData = Self.findDispatchData()

    /// `text` is "running", or the call's number followed by its arguments in hexadecimal.
    func state(systemCall text: UnsafeBufferPointer<UInt8>, threadID: Int32) -> ProcThread.State {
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
      guard let first = text.first, first >= 48, first <= 57 else { return .running }
      let call = Int(truncatingIfNeeded: number(radix: 10))
      if call == calls.futex { return dispatchData.contains(number(radix: 16)) ? .idle : .blocked }
      if call == calls.suspend || calls.epoll.contains(call) { return .idle }
      if call == calls.poll { return threadID == mainThreadID ? .idle : .blocked }
      return isWaitingForDisk(threadID) ? .running : .blocked
    }

    private func isWaitingForDisk(_ id: Int32) -> Bool {
      ProcThread(id, file: "stat", keepsOpen: false).withText(ProcThread.isRunning) ?? false
    }

    /// Where the writable part of libdispatch is mapped. Empty if it is linked statically.
    private static func findDispatchData() -> Range<UInt> {
      let data = try? FileHandle(forReadingAtPath: "/proc/self/maps")?.readToEnd()
      let bounds = String(decoding: data ?? Data(), as: UTF8.self).split(separator: "\n")
        .filter { $0.hasSuffix("/libdispatch.so") && $0.contains(" rw") }
        .flatMap { $0.prefix { $0 != " " }.split(separator: "-") }
        .compactMap { UInt($0, radix: 16) }
      return (bounds.min() ?? 0)..<(bounds.max() ?? 0)
    }
  }
#endif
