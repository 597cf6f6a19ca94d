#if !REACHES_LIBRARIES
  import CUnderstudySimulation
  import Foundation

  /// Has the operations that a simulation adds, and the callbacks of its sessions, run inside it.
  ///
  /// The real queue still decides when each starts. That start is then turned into a job.
  final class SwizzledOperations: Sendable {
    /// The operations and queues that are the simulation's. Each is kept, so that its address stays its own.
    private let owned = Locked<[ObjectIdentifier: AnyObject]>([:])
    /// Stands for the main one, which nothing serves while a synchronous test waits.
    private let main = OperationQueue()

    init() {
      main.maxConcurrentOperationCount = 1
      own(main)
    }

    func receive(_ message: Message, in world: World) -> Bool {
      let purpose = message.raw.pointee.purpose
      switch purpose {
      case .makeSession: return makeSession(message, in: world)
      case .startOperation:
        return SimulationContext.current == nil
          && message.object(\.receiver).map { start($0, in: world) } == true
      case .awaitOperations:
        let queue = (message.object(\.receiver) as OperationQueue?).map(standIn)
        return wait(
          for: queue?.operations ?? message.object(\.receiver).map { [$0] } ?? [], in: world)
      default:
        guard let queue = (message.object(\.receiver) as OperationQueue?).map(standIn) else {
          return false
        }
        let operations: [Operation] =
          purpose == .addBlock
          ? [BlockOperation { [block = SubmittedBlock(message.raw.pointee.first)] in block.run() }]
          : message.object(\.first) ?? message.object(\.first).map { [$0] } ?? []
        for operation in operations {
          own(operation)
          if us_overrides_start(Unmanaged.passUnretained(operation).toOpaque()) {
            world.failBecauseReal("\(type(of: operation)), which overrides start(),")
          }
        }
        let waits = purpose == .addOperations && message.flag(\.second)
        RealWork.run { queue.addOperations(operations, waitUntilFinished: false) }
        if waits, !wait(for: operations, in: world) {
          RealWork.run { for operation in operations { operation.waitUntilFinished() } }
        }
        return true
      }
    }

    /// Returns false if the caller must really wait.
    private func wait(for operations: [Operation], in world: World) -> Bool {
      world.blocking.poll("an operation") { RealWork.run { operations.allSatisfy(\.isFinished) } }
        != .left
    }

    private func start(_ operation: Operation, in world: World) -> Bool {
      let queue = OperationQueue.current
      let isOwned = owned.withLock { owned in
        owned.removeValue(forKey: ObjectIdentifier(operation)) != nil
          || queue.flatMap { owned[ObjectIdentifier($0)] } != nil
      }
      guard isOwned else { return false }
      let target = queue === main ? DispatchQueue.main : queue?.underlyingQueue ?? .global()
      let finish = {
        operation.cancel()
        RealWork.run(operation.start)
      }
      world.queues.submit(to: SystemQueue(target), ifDropped: finish, operation.start)
      return true
    }

    private func makeSession(_ message: Message, in world: World) -> Bool {
      guard
        let configuration = (message.object(\.first) as URLSessionConfiguration?)?.copy()
          as? URLSessionConfiguration
      else { return false }
      if configuration.httpCookieStorage === RealWork.run({ HTTPCookieStorage.shared }) {
        configuration.httpCookieStorage = world.objects.cookieStorage
      }
      if configuration.urlCache === RealWork.run({ URLCache.shared }) {
        configuration.urlCache = world.objects.cache
      }
      let hasDelegate = message.selector.hasSuffix("Queue:")
      let given = (hasDelegate ? message.object(\.third) as OperationQueue? : nil).map(standIn)
      let queue = given ?? OperationQueue()
      if given == nil { queue.maxConcurrentOperationCount = 1 }
      own(queue)
      if hasDelegate {
        return message.callOriginal(with: [\.first: configuration, \.third: queue])
      }
      let session = RealWork.run {
        URLSession(configuration: configuration, delegate: nil, delegateQueue: queue)
      }
      own(session)
      return message.answer(session)
    }

    private func standIn(for queue: OperationQueue) -> OperationQueue {
      queue === OperationQueue.main ? main : queue
    }

    private func own(_ object: AnyObject) {
      owned.withLock { $0[ObjectIdentifier(object)] = object }
    }
  }
#endif
