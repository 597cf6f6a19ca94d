#if !REACHES_LIBRARIES
  import CUnderstudySimulation
  import Foundation

  /// A call of a swizzled method, and what the simulation makes of it.
  struct Message {
    let raw: UnsafeMutablePointer<us_message>

    init(_ raw: UnsafeMutablePointer<us_message>) { self.raw = raw }

    /// Returns false to have the original called.
    func receive() -> Bool {
      guard let world = World.current ?? SimulationQueue.active.last?.world else { return false }
      switch raw.pointee.purpose {
      case .defaultCenter: return answer(world.objects.notificationCenter)
      case .observe: return observe(in: world)
      case .standardDefaults: return answer(world.objects.standardDefaults)
      case .suite: return makeSuite(in: world)
      case .cookies: return answer(world.objects.cookieStorage)
      case .cache: return answer(world.objects.cache)
      case .setCache: world.objects.cache = object(\.first) ?? world.objects.cache
      case .sharedSession: return answer(world.objects.session)
      case .makeSession, .addOperation, .addOperations, .addBlock, .startOperation,
        .awaitOperations:
        return world.timeline.participant(make: SwizzledOperations.init).receive(self, in: world)
      case .makeTimer, .scheduleTimer, .addTimer, .perform, .performInModes, .run, .runUntil,
        .runOnce:
        return SwizzledRunLoops(world).receive(self)
      case .takeLock, .tryLock, .unlock, .awaitSignal: return SwizzledLocks.receive(self)
      // The C code handles these itself.
      case .signal, .broadcast: return false
      case .runsOutside: callOriginal()
      case .makeExpectation, .expectNotification, .fulfill, .awaitExpectations,
        .awaitExpectationsAsync:
        #if canImport(XCTest)
          return world.timeline.participant(make: SwizzledExpectations.init).receive(
            self, in: world)
        #else
          return false
        #endif
      case .sleepFor: return sleep(for: VirtualClock.delay(seconds: raw.pointee.seconds), in: world)
      case .sleepUntil: return sleep(for: delay(until: \.first), in: world)
      case .uptime: raw.pointee.seconds = world.clock.uptime.timeInterval
      case .deviceValue:
        return SwizzledDevice(message: self, launch: world.launch).answerWithValue()
      case .format: return SwizzledDevice(message: self, launch: world.launch).format()
      case .configureFormatter: return false
      case .readFileDates:
        FileDateSweep.run()
        return false
      case .staysReal:
        world.failBecauseReal(
          "\(String(cString: raw.pointee.class_name))'s \(selector.drop { $0 == "+" })")
        return false
      }
      return true
    }

    // MARK: Its parts

    typealias Part = WritableKeyPath<us_message, UnsafeMutableRawPointer?>

    var selector: String { String(cString: raw.pointee.selector) }

    func object<Object>(_ part: Part) -> Object? {
      raw.pointee[keyPath: part].flatMap {
        Unmanaged<AnyObject>.fromOpaque($0).takeUnretainedValue() as? Object
      }
    }

    /// Only the lowest byte of the register that holds a `BOOL` is defined.
    func flag(_ part: Part) -> Bool { UInt(bitPattern: raw.pointee[keyPath: part]) & 0xFF != 0 }

    func delay(until part: Part) -> Duration? {
      (object(part) as NSDate?).flatMap {
        VirtualClock.delay(
          seconds: $0.timeIntervalSinceReferenceDate - Date().timeIntervalSinceReferenceDate)
      }
    }

    /// Calls the original, with other objects for some of its arguments.
    @discardableResult
    func callOriginal(with changes: [Part: AnyObject] = [:]) -> Bool {
      for (part, object) in changes {
        raw.pointee[keyPath: part] = Unmanaged.passUnretained(object).toOpaque()
      }
      withExtendedLifetime(changes) { RealWork.run { raw.pointee.call_original(raw) } }
      return true
    }

    /// Something else must keep the object alive.
    func answer(_ object: AnyObject) -> Bool {
      raw.pointee.result = Unmanaged.passUnretained(object).toOpaque()
      return true
    }

    func answer(isTrue: Bool) -> Bool {
      raw.pointee.result = UnsafeMutableRawPointer(bitPattern: isTrue ? 1 : 0)
      return true
    }

    // MARK: The simple ones

    private func sleep(for delay: Duration?, in world: World) -> Bool {
      world.blocking.wait(on: .sleep, key: nil, timeout: delay) { false } != .left
    }

    private func makeSuite(in world: World) -> Bool {
      guard let blank: UserDefaults = object(\.receiver), type(of: blank) == UserDefaults.self,
        let own = SimulatedDefaults.make(
          suite: (object(\.first) as NSString?)?.description, in: world.objects.defaults)
      else { return false }
      // An initializer takes over one reference, and gives one back.
      Unmanaged.passUnretained(blank).release()
      return answer(Unmanaged.passRetained(own).takeUnretainedValue())
    }

    private func observe(in world: World) -> Bool {
      typealias Observer = @convention(block) (AnyObject) -> Void
      guard let center: NotificationCenter = object(\.receiver) else { return false }
      let block = SubmittedBlock(raw.pointee.fourth)
      let name = (object(\.first) as NSString?).map { Notification.Name($0.description) }
      let own = world.objects.observe(
        name, from: object(\.second) as AnyObject?, on: center, queue: object(\.third)
      ) {
        unsafeBitCast(block.pointer, to: Observer.self)($0 as AnyObject)
      }
      guard let own else { return false }
      let keeper: Observer = { _ in withExtendedLifetime(own) {} }
      (raw.pointee.third, raw.pointee.fourth) = (
        nil, unsafeBitCast(keeper, to: UnsafeMutableRawPointer.self)
      )
      return withExtendedLifetime(keeper) { callOriginal() }
    }
  }
#endif
