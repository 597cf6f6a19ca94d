import CUnderstudySimulation
import Foundation

/// Connects the C code, and the core, to the simulation that each call is for.
enum Callbacks {
  /// Returns why simulations cannot work, if they cannot.
  static func install() -> String? {
    var callbacks = us_callbacks()
    for add in [
      addTasks, addStatics, addClocks, addWaits, addThreads, addQueues, addSources, addRealWork,
      addFoundation,
    ] {
      add(&callbacks)
    }
    us_set_up(callbacks, Gate.executor.raw, Executor(TestScope.executor).raw)
    DeviceCallbacks.install()
    #if canImport(Combine) && !REACHES_LIBRARIES
      CombineSchedulers.install()
    #endif
    us_watch_for_traps()
    // These are first used inside the runtime's own calls, where they must not be set up.
    _ = (
      Executor.main.isMain, Gate.id, SystemQueue.main, ProcessMonitor.shared, MainThread.isCurrent
    )
    Simulations.link.replace(
      with: Simulations.Link {
        World.current?.timelineOwner
      } leave: {
        us_this_thread().pointee.outside += 1
        return { us_this_thread().pointee.outside -= 1 }
      })
    return RealWork.run { SimulatedSessions.install() }.map {
      "sessions cannot be reached. " + $0.prefix { $0 != "." }
    }
  }

  private static func addTasks(to callbacks: inout us_callbacks) {
    callbacks.did_create = { handle, function, ending, executor, isOursToStart, needsTest in
      guard let handle, let world = World.current else { return false }
      let willStart = world.tasks.adopt(
        handle, running: CodeAddress(function), ending: ending, on: Executor(executor),
        isOursToStart: isOursToStart, needsTestContext: needsTest)
      if let actor = executor.identity, us_is_static_actor(actor),
        let task = SimulatedTask.at(us_owner_of(handle))
      {
        world.scheduler.perform { world.ending.didStart(task, onStaticActor: actor) }
      }
      return willStart
    }
    callbacks.run_in_test = { World.current?.testContext.runOnNewThread(SubmittedBlock($0).run) }
    callbacks.will_end = { owner in
      guard let task = SimulatedTask.at(owner) else { return nil }
      return task.world?.tasks.willEnd(task)
    }
    callbacks.will_switch = { owner, from, to, place in
      guard let task = SimulatedTask.at(owner), let tasks = task.world?.tasks else { return false }
      return tasks.willSwitch(task, from: Executor(from), to: Executor(to), at: CodeAddress(place))
    }
    callbacks.did_wake = { owner, job, isForMain in
      guard let task = SimulatedTask.at(owner), let job else { return }
      task.world?.tasks.didBecomeReady(task, as: job, isForMain: isForMain)
    }
    callbacks.did_wake_external_task = { task, isForMain in
      task.flatMap { World.current?.tasks.didWakeExternalTask($0, isForMain: isForMain) } ?? false
    }
    callbacks.may_external_task_join = { World.current?.mayExternalTaskJoin() ?? false }
    callbacks.defer_deinit = { actor, block in
      World.current?.tasks.deferDeinit(SubmittedBlock(block), untilFree: Executor(actor)) ?? false
    }
  }

  private static func addStatics(to callbacks: inout us_callbacks) {
    callbacks.cannot_remake = { if let record = $0 { World.current?.cannotRemake(record) } }
    callbacks.await_simulation = { number, record in
      guard let record,
        let run = SimulationQueue.active.first(where: { $0.world.scheduler.number == number })
      else { return }
      SharedStatics.awaitEnd(of: run, toRead: record)
    }
    callbacks.did_trap = { record in
      if let record { TrapReport.write(ofRemadeStatic: record) }
      if let run = SimulationQueue.active.last { TrapReport.write(of: run.world) }
    }
  }

  private static func addClocks(to callbacks: inout us_callbacks) {
    callbacks.now = { World.current?.clock.reading(isWallClock: $0) ?? us_time() }
    callbacks.round_date_up = { World.current?.timeline.agenda.roundDateUp() }
    callbacks.fill_random = {
      World.current?.randomness.fill(UnsafeMutableRawBufferPointer(start: $0, count: $1)) ?? false
    }
  }

