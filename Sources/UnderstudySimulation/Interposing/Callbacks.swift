import CUnderstudySimulation
import Foundation

/// Connects the C code, and the core, to the simulations. Nothing here decides anything.
enum Callbacks {
  /// Returns why simulations cannot work, if they cannot.
  static func install() -> String? {
    var callbacks = us_callbacks()
    for add in [addTasks, addWaits, addThreads, addQueues, addSources, addRealWork, addFoundation] {
      add(&callbacks)
    }
    us_set_up(callbacks, Gate.executor.raw, Executor(TestScope.executor).raw)
    us_watch_for_traps()
    // These are first used inside the runtime's own calls, where they must not be set up.
    _ = (Executor.main, SystemQueue.main, ProcessMonitor.shared, MainThread.isCurrent)
    Simulations.link.replace(
      with: Simulations.Link {
        World.current
      } leave: {
        us_this_thread().pointee.outside += 1
        return { us_this_thread().pointee.outside -= 1 }
      })
    return RealWork.run { SimulatedSessions.install() }.map {
      "sessions cannot be reached. " + $0.prefix { $0 != "." }
    }
  }

  private static func addTasks(to callbacks: inout us_callbacks) {
    callbacks.did_create = { handle, function, ending, executor, isOursToStart, isDetached in
      guard let handle else { return false }
      return World.current?.tasks.adopt(
        handle, running: CodeAddress(function), ending: ending, on: Executor(executor),
        isOursToStart: isOursToStart, isDetached: isDetached) ?? false
    }
    callbacks.will_end = { task(at: $0).flatMap { $0.world?.tasks.willEnd($0) } }
    callbacks.will_switch = { owner, from, to, place in
      guard let task = task(at: owner) else { return .direct }
      return task.world?.tasks.willSwitch(
        task, from: Executor(from), to: Executor(to), at: CodeAddress(place)) ?? .direct
    }
    callbacks.did_wake = { owner, job, isForMain in
      guard let task = task(at: owner), let job else { return }
      task.world?.tasks.didBecomeReady(task, as: job, isForMain: isForMain)
    }
    callbacks.did_wake_stranger = { task, isForMain in
      task.flatMap { World.current?.tasks.didWakeStranger($0, isForMain: isForMain) } ?? false
    }
    callbacks.may_stranger_join = { World.current?.mayStrangerJoin() ?? false }
    callbacks.cannot_remake = { if let record = $0 { World.current?.cannotRemake(record) } }
    callbacks.await_simulation = { number in
      Turns.active.first { $0.world.scheduler.number == number }?.holdUpOtherTest()
    }
    callbacks.has_ended = {
      Member.current.map { member in member.scheduler.locked { member.scheduler.hasEnded } }
        ?? false
    }
    callbacks.did_trap = { if let run = Turns.active.last { TrapReport.write(of: run.world) } }
  }

  private static func addWaits(to callbacks: inout us_callbacks) {
    callbacks.now = { isWallClock in
      guard let world = World.current else { return 0 }
      // A loop that spins on a clock can be stopped only here.
      if Carrier.onThisThread?.mustStop.value == true, us_can_unwind() { us_unwind() }
      return (isWallClock ? world.clock.sinceEpoch : world.clock.uptime).nanoseconds
    }
    callbacks.fill_random = {
      World.current?.randomness.fill(UnsafeMutableRawBufferPointer(start: $0, count: $1)) ?? false
    }
    callbacks.wait = { obstacle, key, timeout, attempt in
      World.current?.waits.block(
        on: obstacle, key: key, timeout: VirtualClock.delay(nanoseconds: timeout)
      ) {
        attempt.map(us_test_block) ?? false
      } ?? .left
    }
    callbacks.wake = { key, all in
      guard let key else { return false }
      return Turns.active.map(\.world).reduce(false) { hasWoken, world in
        world.queues.didFinish(key)
        return world.scheduler.wake(key, all: all) || hasWoken
      }
    }
    callbacks.did_change_semaphore = { World.current?.waits.didChange($0, isTaken: $1) }
    callbacks.strand_on_thread = { World.current?.scheduler.strand(onThread: $0)?.number ?? -1 }
    callbacks.may_switch = { World.current?.waits.offerTurn() }
    callbacks.yield = { World.current?.waits.offerTurn(yields: true) }
  }

