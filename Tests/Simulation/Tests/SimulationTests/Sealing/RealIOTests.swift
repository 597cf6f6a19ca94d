// On Apple's systems Foundation and Dispatch do their I/O out of reach. A child process and a source fail
// by name there, and AppleWaysTests checks what becomes of the app's own look-up.
#if REACHES_LIBRARIES
  import Foundation
  import TestSupport
  import Testing
  import UnderstudySimulation

  @Suite struct RealIOTests {
    private let log = Log()

    private func startTimeout() {
      DispatchQueue.global().asyncAfter(deadline: .now() + 30) { [log] in log.add("timed out") }
    }

    @Test(.simulated, arguments: [false, true]) func aChildProcessHoldsTime(usesHandler: Bool)
      async throws
    {
      startTimeout()
      let (process, pipe) = (Process(), Pipe())
      process.executableURL = URL(fileURLWithPath: "/bin/sh")
      (process.arguments, process.standardOutput) = (["-c", "sleep 0.02; echo done"], pipe)
      if usesHandler {
        try await withCheckedThrowingContinuation { (done: CheckedContinuation<Void, any Error>) in
          process.terminationHandler = { [log] _ in
            log.stamp("ended")
            done.resume()
          }
          do { try process.run() } catch { done.resume(throwing: error) }
        }
      } else {
        try process.run()
        process.waitUntilExit()
        log.stamp("ended")
      }
      #expect(try pipe.fileHandleForReading.readToEnd() == Data("done\n".utf8))
      #expect(log.lines == ["0 s ended"])
    }

    @Test(.simulated) func jobsTalkThroughAPipe() async throws {
      startTimeout()
      let (pipe, data) = (Pipe(), Data(repeating: 7, count: 300_000))
      DispatchQueue.global().async {
        try? pipe.fileHandleForWriting.write(contentsOf: data)
        try? pipe.fileHandleForWriting.close()
      }
      #expect(try pipe.fileHandleForReading.readToEnd() == data && log.lines.isEmpty)
    }

    @Test(.simulated, arguments: [false, true]) func asynchronousReadingLetsTimePass(
      usesSource: Bool
    )
      async
    {
      startTimeout()
      let (pipe, queue) = (Pipe(), DispatchQueue(label: "reader"))
      let (reading, writing) = (pipe.fileHandleForReading.fileDescriptor, pipe.fileHandleForWriting)
      DispatchQueue.global().asyncAfter(deadline: .now() + 20) {
        try? writing.write(contentsOf: Data([1, 2]))
      }
      await withCheckedContinuation { (done: CheckedContinuation<Void, Never>) in
        guard usesSource else {
          return DispatchIO.read(fromFileDescriptor: reading, maxLength: 2, runningHandlerOn: queue)
          { [log] data, _ in
            log.stamp("\(data.count)")
            done.resume()
          }
        }
        let source = DispatchSource.makeReadSource(fileDescriptor: reading, queue: queue)
        source.setEventHandler { [log] in
          log.stamp("\(source.data)")
          source.cancel()
        }
        source.setCancelHandler { done.resume() }
        source.resume()
      }
      withExtendedLifetime(pipe) { #expect(log.lines == ["20 s 2"]) }
    }

    @MainActor @Test func readingThatNeverEndsIsADeadlock() async throws {
      let pipe = Pipe()
      let found = try await failuresOfSimulation(limits: .init(stuck: .milliseconds(20))) { _ in
        _ = try pipe.fileHandleForReading.readToEnd()
        Issue.record("It went on.")
      }
      #expect(
        found.headlines == [
          "The simulation is deadlocked at 0 s: every task waits, and nothing is scheduled."
        ])
      #expect(found.first?.message.contains("waits for read()") == true)
    }

    private func connects(to server: LoopbackServer) -> Bool {
      var address = sockaddr_in()
      address.sin_family = sa_family_t(AF_INET)
      address.sin_port =
        (server.host.split(separator: ":").last.flatMap { UInt16($0) } ?? 0).bigEndian
      inet_pton(AF_INET, "127.0.0.1", &address.sin_addr)
      let file = socket(AF_INET, Int32(SOCK_STREAM.rawValue), 0)
      defer { close(file) }
      return withUnsafeBytes(of: address) {
        connect(file, $0.baseAddress?.assumingMemoryBound(to: sockaddr.self), socklen_t($0.count))
          == 0
      }
    }

    @Test func aSocketReachesOnlyAHostThatTheTestNames() async throws {
      let server = try LoopbackServer { _ in [] }
      let found = try await failuresOfSimulation { _ in
        #expect(!connects(to: server))
        MockNetwork().passThrough(hosts: [server.host])
        #expect(connects(to: server))
      }
      #expect(
        found.map(\.message) == [
          """
          A socket's connection to \(server.host) was stopped, since a simulation reaches no host.

          Use URLSession, whose requests a MockNetwork answers, or let this one through:
            network.passThrough(hosts: ["\(server.host)"])
          """
        ])
    }

    @Test func aNameIsNotLookedUp() async throws {
      let found = try await failuresOfSimulation { _ in
        var addresses: UnsafeMutablePointer<addrinfo>?
        #expect(getaddrinfo("localhost", nil, nil, &addresses) == EAI_NONAME)
      }
      #expect(
        found.headlines == [
          "The look-up of localhost was stopped, since a simulation reaches no host."
        ])
    }

    @Test func aRequestFromAThreadOrATimerSourceIsMocked() async throws {
      let server = try LoopbackServer { _ in [.reply("200 OK")] }
      let url = try #require(URL(string: server.base))
      try await Simulation.run { timeline in
        let (network, source) = (MockNetwork(), DispatchSource.makeTimerSource())
        network.stub("*")
        Thread.detachNewThread { URLSession.shared.dataTask(with: url) { _, _, _ in }.resume() }
        source.schedule(deadline: .now() + 1)
        source.setEventHandler { _ = try? Data(contentsOf: url) }
        source.resume()
        await timeline.runUntilIdle()
        withExtendedLifetime(source) { #expect(network.requests.count == 2) }
      }
      #expect(server.requests.isEmpty)
    }
  }
#endif
