import Foundation

/// The values of a simulation's `UserDefaults`, by suite. Those that are set belong to the device, and
/// those that are registered to one launch.
final class DefaultsStore: Sendable {
  /// The suite that `UserDefaults.standard` has.
  static let standardSuite = Bundle.main.bundleIdentifier ?? ProcessInfo.processInfo.processName

  let domains: Locked<[String: [String: Any]]>
  let registered = Locked<[String: Any]>([:])
  private let timeline: Timeline

  init(_ storage: DeviceStorage, on timeline: Timeline) {
    (domains, self.timeline) = (storage.defaults, timeline)
  }

  func value(forKey key: String, in suite: String?) -> Any? {
    domains.withLock { $0[suite ?? Self.standardSuite]?[key] }
  }

  func set(_ value: Any?, forKey key: String, in suite: String?) {
    let stored = value.flatMap { storedForm(of: $0, forKey: key) }
    guard stored != nil || value == nil else { return }
    domains.withLock { $0[suite ?? Self.standardSuite, default: [:]][key] = stored }
  }

  func storedForm(of values: [String: Any]) -> [String: Any] {
    values.reduce(into: [:]) { $0[$1.key] = storedForm(of: $1.value, forKey: $1.key) }
  }

  /// A copy in the types in which the real defaults give the value back. Nil fails the test.
  private func storedForm(of value: Any, forKey key: String) -> Any? {
    if let stored = Self.propertyList(value) { return stored }
    timeline.fail(
      "UserDefaults cannot store the \(type(of: value)) for \(key.debugDescription), and would trap. "
        + "Store a property list, such as Data.", calledFrom: .empty)
    return nil
  }

  #if canImport(Darwin)
    private static func propertyList(_ value: Any) -> Any? {
      guard PropertyListSerialization.propertyList(value, isValidFor: .binary) else { return nil }
      return try? PropertyListSerialization.propertyList(
        from: PropertyListSerialization.data(fromPropertyList: value, format: .binary, options: 0),
        format: nil)
    }
  #else
    /// Foundation on Linux gives back Swift's own types, with every integer as an `Int` if it fits.
    private static func propertyList(_ value: Any, isNested: Bool = false) -> Any? {
      switch value as AnyObject {
      case let number as NSNumber: return unboxed(number)
      case let text as NSString: return text.description
      case let data as NSData: return Data(referencing: data)
      case let date as NSDate:
        return Date(timeIntervalSinceReferenceDate: date.timeIntervalSinceReferenceDate)
      case let url as NSURL where !isNested: return url.absoluteURL?.path
      case let array as NSArray:
        let elements = array.compactMap { propertyList($0, isNested: true) }
        return elements.count == array.count ? elements : nil
      case let dictionary as NSDictionary:
        var entries: [String: Any] = [:]
        for case (let key as String, let value) in dictionary {
          entries[key] = propertyList(value, isNested: true)
        }
        return entries.count == dictionary.count ? entries : nil
      default: return nil
      }
    }

    private static func unboxed(_ number: NSNumber) -> Any {
      if number === NSNumber(value: true) || number === NSNumber(value: false) {
        return number.boolValue
      }
      switch String(cString: number.objCType) {
      case "f": return number.floatValue
      case "d": return number.doubleValue
      case "Q" where number.uint64Value > Int.max: return number.uint64Value
      default: return number.intValue
      }
    }
  #endif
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
      ?? store?.registered.withLock { $0[key] }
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

  #if canImport(Darwin)
    /// Apple's own method keeps a file's URL as its path, and archives any other.
    override func set(_ url: URL?, forKey key: String) {
      guard let url, !url.isFileURL else { return set(url?.path as Any?, forKey: key) }
      let data = try? NSKeyedArchiver.archivedData(withRootObject: url, requiringSecureCoding: true)
      set(data as Any?, forKey: key)
    }
  #endif

  override func removeObject(forKey key: String) { set(nil as Any?, forKey: key) }

  override func register(defaults: [String: Any]) {
    guard let values = store?.storedForm(of: defaults) else { return }
    store?.registered.withLock { $0.merge(values) { $1 } }
  }

  override func addSuite(named name: String) { added.withLock { $0.append(name) } }

  override func removeSuite(named name: String) { added.withLock { $0.removeAll { $0 == name } } }

  override func dictionaryRepresentation() -> [String: Any] {
    let suites = added.value + [suite ?? DefaultsStore.standardSuite]
    guard let store else { return [:] }
    let domains = store.domains.value
    return suites.reduce(store.registered.value) { $0.merging(domains[$1] ?? [:]) { $1 } }
  }

  override func persistentDomain(forName name: String) -> [String: Any]? {
    store?.domains.withLock { $0[name] }
  }

  override func setPersistentDomain(_ domain: [String: Any], forName name: String) {
    replace(name, with: store?.storedForm(of: domain))
  }

  override func removePersistentDomain(forName name: String) { replace(name, with: nil) }

  override func synchronize() -> Bool { true }

  private func replace(_ name: String, with domain: [String: Any]?) {
    store?.domains.withLock { $0[name] = domain }
    NotificationCenter.default.post(name: Self.didChangeNotification, object: self)
  }
}
