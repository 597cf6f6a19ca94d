import CUnderstudySimulation
import Foundation

/// Connects the C code, and the core, to the simulations.
enum Callbacks {
  static func install() {
    var callbacks = us_callbacks()
    addTasks(to: &callbacks)
    addDispatch(to: &callbacks)
    us_set_up(callbacks, Gate.executor.raw, Executor(TestScope.executor).raw)
    // These are first used inside the runtime's own calls, where they must not be set up.
    _ = (Executor.main, SystemQueue.main, ProcessMonitor.shared)
    TestRun.findSimulated.replace(with: { World.current?.testRun })
    Timeline.simulationLink.withLock { link in
      link.current = { World.current?.timeline }
      link.leave = { outsideSimulation($0) }
    }
    #if canImport(FoundationNetworking)
      SimulatedSessions.prepare(URLSession.shared.configuration)
    #endif
    #if canImport(Darwin)
      TimerSwizzler.install()
    #endif
  }

  private static func addTasks(to callbacks: inout us_callbacks) {
    callbacks.will_create = { member, closure in
      let parent = Member.at(member)
      let task = parent.scheduler.makeTask(running: closure.function, parent: parent.strand)
      return Unmanaged.passRetained(TaskClosure(closure, of: task)).toOpaque()
    }
    callbacks.closure_of = { TaskClosure.at($0).closure }
    callbacks.did_create = { closure, handle, executor, isStarted in
      let task = TaskClosure.at(closure).task
      return task.scheduler.adopt(
        task, handle: handle, on: Executor(executor), isStarted: isStarted)
    }
    callbacks.adopt_async_let = { member, handle, function in
      guard let handle else { return }
      let parent = Member.at(member)
      parent.scheduler.adopt(asyncLet: handle, of: parent, running: function)
    }
    callbacks.will_switch = { member, executor, place in
      let task = unsafeDowncast(Member.at(member), to: SimulatedTask.self)
      return task.scheduler.willSwitch(task, to: Executor(executor), at: CodeAddress(place))
    }
    callbacks.did_wake = { member in
      let task = unsafeDowncast(Member.at(member), to: SimulatedTask.self)
      task.scheduler.didBecomeReady(task)
    }
  }

  private static func addDispatch(to callbacks: inout us_callbacks) {
    callbacks.async = { member, queue, block, isBarrier in
      let (caller, block) = (Member.at(member), SubmittedBlock(block))
      caller.scheduler.submit(
        to: SystemQueue(queue), by: caller.strand, isBarrier: isBarrier || block.isBarrier,
        block.run)
    }
    callbacks.after = { member, time, queue, block in
      guard let world = Member.at(member).world else { return }
      let (queue, block, parent) = (
        SystemQueue(queue), SubmittedBlock(block), Member.at(member).strand
      )
      world.timeline.dispatchScheduler.add(
        after: world.delay(untilDispatchTime: time), at: CallSite("", "", 0), options: .inOrder,
        isCancelled: block.isWorkItem ? { @Sendable in block.isCancelled } : nil
      ) {
        world.scheduler.submit(to: queue, by: parent, isBarrier: block.isBarrier, block.run)
      }
    }
    callbacks.notify = { member, group, queue, block in
      let (caller, group) = (Member.at(member), DispatchReference(group))
      caller.scheduler.submit(
        to: SystemQueue(queue), by: caller.strand,
        when: { us_system_wait(group.pointer, true, 0) == 0 },
        SubmittedBlock(block).run)
    }
    callbacks.sync = { Member.at($0).world?.sync(on: SystemQueue($1), $2) ?? false }
    callbacks.wait = {
      Member.at($0).world?.wait(on: $1, isGroup: $2, until: $3) ?? us_system_wait($1, $2, $3)
    }
    callbacks.did_compute_time = { Member.at($0).world?.noteDispatchTime($3, base: $1, delta: $2) }
    callbacks.did_make_source = { member, queue in
      guard SystemQueue(queue).label != "Understudy.Deadlines" else { return }
      let scheduler = Member.at(member).scheduler
      scheduler.lock.withLock { scheduler.outside.note("a dispatch source waits for real events") }
    }
    callbacks.fill_random = {
      Member.at($0).world?.fillWithRandomBytes(UnsafeMutableRawBufferPointer(start: $1, count: $2))
    }
  }
}

extension TaskClosure {
  fileprivate static func at(_ pointer: UnsafeMutableRawPointer?) -> TaskClosure {
    unsafeBitCast(pointer, to: Unmanaged<TaskClosure>.self).takeUnretainedValue()
  }
}