  private static func addWaits(to callbacks: inout us_callbacks) {
    callbacks.wait = { obstacle, key, timeout, attempt in
      guard let world = Carrier.onThisThread?.world else { return .left }
      return world.wait(on: obstacle, key: key, timeout: VirtualClock.delay(nanoseconds: timeout)) {
        attempt != nil && us_test_block(attempt)
      }
    }
    callbacks.poll = { name, key, timeout, isReady in
      Carrier.onThisThread?.world?.blocking.poll(
        text(name), key: key, timeout: VirtualClock.delay(nanoseconds: timeout)
      ) {
        us_test_block(isReady)
      } ?? .left
    }
    callbacks.wake = { key, all in
      guard let key else { return false }
      let own = Carrier.onThisThread?.world
      let hasWoken = own?.wake(key, all: all) == true
      guard all || !hasWoken else { return true }
      for run in SimulationQueue.active where run.world !== own {
        _ = run.world.wake(key, all: all)
      }
      return LeftoverThreads.wake(key, all: all) || hasWoken
    }
    callbacks.did_change_hold = { World.current?.holdings.didChange($1, of: $0, isTaken: $2) }
    callbacks.strand_on_thread = { id in
      guard let carrier = Carrier.onThisThread else { return -1 }
      if carrier.thread?.id == id { return carrier.strand?.number ?? -1 }
      return carrier.scheduler.blockedJobs.all.last { $0.carrier.thread?.id == id }?.job.strand
        .number ?? -1
    }
    callbacks.may_switch = { mustYield in
      guard let blocking = Carrier.onThisThread?.world?.blocking else { return }
      mustYield ? blocking.endTimeSlice() : blocking.offerSwitch()
    }
  }

  private static func addThreads(to callbacks: inout us_callbacks) {
    callbacks.invite = { isExternal in
      guard let scheduler = SimulationContext.current?.scheduler,
        !isExternal || !scheduler.inbox.hasEnded
      else { return nil }
      if isExternal {
        scheduler.perform { scheduler.external.note("it woke a thread that began before it") }
      }
      return invite(to: scheduler, isExternal: isExternal)
    }
    callbacks.did_reap = { process, canJoin in
      for world in runningWorlds {
        guard let letTimeGoOn = world.io.didReap(process) else { continue }
        defer { letTimeGoOn() }
        return canJoin ? invite(to: world.scheduler, isExternal: true) : nil
      }
      return nil
    }
    callbacks.withdraw = { (take($0) as BlockedJob?)?.withdraw() }
    callbacks.join = { invitation, block in
      guard let invitation: BlockedJob = take(invitation) else { return }
      let carrier = invitation.carrier
      guard carrier.join(invitation) else {
        if case .retire = carrier.dismissal { us_retire_thread() }
        return carrier.leave()
      }
      if let block { carrier.owner?.withTestContext { us_call_block(block) } }
    }
    callbacks.leave = { Carrier.ofThisThread?.leave() }
  }