  private static func addThreads(to callbacks: inout us_callbacks) {
    callbacks.will_start_thread = { World.current.map(invite) }
    callbacks.invite = {
      guard let scheduler = World.current?.scheduler, !scheduler.locked({ scheduler.hasEnded })
      else { return nil }
      scheduler.locked { scheduler.noteOutside("it woke a thread that began before it") }
      return World.current.map(invite)
    }
    callbacks.did_reap = { process, canJoin in
      for world in Turns.active.map(\.world) {
        guard let letTimeGoOn = world.io.didReap(process) else { continue }
        defer { letTimeGoOn() }
        return canJoin ? invite(to: world) : nil
      }
      return nil
    }
    callbacks.run_thread = { invitation, block in
      guard let invitation: Waiter = take(invitation) else { return }
      let body = UncheckedSendable(block)
      @Sendable func run() {
        invitation.carrier.attach {
          if invitation.carrier.scheduler.enter(invitation), let block = body.value {
            us_call_block(block)
          }
          invitation.carrier.scheduler.leave(invitation.carrier)
        }
      }
      if block == nil { CarrierThread.run(run) } else { run() }
    }
    callbacks.join = { invitation in
      guard let invitation: Waiter = take(invitation) else { return }
      invitation.carrier.attachAsGuest()
      if !invitation.carrier.scheduler.enter(invitation) { invitation.carrier.leave() }
    }
    callbacks.leave = { Carrier.onThisThread?.leave() }
  }

  private static func addQueues(to callbacks: inout us_callbacks) {
    callbacks.async = {
      World.current?.queues.submit(to: SystemQueue($0), isBarrier: $2, SubmittedBlock($1).run)
    }
    callbacks.after = {
      #if REACHES_LIBRARIES
        if VirtualClock.delay(nanoseconds: $0) == XCTestWaits.delayOfEndlessWatchdog { return }
      #endif
      World.current?.queues.submit(
        SubmittedBlock($2), to: SystemQueue($1), after: VirtualClock.delay(nanoseconds: $0))
    }
    callbacks.notify = { awaited, isItem, queue, block in
      let (queues, queue, block) = (
        World.current?.queues, SystemQueue(queue), SubmittedBlock(block)
      )
      isItem
        ? queues?.submit(block, to: queue, whenPerformed: SubmittedBlock(awaited))
        : queues?.submit(block, to: queue, whenEmpty: DispatchReference(awaited))
    }
    callbacks.sync = { queue, block, isBarrier in
      World.current?.queues.sync(on: SystemQueue(queue), isBarrier: isBarrier) {
        us_call_block(block)
      } ?? false
    }
    callbacks.apply = { count, block in
      World.current?.queues.apply(count) { us_call_block_with(block, $0) }
    }
    callbacks.did_add_operation = {
      if let item: DispatchWorkItem = object(at: $0), let member = Member.current {
        Operations.didAdd(item, capturing: $1, by: member)
      }
    }
    callbacks.start_operation = {
      if let item: DispatchWorkItem = object(at: $0), let queue: DispatchQueue = object(at: $1) {
        Operations.start(item, on: queue)
      }
    }
  }

  private static func addSources(to callbacks: inout us_callbacks) {
    callbacks.did_make_source = { source, queue, kind in
      if let source {
        World.current?.sources.add(
          source, on: queue.map(SystemQueue.init) ?? SystemQueue(.global()), kind: kind)
      }
    }
    callbacks.set_source_timer = { source, delay, interval, leeway in
      guard let source else { return }
      World.current?.sources.setTimer(
        of: source, delay: VirtualClock.delay(nanoseconds: delay),
        interval: VirtualClock.delay(nanoseconds: interval),
        leeway: VirtualClock.delay(nanoseconds: leeway) ?? .zero)
    }
    callbacks.set_source_handler = { source, change, block in
      source.flatMap {
        World.current?.sources.setHandler(block.map(SubmittedBlock.init), of: $0, for: change)
      } ?? false
    }
    callbacks.merge_source_data = { source, data in
      source.flatMap { World.current?.sources.merge(data, into: $0) } ?? false
    }
    callbacks.get_source_data = { source, result in
      source.flatMap { World.current?.sources.data(of: $0) }.map { result?.pointee = $0 } != nil
    }
    callbacks.change_source = { object, change in
      guard let object else { return }
      for world in Turns.active.map(\.world) where !world.sources.change(object, by: change) {
        if change == .resume || change == .activate { world.scheduler.queueWasResumed(object) }
      }
    }
  }

