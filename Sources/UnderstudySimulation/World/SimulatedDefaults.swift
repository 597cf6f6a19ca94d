import Foundation

/// The values of one simulation's `UserDefaults`, by suite.
final class DefaultsStore: Sendable {
  struct State {
    var domains: [String: [String: Any]] = [:]
    var registered: [String: Any] = [:]

  }

  /// The suite that `UserDefaults.standard` has.
  static let standardSuite = Bundle.main.bundleIdentifier ?? ProcessInfo.processInfo.processName

  let state = Locked(State())
  private let timeline: Timeline

  init(_ timeline: Timeline) { self.timeline = timeline }

  func value(forKey key: String, in suite: String?) -> Any? {
    state.withLock { $0.domains[suite ?? Self.standardSuite]?[key] }
  }

  func set(_ value: Any?, forKey key: String, in suite: String?) {
    if let value, !(value is URL),
      !PropertyListSerialization.propertyList(value, isValidFor: .binary)
    {
      return timeline.fail(
        "UserDefaults cannot store the \(type(of: value)) for \(key.debugDescription), and would trap. "
          + "Store a property list, such as Data.", calledFrom: .empty)
    }
    state.withLock { $0.domains[suite ?? Self.standardSuite, default: [:]][key] = value }
  }
}

/// A `UserDefaults` that keeps its values in a store. Foundation's typed methods call these.
final class SimulatedDefaults: UserDefaults {
  private var store: DefaultsStore?
  private var suite: String?
  private let added = Locked<[String]>([])

  static func make(suite: String?, in store: DefaultsStore) -> UserDefaults? {
    let defaults = RealWork.run { SimulatedDefaults(suiteName: "Understudy.Simulation") }
    defaults?.store = store
    defaults?.suite = suite
    return defaults
  }

  override func object(forKey key: String) -> Any? {
    volatileDomain(forName: Self.argumentDomain)[key]
      ?? ([suite] + added.value).lazy.compactMap { self.store?.value(forKey: key, in: $0) }.first
      ?? store?.state.withLock { $0.registered[key] }
  }

  override func set(_ value: Any?, forKey key: String) {
    #if canImport(Darwin)
      willChangeValue(forKey: key)
      defer {
        didChangeValue(forKey: key)
        NotificationCenter.default.post(name: Self.didChangeNotification, object: self)
      }
    #endif
    store?.set(value, forKey: key, in: suite)
  }

  override func removeObject(forKey key: String) { set(nil as Any?, forKey: key) }

  override func register(defaults: [String: Any]) {
    store?.state.withLock { $0.registered.merge(defaults) { $1 } }
  }

  override func addSuite(named name: String) { added.withLock { $0.append(name) } }

  override func removeSuite(named name: String) { added.withLock { $0.removeAll { $0 == name } } }

  override func dictionaryRepresentation() -> [String: Any] {
    let suites = added.value + [suite ?? DefaultsStore.standardSuite]
    return store?.state.withLock { state in
      suites.reduce(state.registered) { $0.merging(state.domains[$1] ?? [:]) { $1 } }
    } ?? [:]
  }

  override func persistentDomain(forName name: String) -> [String: Any]? {
    store?.state.withLock { $0.domains[name] }
  }

  override func setPersistentDomain(_ domain: [String: Any], forName name: String) {
    replace(name, with: domain)
  }

  override func removePersistentDomain(forName name: String) { replace(name, with: nil) }

  override func synchronize() -> Bool { true }

  private func replace(_ name: String, with domain: [String: Any]?) {
    store?.state.withLock { $0.domains[name] = domain }
    NotificationCenter.default.post(name: Self.didChangeNotification, object: self)
  }
}
