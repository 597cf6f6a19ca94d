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
    Simulations.link.replace(
      with: Simulations.Link {
        World.current
      } leave: {
        let before = us_get_thread()
        us_set_thread(us_thread(turn: nil, ignores_task: true))
        return { us_set_thread(before) }
      })
    #if canImport(FoundationNetworking)
      _ = SimulatedSessions.install()
    #endif
    #if canImport(Darwin)
      TimerSwizzler.install()
    #endif
  }

  private static func addTasks(to callbacks: inout us_callbacks) {
    callbacks.did_create = { member, handle, function, ending, executor, isStarted in
      let parent = Member.at(member)
      return parent.scheduler.adopt(
        .init(handle: handle, ending: ending), running: CodeAddress(function), of: parent,
        on: Executor(executor), isStarted: isStarted)
    }
    callbacks.will_end = { member in
      let task = unsafeDowncast(Member.at(member), to: SimulatedTask.self)
      return task.scheduler.willEnd(task)
    }
    callbacks.will_switch = { member, from, to, place in
      let task = unsafeDowncast(Member.at(member), to: SimulatedTask.self)
      task.pass(CodeAddress(place))
      return from.identity != to.identity && task.scheduler.willSwitch(task, to: Executor(to))
    }
    callbacks.run_on_main_actor = { MainThread.enqueue(SubmittedBlock($0).run) }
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
    callbacks.did_make_source = { Member.at($0).world?.didMakeSource(isTimer: $1) }
    callbacks.did_add_operation = { Operations.didAdd(object(at: $1), by: $0.map(Member.at)) }
    callbacks.start_operation = { Operations.start(object(at: $0), on: object(at: $1)) }
    callbacks.fill_random = {
      Member.at($0).world?.fillWithRandomBytes(UnsafeMutableRawBufferPointer(start: $1, count: $2))
    }
  }
}

private func object<Object: AnyObject>(at pointer: UnsafeMutableRawPointer?) -> Object {
  unsafeBitCast(pointer, to: Unmanaged<Object>.self).takeUnretainedValue()
}