  private static func addRealWork(to callbacks: inout us_callbacks) {
    callbacks.do_real_work = { name, block in
      World.current?.waits.doRealWork(text(name)) { us_call_block(block) } ?? us_call_block(block)
    }
    callbacks.did_spawn = { World.current?.io.didSpawn($0, path: text($1)) }
    callbacks.begin_transfer = { name, queue in
      World.current.map {
        Unmanaged.passRetained(
          $0.io.beginTransfer(text(name), on: SystemQueue(queue), of: $0.queues)
        ).toOpaque()
      }
    }
    callbacks.continue_transfer = { pointer, block, isLast in
      let transfer: RealIO.Transfer? = isLast ? take(pointer) : object(at: pointer)
      transfer?.deliver(isLast: isLast) { us_call_block(block) }
    }
    callbacks.may_reach = { host, port, address in
      guard let io = World.current?.io else { return true }
      if address != nil { io.didResolve(text(host), to: text(address)) }
      return address != nil || io.mayReach(text(host), port: port < 0 ? nil : Int(port))
    }
  }

  private static func addFoundation(to callbacks: inout us_callbacks) {
    #if REACHES_LIBRARIES
      callbacks.did_ask_for_run_loop = {
        if let loop = $0 { World.current?.runLoops.didAsk(for: loop) }
      }
      callbacks.add_timer = { World.current?.runLoops.add(object(at: $1) as Timer?, to: $0) }
      callbacks.did_add_observer = { World.current?.runLoops.refuseObserver() }
      callbacks.did_invalidate_timer = {
        if let timer = $0 { World.current?.runLoops.didInvalidate(timer) }
      }
      callbacks.perform = { World.current?.runLoops.perform(SubmittedBlock($1).run, on: $0) }
      callbacks.has_run_loop_work = { loop in
        guard let world = World.current else { return false }
        if world.runLoops.hasWork(loop) || XCTestWaits.timeLeft(on: world.timeline) != nil {
          return true
        }
        world.waits.pauseIfPolling(.runLoop)
        return false
      }
      callbacks.run_loop = { seconds, returnsAfterWork, hasRealSources in
        guard let world = World.current else { return RunLoops.Ending.finished.rawValue }
        let timeLeft = XCTestWaits.timeLeft(on: world.timeline)
        // Back from its wait with no end, XCTest could find that time has run out, and pass the test.
        return world.runLoops.run(
          for: timeLeft ?? VirtualClock.delay(seconds: seconds),
          returnsAfterWork: returnsAfterWork && timeLeft != .some(nil),
          runsWhenEmpty: hasRealSources || timeLeft != nil
        ).rawValue
      }
      callbacks.wake_run_loop = { loop, stops in
        // The main run loop is every test's.
        (loop == nil ? World.current : Turns.active.last?.world)?.runLoops.wake(loop, stops: stops)
          ?? false
      }
      callbacks.copy_default = { key, suite in
        World.current?.objects.defaults.value(forKey: string(key) ?? "", in: string(suite))
          .map { Unmanaged.passRetained($0 as AnyObject).toOpaque() }
      }
      callbacks.set_default = { key, value, suite in
        World.current?.objects.defaults.set(
          object(at: value) as NSObject?, forKey: string(key) ?? "", in: string(suite))
      }
    #else
      callbacks.receive = { Message($0).receive() }
    #endif
  }
}

private func task(at owner: UnsafeMutableRawPointer?) -> SimulatedTask? {
  owner.map(Member.at) as? SimulatedTask
}

private func invite(to world: World) -> UnsafeMutableRawPointer {
  Unmanaged.passRetained(world.scheduler.invite("thread", by: Member.current?.strand)).toOpaque()
}

private func object<Object: AnyObject>(at pointer: UnsafeMutableRawPointer?) -> Object? {
  pointer.map { Unmanaged<Object>.fromOpaque($0).takeUnretainedValue() }
}

private func take<Object: AnyObject>(_ pointer: UnsafeMutableRawPointer?) -> Object? {
  pointer.map { Unmanaged<Object>.fromOpaque($0).takeRetainedValue() }
}

private func text(_ characters: UnsafePointer<CChar>?) -> String {
  characters.map(String.init(cString:)) ?? ""
}

private func string(_ pointer: UnsafeMutableRawPointer?) -> String? {
  (object(at: pointer) as NSString?)?.description
}