  private static func addQueues(to callbacks: inout us_callbacks) {
    callbacks.async = {
      guard let world = World.current else { return }
      let job = world.queues.submit(
        to: SystemQueue($0), isBarrier: $2, SubmittedBlock($1, isOwed: true).run)
      if world.scheduler.isExplored, world.scheduler.hasTurn { job.callers = .current }
    }
    callbacks.adopt_block = {
      World.current?.queues.submit(
        to: SystemQueue($0), isBarrier: $2, goesFirst: true, SubmittedBlock($1, isOwed: true).run)
    }
    callbacks.after = { nanoseconds, followsDate, queue, block in
      let (delay, queue) = (VirtualClock.delay(nanoseconds: nanoseconds), SystemQueue(queue))
      #if REACHES_LIBRARIES
        if XCTestWaits.isEndlessWatchdog(on: queue, after: delay) { return }
      #endif
      World.current?.queues.submit(
        SubmittedBlock(block, isOwed: true), to: queue, after: delay, followsDate: followsDate)
    }
    callbacks.notify = { awaited, isItem, queue, block in
      let (queues, queue, block) = (
        World.current?.queues, SystemQueue(queue), SubmittedBlock(block, isOwed: true)
      )
      isItem
        ? queues?.submit(block, to: queue, whenPerformed: SubmittedBlock(awaited))
        : queues?.submit(block, to: queue, whenEmpty: DispatchReference(awaited))
    }
    callbacks.run_when = { isReady, block in
      let isReady = SubmittedBlock(isReady)
      World.current?.queues.run(SubmittedBlock(block).run) { us_test_block(isReady.pointer) }
    }
    callbacks.sync = { queue, block, isBarrier in
      Carrier.onThisThread?.world?.queues.sync(on: SystemQueue(queue), isBarrier: isBarrier) {
        us_call_block(block)
      } ?? false
    }
    callbacks.apply = { count, block in
      World.current?.queues.apply(count) { us_call_block_with(block, $0) }
    }
    callbacks.did_add_operation = {
      if let item: DispatchWorkItem = object(at: $0) { Operations.didAdd(item, capturing: $1) }
    }
    callbacks.start_operation = {
      if let item: DispatchWorkItem = object(at: $0), let queue: DispatchQueue = object(at: $1) {
        Operations.start(item, on: queue)
      }
    }
  }

  private static func addSources(to callbacks: inout us_callbacks) {
    callbacks.adopt_source = { World.current?.sources.add($0) }
    callbacks.set_source_timer = { source, delay, followsDate, interval, leeway in
      let isSet = withSources(of: source) {
        $0.setTimer(
          of: $1, delay: VirtualClock.delay(nanoseconds: delay), followsDate: followsDate,
          interval: VirtualClock.delay(nanoseconds: Int64(clamping: interval)),
          leeway: VirtualClock.delay(nanoseconds: Int64(clamping: leeway)) ?? .zero)
      }
      guard !isSet, let world = World.current else { return isSet }
      world.timeline.fail(
        "A dispatch timer source that was made before the simulation was scheduled in it, and cannot "
          + "fire in virtual time.\n\nMake its owner inside the simulation.", calledFrom: .current)
      return true
    }
    callbacks.set_source_handler = { source, handler, block in
      withSources(of: source) {
        $0.setHandler(block.map { SubmittedBlock($0) }, of: $1, for: handler)
      }
    }
    callbacks.merge_source_data = { source, data in
      withSources(of: source) { $0.merge(data, into: $1) }
    }
    callbacks.get_source_data = { source, result in
      withSources(of: source) { $0.data(of: $1).map { result?.pointee = $0 } != nil }
    }
    callbacks.change_source = { object, change in
      guard let object, !withSources(of: object, { $0.change($1, by: change) }),
        change == .resume || change == .activate
      else { return }
      for scheduler in runningWorlds.map(\.scheduler) {
        scheduler.perform {
          scheduler.lanes.queueWasResumed(id: Int(bitPattern: object))
          scheduler.wake(object, all: true)
        }
      }
    }
    callbacks.deliver_signal = { World.current?.sourcesIfAny?.deliver(signal: $0) ?? false }
  }

  private static func addRealWork(to callbacks: inout us_callbacks) {
    callbacks.did_spawn = { World.current?.io.didSpawn($0, path: text($1), willBeReaped: $2) }
    callbacks.begin_transfer = { queue in
      World.current.map {
        Unmanaged.passRetained(RealIO.Transfer(on: SystemQueue(queue), in: $0)).toOpaque()
      }
    }
    callbacks.continue_transfer = { pointer, block, isLast in
      let transfer: RealIO.Transfer? = isLast ? take(pointer) : object(at: pointer)
      guard let block else { return transfer?.end() ?? () }
      transfer?.deliver(isLast: isLast) { us_call_block(block) }
    }
    callbacks.may_reach = {
      World.current?.io.mayReach(text($0), port: $1 < 0 ? nil : Int($1), from: $2) ?? true
    }
    callbacks.did_resolve = { World.current?.io.didResolve(text($0), to: text($1)) }
    callbacks.will_bind = { World.current?.io.willBind($0) }
    callbacks.did_connect = { World.current?.io.didConnect($0) }
    callbacks.is_remote = { World.current?.io.isRemote($0) ?? false }
    callbacks.did_close = { file in for world in runningWorlds { world.io.didClose(file) } }
    callbacks.set_timer_file = { World.current?.io.timerFiles.set($0, to: $1) }
    callbacks.get_timer_file = { file, result in
      let left = runningWorlds.compactMap { $0.io.timerFiles.timeLeft(on: file) }.first
      return left.map { result?.pointee = $0 } != nil
    }
    callbacks.refuse = { World.current?.failBecauseReal(text($0)) }
  }

