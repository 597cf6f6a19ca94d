#if os(Linux)
  import Foundation

  /// Swift's module for the C library leaves these out.
  enum Linux {
    typealias Pointer = UnsafeMutableRawPointer
    static let makeEpoll: @convention(c) (Int32) -> Int32 = find("epoll_create1")
    static let waitInEpoll: @convention(c) (Int32, Pointer, Int32, Int32) -> Int32 = find(
      "epoll_wait")
    static let makeEvent: @convention(c) (UInt32, Int32) -> Int32 = find("eventfd")
    static let signalEvent: @convention(c) (Int32, UInt64) -> Int32 = find("eventfd_write")
    static let makeTimer: @convention(c) (Int32, Int32) -> Int32 = find("timerfd_create")
    static let setTimer: @convention(c) (Int32, Int32, Pointer, Pointer?) -> Int32 = find(
      "timerfd_settime")
    static let getTimer: @convention(c) (Int32, Pointer) -> Int32 = find("timerfd_gettime")
    private static let controlEpoll: @convention(c) (Int32, Int32, Int32, Pointer) -> Int32 = find(
      "epoll_ctl")

    /// An event of `epoll` begins with its flags, and is at most this long.
    static var readEvent: [UInt32] { [UInt32(POLLIN), 0, 0, 0] }

    static func makeEpoll(reading files: [Int32]) -> Int32 {
      var event = readEvent
      let (epoll, add) = (makeEpoll(0), Int32(1))
      for file in files { _ = controlEpoll(epoll, add, file, &event) }
      return epoll
    }

    /// The count of an event or of a timer. It is zero if the read fails.
    static func readCount(from file: Int32) -> UInt64 {
      var count: UInt64 = 0
      _ = read(file, &count, 8)
      return count
    }

    private static func find<Function>(_ name: String) -> Function {
      unsafeBitCast(dlsym(dlopen(nil, RTLD_NOW), name), to: Function.self)
    }
  }
#endif
