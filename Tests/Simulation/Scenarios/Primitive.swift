import Foundation
import Synchronization
import UnderstudySimulation

/// Each way in which code can set work off, or hold something while it works.
@available(macOS 15, iOS 18, *)
package enum Primitive: CaseIterable, Sendable {
  case serialQueue, barrier, mainQueue, syncOnQueue, delayedBlock, concurrentPerform
  case suspendedQueue, inactiveQueue, pausedQueue
  case groupBlock, groupNotify, groupWaiter, itemNotify, itemWaiter
  case lock, recursiveLock, mutex, readWriteLock, permit, fileLock
  case semaphoreWorker, workerOnQueue, conditionWorker, posixSemaphoreWorker, thread
  case timerSource, resumedTimerSource, dataSource, cancelHandler, suspendedCancelHandler
  case readSource, signalSource, pipeReader, socketReader, pollingThread
  case operation, suspendedOperation, dependentOperation, operationCompletion
  case timer, runLoopBlock
  case task, mainActorTask, actorCall, continuation, cancellationHandler
  case endOfThread, queueValue, replacedQueueValue, dataDeallocator, channelCleanup
  case isolatedDeinit, leftInTask, leftInBlock, leftInTimer, leftInObserver, leftInEvent, leftInStub

  package typealias Work = @Sendable () -> Void

  /// Sendable because a program calls `setOff` and `tearDown` once each, and `use` is thread-safe.
  struct Instance: @unchecked Sendable {
    /// Has the work run once.
    var setOff: () -> Void
    /// Uses the object as another test would. It returns unless the object is jammed.
    var use: () -> Void = {}
    var tearDown: () -> Void = {}
  }

  /// Does its work as it is released.
  private final class Resource: Sendable {
    private let work: Work
    init(_ work: @escaping Work) { self.work = work }
    deinit { work() }
  }

  #if compiler(>=6.2)
    @available(macOS 26, iOS 26, *)
    @MainActor private final class Screen {
      private let work: Work
      nonisolated init(_ work: @escaping Work) { self.work = work }
      isolated deinit { work() }
    }
  #endif

  private actor Worker {
    func run(_ work: Work) { work() }
  }

  /// Whether making it starts a thread or a task, which must get as far as its wait.
  var startsWaiting: Bool {
    [
      .groupWaiter, .itemWaiter, .semaphoreWorker, .workerOnQueue, .conditionWorker,
      .posixSemaphoreWorker, .pipeReader, .socketReader, .pollingThread, .continuation,
      .cancellationHandler,
    ].contains(self)
  }

  /// Whether its work is the `deinit` of an object that the end of a simulation may leak.
  var mayNeverRun: Bool {
    [.leftInBlock, .leftInTimer, .leftInObserver, .leftInEvent, .leftInStub].contains(self)
  }

  func make(_ work: @escaping Work) -> Instance {
    let (queue, group, pool) = (
      DispatchQueue(label: "shared"), DispatchGroup(), DispatchQueue.global()
    )
    let useQueue = { queue.sync {} }
    let waitForGroup = { group.wait() }

    /// A block that does the work while it holds a lock.
    func holding(_ withLock: @escaping @Sendable (Work) -> Void) -> Instance {
      Instance(setOff: { pool.async { withLock(work) } }, use: { withLock {} })
    }
    /// A thread that waits for a signal.
    func worker(_ wait: @escaping Work, signal: @escaping () -> Void) -> Instance {
      Thread.detachNewThread {
        wait()
        work()
      }
      return Instance(setOff: signal)
    }
    /// Something that is still pending at the end, and alone keeps an object alive.
    func leaving(_ start: @escaping (@escaping Work) -> Void) -> Instance {
      Instance { start { [resource = Resource(work)] in withExtendedLifetime(resource) {} } }
    }
    func source(_ source: some DispatchSourceProtocol, setOff: @escaping () -> Void) -> Instance {
      Instance(setOff: setOff, use: useQueue, tearDown: source.cancel)
    }

    switch self {
    case .serialQueue: return Instance(setOff: { queue.async(execute: work) }, use: useQueue)
    case .barrier:
      let queue = DispatchQueue(label: "shared", attributes: .concurrent)
      return Instance(
        setOff: { queue.async(flags: .barrier, execute: work) }, use: { queue.sync {} })
    case .mainQueue:
      return Instance(
        setOff: { DispatchQueue.main.async(execute: work) }, use: { DispatchQueue.main.sync {} })
    case .syncOnQueue: return holding { queue.sync(execute: $0) }
    case .delayedBlock:
      return Instance(
        setOff: { queue.asyncAfter(deadline: .now() + 0.25, execute: work) }, use: useQueue)
    case .concurrentPerform:
      return Instance {
        pool.async { DispatchQueue.concurrentPerform(iterations: 3) { if $0 == 1 { work() } } }
      }
    case .suspendedQueue:
      queue.suspend()
      queue.async(execute: work)
      return Instance(setOff: queue.resume, use: useQueue)
    case .inactiveQueue:
      let queue = DispatchQueue(label: "shared", attributes: .initiallyInactive)
      queue.async(execute: work)
      return Instance(setOff: queue.activate, use: { queue.sync {} })
    case .pausedQueue:
      let pause = {
        queue.suspend()
        queue.async(execute: work)
        pool.asyncAfter(deadline: .now() + 2) { queue.resume() }
      }
      return Instance(setOff: pause, use: useQueue)

    case .groupBlock:
      return Instance(setOff: { queue.async(group: group, execute: work) }, use: waitForGroup)
    case .groupNotify:
      group.enter()
      group.notify(queue: queue, execute: work)
      return Instance(setOff: group.leave, use: waitForGroup)
    case .groupWaiter:
      group.enter()
      return worker({ group.wait() }, signal: group.leave)
    case .itemNotify:
      let item = DispatchWorkItem {}
      item.notify(queue: queue, execute: work)
      return Instance(setOff: { pool.async(execute: item) }, use: useQueue)
    case .itemWaiter:
      let item = UncheckedSendable(DispatchWorkItem {})
      return worker({ item.value.wait() }, signal: { pool.async(execute: item.value) })

    case .lock:
      let lock = NSLock()
      return holding { lock.withLock($0) }
    case .recursiveLock:
      let lock = NSRecursiveLock()
      return holding { work in lock.withLock { lock.withLock(work) } }
    case .mutex:
      let mutex = Mutex(())
      return holding { work in mutex.withLock { _ in work() } }
    case .readWriteLock:
      let lock = Cell(pthread_rwlock_t())
      pthread_rwlock_init(lock.pointer, nil)
      return holding { work in
        pthread_rwlock_wrlock(lock.pointer)
        work()
        pthread_rwlock_unlock(lock.pointer)
      }
    case .permit:
      let semaphore = DispatchSemaphore(value: 1)
      return holding { work in
        semaphore.wait()
        work()
        semaphore.signal()
      }
    case .fileLock:
      // The two ends of a pipe lock the same file, which no other process has.
      let pipe = Pipe()
      @Sendable func withLock(_ end: FileHandle, _ work: Work) {
        flock(end.fileDescriptor, LOCK_EX)
        work()
        flock(end.fileDescriptor, LOCK_UN)
      }
      return Instance(
        setOff: { pool.async { withLock(pipe.fileHandleForReading, work) } },
        use: { withLock(pipe.fileHandleForWriting) {} })

    case .semaphoreWorker:
      let semaphore = DispatchSemaphore(value: 0)
      // The second signal comes when the thread is about to wait again.
      let signalTwice = {
        semaphore.signal()
        pool.asyncAfter(deadline: .now() + 0.25) { semaphore.signal() }
      }
      return worker({ for _ in 1...2 { semaphore.wait() } }, signal: signalTwice)
    case .workerOnQueue:
      let semaphore = DispatchSemaphore(value: 0)
      queue.async {
        semaphore.wait()
        work()
      }
      return Instance(setOff: { semaphore.signal() }, use: useQueue)
    case .conditionWorker:
      let (condition, isDue) = (NSCondition(), Locked(false))
      var instance = worker {
        condition.withLock { while !isDue.value { condition.wait() } }
      } signal: {
        condition.withLock {
          isDue.replace(with: true)
          condition.signal()
        }
      }
      instance.use = { condition.withLock {} }
      return instance
    case .posixSemaphoreWorker:
      #if canImport(Darwin)
        // Apple's systems have no unnamed ones.
        return Primitive.semaphoreWorker.make(work)
      #else
        let semaphore = Cell(sem_t())
        sem_init(semaphore.pointer, 0, 0)
        return worker({ sem_wait(semaphore.pointer) }, signal: { sem_post(semaphore.pointer) })
      #endif
    case .thread:
      let thread = Thread(block: work)
      return Instance(setOff: thread.start)

    case .timerSource:
      let timer = DispatchSource.makeTimerSource(queue: queue)
      timer.setEventHandler(handler: work)
      timer.resume()
      return source(timer) { timer.schedule(deadline: .now() + 0.25) }
    case .resumedTimerSource:
      let timer = DispatchSource.makeTimerSource(queue: queue)
      timer.setEventHandler(handler: work)
      timer.schedule(deadline: .now())
      return source(timer, setOff: timer.resume)
    case .dataSource:
      let data = DispatchSource.makeUserDataAddSource(queue: queue)
      data.setEventHandler(handler: work)
      data.resume()
      return source(data) { data.add(data: 1) }
    case .cancelHandler, .suspendedCancelHandler:
      let timer = DispatchSource.makeTimerSource(queue: queue)
      timer.setCancelHandler(handler: work)
      self == .cancelHandler ? timer.resume() : timer.cancel()
      return source(timer, setOff: self == .cancelHandler ? timer.cancel : timer.resume)
    case .readSource:
      let pipe = Pipe()
      let reader = DispatchSource.makeReadSource(
        fileDescriptor: pipe.fileHandleForReading.fileDescriptor, queue: queue)
      reader.setEventHandler { if pipe.readByte() { work() } }
      reader.setCancelHandler { withExtendedLifetime(pipe) {} }
      reader.resume()
      return source(reader, setOff: pipe.writeByte)
    case .signalSource:
      // The process ignores this signal unless a source listens for it.
      let listener = DispatchSource.makeSignalSource(signal: SIGWINCH, queue: queue)
      listener.setEventHandler(handler: work)
      listener.resume()
      return source(listener) { kill(getpid(), SIGWINCH) }
    case .pipeReader:
      let pipe = Pipe()
      return worker({ _ = pipe.readByte() }, signal: pipe.writeByte)
    case .socketReader, .pollingThread:
      var pair: [Int32] = [0, 0]
      #if os(Linux)
        socketpair(AF_UNIX, Int32(SOCK_STREAM.rawValue), 0, &pair)
      #else
        socketpair(AF_UNIX, SOCK_STREAM, 0, &pair)
      #endif
      let ends = pair.map { FileHandle(fileDescriptor: $0, closeOnDealloc: true) }
      return worker {
        var file = pollfd(fd: ends[0].fileDescriptor, events: Int16(POLLIN), revents: 0)
        if self == .pollingThread { poll(&file, 1, -1) }
        _ = ends[0].availableData
      } signal: {
        _ = send(ends[1].fileDescriptor, [1 as UInt8], 1, 0)
      }

    case .operation, .suspendedOperation, .dependentOperation, .operationCompletion:
      return makeOperation(work)

    case .timer:
      let timer = Timer(fire: .distantPast, interval: 0, repeats: false) { _ in work() }
      return Instance { RunLoop.main.add(timer, forMode: .default) }
    case .runLoopBlock: return Instance { RunLoop.main.perform(work) }

    case .task: return Instance { Task.detached(operation: work) }
    case .mainActorTask: return Instance { Task { @MainActor in work() } }
    case .actorCall:
      let worker = Worker()
      let use = {
        let done = DispatchSemaphore(value: 0)
        Task.detached { await worker.run { done.signal() } }
        done.wait()
      }
      return Instance(setOff: { Task { await worker.run(work) } }, use: use)
    case .continuation:
      let (waiting, isDue) = (Locked<UnsafeContinuation<Void, Never>?>(nil), Locked(false))
      let resumeIfDue: Work = { if isDue.value { waiting.replace(with: nil)?.resume() } }
      Task.detached {
        await withUnsafeContinuation { continuation in
          waiting.replace(with: continuation)
          resumeIfDue()
        }
        work()
      }
      return Instance {
        isDue.replace(with: true)
        resumeIfDue()
      }
    case .cancellationHandler:
      let (stream, input) = AsyncStream<Void>.makeStream()
      let task = Task.detached {
        for await _ in stream {}
        work()
      }
      return Instance(setOff: task.cancel, tearDown: input.finish)

    case .endOfThread:
      return Instance {
        Thread.detachNewThread { Thread.current.threadDictionary["resource"] = Resource(work) }
      }
    case .queueValue, .replacedQueueValue:
      let key = DispatchSpecificKey<Resource>()
      var owner = Optional(DispatchQueue(label: "owner"))
      owner?.setSpecific(key: key, value: Resource(work))
      return Instance {
        owner?.async {}
        if self == .queueValue { owner = nil }
        owner?.setSpecific(key: key, value: nil)
      }
    case .dataDeallocator:
      let byte = Cell(UInt8(0))
      var data = Optional(
        DispatchData(
          bytesNoCopy: UnsafeRawBufferPointer(start: byte.pointer, count: 1),
          deallocator: .custom(queue, { withExtendedLifetime(byte, work) })))
      return Instance(setOff: { if data != nil { data = nil } }, use: useQueue)
    case .channelCleanup:
      let pipe = Pipe()
      var channel = Optional(
        DispatchIO(
          type: .stream, fileDescriptor: pipe.fileHandleForReading.fileDescriptor, queue: queue
        ) {
          _ in withExtendedLifetime(pipe, work)
        })
      return Instance {
        channel?.close()
        channel = nil
      }
    case .isolatedDeinit:
      #if compiler(>=6.2)
        if #available(macOS 26, iOS 26, *) {
          var screen = Optional(Screen(work))
          return Instance { if screen != nil { screen = nil } }
        }
      #endif
      return Primitive.mainActorTask.make(work)
    case .leftInTask:
      return leaving { keep in
        Task {
          try? await Task.sleep(for: .seconds(3600))
          keep()
        }
      }
    case .leftInBlock: return leaving { queue.asyncAfter(deadline: .now() + 3600, execute: $0) }
    case .leftInTimer:
      return leaving { keep in
        let timer = Timer(fire: Date() + 3600, interval: 0, repeats: false) { _ in keep() }
        RunLoop.main.add(timer, forMode: .default)
      }
    case .leftInObserver:
      return leaving { keep in
        _ = NotificationCenter.default.addObserver(forName: .init("never"), object: nil, queue: nil)
        {
          _ in keep()
        }
      }
    case .leftInEvent: return leaving { Simulation.timeline.schedule(after: .seconds(3600), $0) }
    case .leftInStub:
      return leaving { keep in
        MockNetwork().stub("*").respond { _, _ in
          keep()
          throw URLError(.cancelled)
        }
      }
    }
  }

  private func makeOperation(_ work: @escaping Work) -> Instance {
    let (queue, operation, first) = (OperationQueue(), BlockOperation(), BlockOperation {})
    queue.maxConcurrentOperationCount = 1
    var instance = Instance { queue.addOperation(operation) }
    instance.use = { queue.addOperations([BlockOperation {}], waitUntilFinished: true) }
    if self == .operationCompletion {
      operation.completionBlock = work
    } else {
      operation.addExecutionBlock(work)
    }
    if self == .suspendedOperation {
      queue.isSuspended = true
      queue.addOperation(operation)
      instance.setOff = { queue.isSuspended = false }
    } else if self == .dependentOperation {
      operation.addDependency(first)
      queue.addOperation(operation)
      instance.setOff = { queue.addOperation(first) }
    }
    return instance
  }
}

/// A value of C's that stays at one address. Sendable because those that are used here are thread-safe.
private final class Cell<Value>: @unchecked Sendable {
  let pointer = UnsafeMutablePointer<Value>.allocate(capacity: 1)

  init(_ value: Value) { pointer.initialize(to: value) }
  deinit { pointer.deallocate() }
}

extension Pipe {
  fileprivate func writeByte() { _ = write(fileHandleForWriting.fileDescriptor, [1 as UInt8], 1) }

  fileprivate func readByte() -> Bool {
    var byte: UInt8 = 0
    return read(fileHandleForReading.fileDescriptor, &byte, 1) == 1
  }
}