  private static func addFoundation(to callbacks: inout us_callbacks) {
    callbacks.perform = {
      World.current?.runLoops.perform(SubmittedBlock($1, isOwed: true).run, on: $0)
    }
    callbacks.wake_run_loop = { loop, stops in
      // The main run loop is every test's.
      (loop == nil ? World.current : SimulationQueue.active.last?.world)?.runLoops.wake(
        loop, stops: stops)
        ?? false
    }
    #if REACHES_LIBRARIES
      callbacks.did_ask_for_run_loop = {
        if let loop = $0 { World.current?.runLoops.didAsk(for: loop) }
      }
      callbacks.add_timer = { World.current?.runLoops.add(object(at: $1) as Timer?, to: $0) }
      callbacks.did_add_observer = { World.current?.runLoops.refuseObserver() }
      callbacks.did_change_timer = { timer in
        if let timer { for world in runningWorlds { world.runLoops.didChangeTimer(timer) } }
      }
      callbacks.has_run_loop_work = { loop in
        guard let world = World.current else { return false }
        if world.runLoops.hasWork(loop) || XCTestWaits.timeLeft(on: world.timeline) != nil {
          return true
        }
        world.blocking.wait(on: .runLoop, timeout: .zero)
        return false
      }
      callbacks.run_loop = { seconds, returnsAfterWork, hasRealSources in
        guard let world = World.current else { return RunLoops.Ending.finished.rawValue }
        let timeLeft = XCTestWaits.timeLeft(on: world.timeline)
        if timeLeft == .some(.zero) || seconds != 0 && abs(seconds) < 5e-7 {
          world.timeline.agenda.roundDateUp()
        }
        // Back from its wait with no end, XCTest could find that time has run out, and pass the test.
        return world.runLoops.run(
          for: timeLeft ?? VirtualClock.delay(seconds: seconds),
          returnsAfterWork: returnsAfterWork && timeLeft != .some(nil),
          runsWhenEmpty: hasRealSources || timeLeft != nil
        ).rawValue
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
      callbacks.run_loop = { seconds, returnsAfterWork, _ in
        let limit = VirtualClock.delay(seconds: seconds)
        return
          (World.current?.runLoops.run(for: limit, returnsAfterWork: returnsAfterWork) ?? .finished)
          .rawValue
      }
      callbacks.receive = { Message($0).receive() }
    #endif
  }
}

/// The caller's own simulation, which may have ended, and those that are running.
private var runningWorlds: [World] {
  let (own, running) = (World.current, SimulationQueue.active.map(\.world))
  return own.map { own in [own] + running.filter { $0 !== own } } ?? running
}

/// Calls `change` for the sources of each such simulation, until it returns true.
private func withSources(
  of source: UnsafeMutableRawPointer?, _ change: (DispatchSources, UnsafeMutableRawPointer) -> Bool
) -> Bool {
  guard let source else { return false }
  return runningWorlds.contains { $0.sourcesIfAny.map { change($0, source) } == true }
}

private func invite(to scheduler: Scheduler, isExternal: Bool) -> UnsafeMutableRawPointer {
  let carrier = Carrier(of: scheduler, kind: isExternal ? .external : .app)
  return Unmanaged.passRetained(scheduler.invite(carrier, by: SimulationContext.current?.strand))
    .toOpaque()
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
