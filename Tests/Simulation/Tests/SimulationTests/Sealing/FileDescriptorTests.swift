// On Apple's systems calls on file descriptors are not replaced, so a wait for one is real.
#if REACHES_LIBRARIES
  import Foundation
  import TestSupport
  import Testing
  import UnderstudySimulation

  @Suite(.simulated) struct FileDescriptorTests {
    private let log = Log()
    private let pipe = Pipe()
    private var reading: Int32 { pipe.fileHandleForReading.fileDescriptor }
    private var writing: Int32 { pipe.fileHandleForWriting.fileDescriptor }
    private var elapsed: Duration { Simulation.timeline.elapsed }

    private func writeByte(after seconds: Double) {
      DispatchQueue.global().asyncAfter(deadline: .now() + seconds) {
        _ = write(writing, [1 as UInt8], 1)
      }
    }

    enum Wait: CaseIterable { case poll, select, epoll }

    /// How many descriptors are ready.
    private func wait(_ wait: Wait, seconds: Int32) throws -> Int32 {
      switch wait {
      case .poll:
        var file = pollfd(fd: reading, events: Int16(POLLIN), revents: 0)
        return poll(&file, 1, seconds * 1000)
      case .select:
        var (files, timeout) = (fd_set(), timeval(tv_sec: Int(seconds), tv_usec: 0))
        try #require(reading < FD_SETSIZE)
        withUnsafeMutableBytes(of: &files) { $0[Int(reading / 8)] = 1 << UInt8(reading % 8) }
        let start = elapsed
        defer { #expect(.seconds(timeout.tv_sec) == .seconds(seconds) - (elapsed - start)) }
        return select(reading + 1, &files, nil, nil, &timeout)
      case .epoll:
        var event = Linux.readEvent
        let file = Linux.makeEpoll(reading: [reading])
        defer { close(file) }
        return Linux.waitInEpoll(file, &event, 1, seconds * 1000)
      }
    }

    @Test(arguments: Wait.allCases) func aTimeoutIsVirtual(of kind: Wait) throws {
      writeByte(after: 100)
      #expect(try wait(kind, seconds: 60) == 0 && elapsed == .seconds(60))
      #expect(try wait(kind, seconds: 60) == 1 && elapsed == .seconds(100))
    }

    @Test func anIdleHandlerAndAQuietReaderLetTimePass() async throws {
      let other = Pipe()
      other.fileHandleForReading.readabilityHandler = {
        log.stamp("\($0.availableData.count) bytes")
      }
      Thread.detachNewThread {
        log.stamp("read \(pipe.fileHandleForReading.readData(ofLength: 1).count)")
      }
      writeByte(after: 7200)
      try await Task.sleep(for: .seconds(3600))
      try other.fileHandleForWriting.write(contentsOf: Data([1, 2]))
      try await Task.sleep(for: .seconds(7200))
      other.fileHandleForReading.readabilityHandler = nil
      #expect(log.lines == ["3600 s 2 bytes", "7200 s read 1"])
    }

    @Test func aSourceThatStaysReadyLetsTimePassAndEndsWhenCancelled() async throws {
      let (source, count) = (DispatchSource.makeReadSource(fileDescriptor: reading), Locked(0))
      source.setEventHandler { count.withLock { $0 += 1 } }
      source.setCancelHandler { log.stamp("cancelled") }
      source.resume()
      try pipe.fileHandleForWriting.close()
      try await Task.sleep(for: .seconds(60))
      source.cancel()
      let countAtEnd = count.value
      try await Task.sleep(for: .seconds(60))
      #expect(countAtEnd > 1 && count.value == countAtEnd && log.lines == ["60 s cancelled"])
    }

    @Test func aSourceThatMovesOneByteAtATimeIsNotTakenToSpin() async {
      let (source, count) = (DispatchSource.makeReadSource(fileDescriptor: reading), Locked(0))
      await withCheckedContinuation { (done: CheckedContinuation<Void, Never>) in
        source.setEventHandler {
          var byte: UInt8 = 0
          count.withLock { $0 += read(reading, &byte, 1) }
          if count.value < 2000 { write(writing, &byte, 1) } else { done.resume() }
        }
        source.resume()
        writeByte(after: 0)
      }
      source.cancel()
      #expect(count.value == 2000 && elapsed == .zero)
    }

    @Test func aFileLockIsWaitedForInVirtualTime() throws {
      let path = NSTemporaryDirectory() + "/\(UUID()).lock"
      let (first, second) = (open(path, O_CREAT | O_RDWR, 0o600), open(path, O_RDWR))
      defer { _ = (close(second), unlink(path)) }
      flock(first, LOCK_EX)
      DispatchQueue.global().asyncAfter(deadline: .now() + 60) { close(first) }
      #expect(flock(second, LOCK_EX) == 0 && elapsed == .seconds(60))
    }

    // MARK: Sockets

    private func makeSocket(_ type: __socket_type) -> Int32 {
      socket(AF_INET, Int32(type.rawValue), 0)
    }

    private func withLoopback<Result>(
      port: UInt16, _ body: (UnsafeMutablePointer<sockaddr>, inout socklen_t) -> Result
    ) -> Result {
      var address = sockaddr_in()
      (address.sin_family, address.sin_port) = (sa_family_t(AF_INET), port.bigEndian)
      address.sin_addr.s_addr = INADDR_LOOPBACK.bigEndian
      var length = socklen_t(MemoryLayout<sockaddr_in>.size)
      return withUnsafeMutablePointer(to: &address) {
        $0.withMemoryRebound(to: sockaddr.self, capacity: 1) { body($0, &length) }
      }
    }

    @Test func aServerThatIsStartedInsideAnswersInVirtualTime() throws {
      let server = try LoopbackServer { _ in [.pause(60), .raw("late")] }
      let port = try #require(server.host.split(separator: ":").last.flatMap { UInt16($0) })
      let client = FileHandle(fileDescriptor: makeSocket(SOCK_STREAM), closeOnDealloc: true)
      #expect(withLoopback(port: port) { connect(client.fileDescriptor, $0, $1) } == 0)
      for line in ["GET / HTTP/1.1\r\n", "Host: a\r\n", "\r\n"] {
        try client.write(contentsOf: Data(line.utf8))
      }
      #expect(try client.readToEnd() == Data("late".utf8) && elapsed == .seconds(60))
      #expect(server.requests.count == 1)
    }

    @Test func datagramsGoBothWaysBetweenItsOwnSockets() {
      let (server, client) = (makeSocket(SOCK_DGRAM), makeSocket(SOCK_DGRAM))
      defer { _ = (close(server), close(client)) }
      let port = withLoopback(port: 0) { address, length in
        _ = (bind(server, address, length), getsockname(server, address, &length))
        return address.withMemoryRebound(to: sockaddr_in.self, capacity: 1) {
          $0.pointee.sin_port.bigEndian
        }
      }
      Thread.detachNewThread {
        withLoopback(port: 0) { sender, length in
          var byte: UInt8 = 0
          _ = (recvfrom(server, &byte, 1, 0, sender, &length), sleep(5))
          _ = sendto(server, [byte + 1], 1, 0, sender, length)
        }
      }
      var answer: UInt8 = 0
      #expect(withLoopback(port: port) { sendto(client, [7 as UInt8], 1, 0, $0, $1) } == 1)
      #expect(recv(client, &answer, 1, 0) == 1 && answer == 8 && elapsed == .seconds(5))
    }

    @Test func aBlockingMessageIsSentWhole() {
      var pair: [Int32] = [0, 0]
      socketpair(AF_UNIX, Int32(SOCK_STREAM.rawValue), 0, &pair)
      let receiver = FileHandle(fileDescriptor: pair[0], closeOnDealloc: true)
      let bytes = (0..<1_000_000).map { UInt8(truncatingIfNeeded: $0 % 251) }
      DispatchQueue.global().async { [sender = pair[1]] in
        #expect(sendto(sender, bytes, bytes.count, 0, nil, 0) == bytes.count)
        close(sender)
      }
      sleep(60)
      #expect(receiver.readDataToEndOfFile() == Data(bytes))
    }

    @Test(.notSimulated, arguments: [false, true])
    func aConnectionFromBeforeNeedsItsHostNamed(isNamed: Bool) async throws {
      let server = try LoopbackServer { _ in [.raw("real")] }
      let port = try #require(server.host.split(separator: ":").last.flatMap { UInt16($0) })
      let client = FileHandle(fileDescriptor: makeSocket(SOCK_STREAM), closeOnDealloc: true)
      try #require(withLoopback(port: port) { connect(client.fileDescriptor, $0, $1) } == 0)
      let found = try await failuresOfSimulation { _ in
        MockNetwork().passThrough(hosts: [isNamed ? server.host : "example.com"])
        try? client.write(contentsOf: Data("GET / HTTP/1.1\r\nHost: a\r\n\r\n".utf8))
        if isNamed { #expect(client.readDataToEndOfFile() == Data("real".utf8)) }
      }
      let refusal =
        "A socket's connection to \(server.host) was stopped, since a simulation reaches no host."
      #expect(found.headlines == (isNamed ? [] : [refusal]))
      #expect(server.requests.count == (isNamed ? 1 : 0))
    }

    // MARK: Processes and signals

    enum Reaping: CaseIterable { case waitpid, waitid, never }

    @Test(arguments: Reaping.allCases) func aChildHoldsTimeOnlyUntilItEnds(reaping: Reaping) throws
    {
      var child = pid_t()
      let arguments = [strdup("sleep"), strdup("0.02"), nil]
      defer { for argument in arguments { free(argument) } }
      try #require(posix_spawnp(&child, "sleep", nil, nil, arguments, environ) == 0)
      DispatchQueue.global().asyncAfter(deadline: .now() + 1) { log.add("timed out") }
      var details = siginfo_t()
      if reaping == .waitpid { #expect(waitpid(child, nil, 0) == child) }
      if reaping == .waitid { #expect(waitid(P_PID, id_t(child), &details, WEXITED) == 0) }
      #expect(log.lines.isEmpty)
      sleep(60)
      if reaping == .never { #expect(waitpid(child, nil, WNOHANG) == child) }
      #expect(elapsed == .seconds(60))
    }

    @Test func aSignalSourceIsInstalledWhenItSaysSoAndNeverLate() {
      let source = DispatchSource.makeSignalSource(signal: SIGWINCH)
      let (registered, received) = (DispatchSemaphore(value: 0), DispatchSemaphore(value: 0))
      source.setEventHandler { received.signal() }
      source.setRegistrationHandler { registered.signal() }
      source.resume()
      defer { source.cancel() }
      registered.wait()
      var action = sigaction()
      sigaction(SIGWINCH, nil, &action)
      #expect(action.__sigaction_handler.sa_handler != nil)
      for _ in 1...20 {
        kill(getpid(), SIGWINCH)
        #expect(received.wait(timeout: .now() + 5) == .success)
      }
      #expect(elapsed == .zero)
    }
  }
#endif
