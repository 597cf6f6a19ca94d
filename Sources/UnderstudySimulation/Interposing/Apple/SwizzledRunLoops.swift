#if !REACHES_LIBRARIES
  import CUnderstudySimulation
  import Foundation

  /// Leads the methods of `Timer` and `RunLoop` to a simulation's run loops.
  struct SwizzledRunLoops {
    private let world: World

    init(_ world: World) { self.world = world }

    func receive(_ message: Message) -> Bool {
      let loop = { address(of: message.object(\.receiver) ?? .main) }
      switch message.raw.pointee.purpose {
      case .makeTimer, .scheduleTimer:
        // As in Foundation, an interval that is not positive counts as 0.1 ms.
        let seconds = message.raw.pointee.seconds > 0 ? message.raw.pointee.seconds : 0.0001
        message.callOriginal()
        guard let timer: Timer = message.object(\.result) else { return true }
        timer.fireDate = Date() + seconds
        if message.raw.pointee.purpose == .scheduleTimer {
          world.runLoops.add(timer, to: address(of: .current))
        }
      case .addTimer: world.runLoops.add(message.object(\.first), to: loop())
      case .perform:
        world.runLoops.perform(
          SubmittedBlock(message.raw.pointee.first, isOwed: true).run, on: loop())
      case .performInModes:
        world.runLoops.perform(
          SubmittedBlock(message.raw.pointee.second, isOwed: true).run, on: loop())
      default: return Carrier.onThisThread != nil && run(loop(), for: message)
      }
      return true
    }

    /// The caller's own loop becomes known by this.
    func address(of loop: RunLoop) -> RunLoops.Address {
      guard loop !== RunLoop.main, loop !== RunLoop.current || Carrier.onThisThread?.isMain != true
      else { return nil }
      let address = Unmanaged.passUnretained(loop).toOpaque()
      if loop === RunLoop.current { world.runLoops.didAsk(for: address) }
      return address
    }

    private func run(_ loop: RunLoops.Address, for message: Message) -> Bool {
      let (purpose, hasWork) = (message.raw.pointee.purpose, world.runLoops.hasWork(loop))
      let limit =
        purpose == .run ? nil : message.delay(until: purpose == .runOnce ? \.second : \.first)
      if hasWork {
        _ = world.runLoops.run(for: limit, returnsAfterWork: purpose == .runOnce)
      } else {
        world.blocking.wait(on: .runLoop, timeout: .zero)
      }
      return message.answer(isTrue: hasWork)
    }
  }
#endif
