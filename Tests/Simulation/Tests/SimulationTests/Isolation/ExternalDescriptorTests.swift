// On Apple's systems threads stay real, and calls on file descriptors are not replaced.
#if REACHES_LIBRARIES
  import Foundation
  import TestSupport
  import UnderstudySimulation
  import XCTest

  /// Descriptors that threads and processes outside a simulation use. XCTests, because they run alone.
  final class ExternalDescriptorTests: XCTestCase {
    private let log = Log()

    private func makePair() -> [Int32] {
      var pair: [Int32] = [0, 0]
      socketpair(AF_UNIX, Int32(SOCK_STREAM.rawValue), 0, &pair)
      return pair
    }

    func testAReadKeepsItsFileWhenTheDescriptorIsReused() async {
      let (first, second, log) = (makePair(), makePair(), log)
      Thread.detachNewThread { log.add("read \(Linux.readCount(from: first[0]))") }
      await Timeline().settle()
      dup2(second[0], first[0])
      _ = (Linux.signalEvent(second[1], 2), Linux.signalEvent(first[1], 1))
      await Timeline().settle()
      XCTAssertEqual(log.lines, ["read 1"])
      for file in first + second { close(file) }
    }

    func testACallThatCannotWaitFailsAtOnce() async {
      let (pair, pipe, log) = (makePair(), Pipe(), log)
      await onAQueue {
        var byte: UInt8 = 0
        let (reading, writing) = (pipe.fileHandleForReading, pipe.fileHandleForWriting)
        let results = [
          read(writing.fileDescriptor, &byte, 1), recv(reading.fileDescriptor, &byte, 1, 0),
          recv(pair[0], &byte, 1, Int32(MSG_OOB)), Int(accept(pair[0], nil, nil)),
          Int(Linux.waitInEpoll(-1, &byte, 1, -1)),
        ]
        log.add("\(results)")
      }
      XCTAssertEqual(log.lines, ["[-1, -1, -1, -1, -1]"])
      for file in pair { close(file) }
    }

    func testAReaderJoinsTheSimulationThatTakesItsInputBackOrClosesItsPipe() async throws {
      let (pipe, log) = (Pipe(), log)
      Thread.detachNewThread {
        let data = pipe.fileHandleForReading.readDataToEndOfFile()
        log.add("\(data.count) bytes, inside: \(Timeline.simulated != nil)")
      }
      await Timeline().settle()
      try await Simulation.run { _ in
        _ = Linux.signalEvent(pipe.fileHandleForWriting.fileDescriptor, 7)
        XCTAssertEqual(Linux.readCount(from: pipe.fileHandleForReading.fileDescriptor), 7)
      }
      try await Simulation.run { _ in try pipe.fileHandleForWriting.close() }
      XCTAssertEqual(log.lines, ["0 bytes, inside: true"])
    }

    func testALocalSocketToAnotherProcessHoldsTime() throws {
      try XCTSkipUnless(access("/usr/bin/python3", X_OK) == 0)
      let (server, output, name) = (Process(), Pipe(), "Understudy-\(UUID())")
      (server.executableURL, server.standardOutput) = (
        URL(fileURLWithPath: "/usr/bin/python3"), output
      )
      server.arguments = [
        "-c",
        """
        import socket, time
        s = socket.socket(socket.AF_UNIX); s.settimeout(60); s.bind("\\0\(name)"); s.listen()
        print(flush=True); c = s.accept()[0]; time.sleep(0.05); c.send(b"a")
        """,
      ]
      try server.run()
      defer { server.waitUntilExit() }
      _ = output.fileHandleForReading.availableData
      try Simulation.run { timeline in
        let client = socket(AF_UNIX, Int32(SOCK_STREAM.rawValue), 0)
        defer { close(client) }
        let address = withUnsafeBytes(of: sa_family_t(AF_UNIX), Array.init) + [0] + name.utf8
        address.withUnsafeBytes {
          let start = $0.assumingMemoryBound(to: sockaddr.self).baseAddress
          XCTAssertEqual(connect(client, start, socklen_t($0.count)), 0)
        }
        var file = pollfd(fd: client, events: Int16(POLLIN), revents: 0)
        XCTAssertEqual(poll(&file, 1, 60_000), 1)
        XCTAssertEqual(timeline.elapsed, .zero)
      }
    }

    func testAChildThatAnotherTestIsStartingDoesNotPutOffTheEndOfAPipe() async throws {
      let (pipe, gate) = (Pipe(), NSTemporaryDirectory() + "/\(UUID())")
      mkfifo(gate, 0o600)
      defer { _ = (close(open(gate, O_RDWR)), unlink(gate)) }
      Thread.detachNewThread { [writing = pipe.fileHandleForWriting.fileDescriptor] in
        // The child keeps its copy of the pipe until the gate is opened.
        var (actions, child) = (posix_spawn_file_actions_t(), pid_t())
        posix_spawn_file_actions_init(&actions)
        posix_spawn_file_actions_addopen(&actions, 0, gate, O_RDONLY, 0)
        posix_spawn_file_actions_addclose(&actions, writing)
        posix_spawnp(&child, "true", &actions, nil, [strdup("true"), nil], environ)
        waitpid(child, nil, 0)
      }
      try await Task.sleep(for: .milliseconds(100))
      DispatchQueue.global().asyncAfter(deadline: .now() + 0.2) { close(open(gate, O_WRONLY)) }
      try await Simulation.run { _ in
        try pipe.fileHandleForWriting.close()
        var file = pollfd(
          fd: pipe.fileHandleForReading.fileDescriptor, events: Int16(POLLIN), revents: 0)
        XCTAssertEqual(poll(&file, 1, 60_000), 1)
      }
    }

    func testASignalInterruptsAReadOnlyIfItsHandlerSaysSo() async {
      defer { signal(SIGUSR2, SIG_DFL) }
      for flags in [SA_RESTART, 0] {
        var action = sigaction()
        (action.__sigaction_handler.sa_handler, action.sa_flags) = ({ _ in }, flags)
        sigaction(SIGUSR2, &action, nil)
        let (pair, thread, log) = (makePair(), Locked(pthread_t()), log)
        Thread.detachNewThread {
          // It has inherited the blocked signals of Dispatch's threads.
          var none = sigset_t()
          pthread_sigmask(SIG_SETMASK, &none, nil)
          thread.replace(with: pthread_self())
          log.add(Linux.readCount(from: pair[0]) == 1 ? "read" : "interrupted: \(errno == EINTR)")
        }
        await Timeline().settle()
        pthread_kill(thread.value, SIGUSR2)
        await Timeline().settle()
        _ = Linux.signalEvent(pair[1], 1)
        await Timeline().settle()
        for file in pair { close(file) }
      }
      XCTAssertEqual(log.lines, ["read", "interrupted: true"])
    }

    func testAThreadWhoseDescriptorWasClosedIsNotTakenForTheNextOwnerOfItsNumber() async throws {
      let (old, log) = (makePair(), log)
      Thread.detachNewThread {
        var file = pollfd(fd: old[0], events: Int16(POLLIN), revents: 0)
        poll(&file, 1, -1)
        log.add("real: \(Timeline.simulated == nil)")
      }
      await Timeline().settle()
      let new = makePair()
      close(old[0])
      dup2(new[0], old[0])
      try await Simulation.run { _ in _ = Linux.signalEvent(new[1], 1) }
      close(old[1])
      await Timeline().settle()
      XCTAssertEqual(log.lines, ["real: true"])
      for file in new + [old[0]] { close(file) }
    }
  }
#endif
