import Foundation
import TestSupport
import Testing
import UnderstudySimulation

#if REACHES_LIBRARIES
  /// Only on Linux does a simulation reach the system's random numbers and an operation queue's insides.
  @Suite struct RepeatabilityTests {
    @Sendable private static func work() async -> [String] {
      let log = Log()
      var (first, second) = (UInt64(0), UInt64(0))
      getentropy(&first, 8)
      arc4random_buf(&second, 8)
      log.add("\(first) \(second) \(arc4random_uniform(1000)) \(Int.random(in: 0..<1000))")
      log.add("\(Array(Set(1...20)))")

      let (queue, login) = (OperationQueue(), BlockOperation {})
      for index in 0..<8 {
        let operation = BlockOperation { log.add("operation \(index)") }
        operation.addDependency(login)
        queue.addOperation(operation)
      }
      queue.addOperation(login)
      await Simulation.timeline.settle()
      return log.lines
    }

    @Test func aPlainRunRepeatsInOneProcess() async throws {
      var results = Set<[String]>()
      for _ in 0..<10 { results.insert(try await Simulation.run { _ in await Self.work() }) }
      #expect(results.map(\.count) == [10])
    }

    #if compiler(>=6.2)
      @Test func aPlainRunRepeatsInAnotherProcess() async throws {
        let here = try await Simulation.run { _ in await Self.work() }
        let child = await #expect(processExitsWith: .success, observing: [\.standardOutputContent])
        {
          print(try await Simulation.run { _ in await RepeatabilityTests.work() })
        }
        let output = String(decoding: child?.standardOutputContent ?? [], as: UTF8.self)
        #expect(output.contains("\(here)"))
      }
    #endif
  }
#endif
