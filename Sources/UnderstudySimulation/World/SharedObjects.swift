import CUnderstudySimulation
import Foundation

/// What a simulation has in place of the objects that a process shares. Each is made at first use.
///
/// Sendable because `launch` is set only once, and weak reads are atomic.
final class SharedObjects: @unchecked Sendable {
  /// Sendable because `NotificationToken` is, and weak reads are atomic.
  private struct Observation: @unchecked Sendable {
    weak var token: NotificationToken?
    weak var block: ObserverBlock?
  }

  private final class ObserverBlock: Sendable {
    let call: @Sendable (Notification) -> Void

    init(_ call: @escaping @Sendable (Notification) -> Void) { self.call = call }
  }

  private let timeline: Timeline
  private let storage: DeviceStorage
  private weak var launch: Launch?
  private let objects = Locked<[String: AnyObject]>([:])
  private let observations = Locked<[Observation]>([])

  init(_ timeline: Timeline, of launch: Launch) {
    (self.timeline, storage, self.launch) = (timeline, launch.device.storage, launch)
  }

  /// Its observers are those of a mock center, which keeps their order and writes the transcript.
  var notificationCenter: NotificationCenter {
    #if canImport(Darwin)
      // An observer with a selector goes straight to the real center, so none is ever seen.
      launch?.startNotifications()
    #endif
    return center.notificationCenter
  }

  /// The default center, if anything has asked for it.
  var centerIfAny: NotificationCenter? { mockCenter?.notificationCenter }

  var defaults: DefaultsStore { object("defaults") { DefaultsStore(storage, on: timeline) } }

  var standardDefaults: UserDefaults {
    object("standard defaults") {
      SimulatedDefaults.make(suite: nil, in: defaults) ?? RealWork.run { .standard }
    }
  }

  var cookieStorage: HTTPCookieStorage { storage.cookies }

  /// A cache that the app sets lasts for this launch only.
  var cache: URLCache {
    get { object("cache") { storage.cache } }
    set { _ = objects.withLock { $0.updateValue(newValue, forKey: "cache") } }
  }

  /// A session of its own keeps a simulation's callbacks from queueing behind another test's.
  var session: URLSession {
    object("session") {
      let configuration = URLSessionConfiguration.ephemeral
      configuration.httpCookieStorage = cookieStorage
      // Where a session's own queue is outside the simulation, it cannot ask for the shared cache.
      configuration.urlCache = ExternalWork.seesAllQueues ? nil : cache
      return URLSession(configuration: configuration)
    }
  }

  /// The caller's own, if it is in a simulation. A static's initializer that takes one belongs to that.
  static func take<Object>(_ object: KeyPath<SharedObjects, Object>, as kind: Int = US_TOOK_OBJECT)
    -> Object?
  {
    us_take(UInt32(kind))
    return World.current?.objects[keyPath: object]
  }

  /// Returns a block for the real center to keep in place of the app's, or nil if the center is
  /// another. It does nothing, but the observer ends when it is released.
  func observe(
    _ name: Notification.Name?, from sender: Any?, on center: NotificationCenter,
    queue: OperationQueue?,
    _ block: @escaping @Sendable (Notification) -> Void
  ) -> (@Sendable (Notification) -> Void)? {
    guard let mock = mockCenter, mock.notificationCenter === center else { return nil }
    if name.map(SystemNotifications.names.contains) ?? true { launch?.startNotifications() }
    let (site, block) = (timeline.reporter.site, ObserverBlock(block))
    let token = mock.addObservation(
      of: name, from: sender.map { $0 as AnyObject }, fileID: site.fileID, filePath: site.filePath,
      line: site.line
    ) { notification in
      guard let queue, queue !== (MainThread.isCurrent ? .main : OperationQueue.current) else {
        return block.call(notification)
      }
      // The poster waits meanwhile.
      let (notification, done) = (UncheckedSendable(notification), DispatchSemaphore(value: 0))
      queue.addOperation {
        block.call(notification.value)
        done.signal()
      }
      done.wait()
    }
    observations.withLock { $0.append(Observation(token: token, block: block)) }
    return { _ in withExtendedLifetime(token) {} }
  }

  /// An observer that was never removed keeps its block, as it would on the real default center.
  func end() {
    for observation in observations.replace(with: []) {
      guard let token = observation.token else { continue }
      _ = observation.block.map(Unmanaged.passRetained)
      token.cancel()
    }
    objects.replace(with: [:])
  }

  private var mockCenter: MockNotificationCenter? {
    objects.withLock { $0["center"] } as? MockNotificationCenter
  }

  private var center: MockNotificationCenter {
    let site = timeline.reporter.site
    return object("center") {
      MockNotificationCenter(
        timeline: timeline, fileID: site.fileID, filePath: site.filePath, line: site.line)
    }
  }

  private func object<Object: AnyObject>(_ name: String, make: () -> Object) -> Object {
    if let known = objects.withLock({ $0[name] }) as? Object { return known }
    let new = make()
    objects.withLock { $0[name] = new }
    return new
  }
}
