import Foundation
import TestSupport
import Testing
import UnderstudySimulation

private func folder(_ directory: FileManager.SearchPathDirectory) -> URL {
  FileManager.default.urls(for: directory, in: .userDomainMask)[0]
}

private func folders() -> [URL] {
  [FileManager.default.temporaryDirectory]
    + [.documentDirectory, .cachesDirectory, .applicationSupportDirectory].map(folder)
}

/// The seconds from the start of the simulation to the item's creation, and to its last change.
private func times(of item: URL) throws -> [TimeInterval?] {
  let attributes = try FileManager.default.attributesOfItem(atPath: item.path)
  return [FileAttributeKey.creationDate, .modificationDate].map {
    (attributes[$0] as? Date)?.timeIntervalSince(Timeline.defaultStart)
  }
}

private enum Statics {
  static let outbox = folder(.documentDirectory).appendingPathComponent("outbox")
}

@Suite struct DeviceFileTests {
  @Test func foldersStartEmptyAndGoWithTheDevice() async throws {
    var all = folders()
    for _ in 1...2 {
      let own = try await Simulation.run { _ in
        MockNetwork().stub("*").text("")
        _ = try await URLSession.shared.data(from: #require(URL(string: "https://example.com")))
        for folder in folders() {
          #expect(try FileManager.default.contentsOfDirectory(atPath: folder.path) == [])
          try Data().write(to: folder.appendingPathComponent("file"))
        }
        chmod(folder(.cachesDirectory).path, 0o500)
        return folders()
      }
      #expect(!own.contains { FileManager.default.fileExists(atPath: $0.path) })
      all += own
    }
    #expect(Set(all).count == 12)
  }

  // On Apple's systems Foundation expands a tilde out of reach, and Linux has no stand-in for the rest.
  @Test(.simulated, .enabled(if: reachesLibraries)) func everySpellingAgrees() throws {
    let (files, home) = (FileManager(), NSHomeDirectory())
    #expect(NSTemporaryDirectory() == files.temporaryDirectory.path + "/")
    #expect(getenv("TMPDIR").map { String(cString: $0) } == URL.temporaryDirectory.path)
    #expect(NSString(string: "~/Documents").expandingTildeInPath == folder(.documentDirectory).path)
    #expect(
      NSSearchPathForDirectoriesInDomains(.cachesDirectory, .userDomainMask, true) == [
        home + "/Library/Caches"
      ])
    let support = try files.url(
      for: .applicationSupportDirectory, in: .userDomainMask, appropriateFor: nil, create: true)
    #expect(support.path == home + "/Library/Application Support")
  }

  @Test(.simulated, .enabled(if: isDebugBuild), arguments: 1...2)
  func aStaticPathIsMadeAnew(_: Int) throws {
    #expect(Statics.outbox.deletingLastPathComponent() == folder(.documentDirectory))
  }

  @Test func anyOtherPathIsUntouched() async throws {
    let outside = FileManager.default.temporaryDirectory.appendingPathComponent("\(UUID())")
    try FileManager.default.createDirectory(at: outside, withIntermediateDirectories: true)
    defer { try? FileManager.default.removeItem(at: outside) }
    try await Simulation.run { _ in
      try Data().write(to: outside.appendingPathComponent("file"))
      try FileManager.default.createSymbolicLink(
        at: folder(.cachesDirectory).appendingPathComponent("link"), withDestinationURL: outside)
    }
    #expect(try FileManager.default.contentsOfDirectory(atPath: outside.path) == ["file"])
    #expect(try times(of: outside)[1] != 0)
  }

  @Test(.simulated) func filesAndFoldersHaveVirtualDates() async throws {
    let parent = folder(.cachesDirectory).appendingPathComponent("images")
    let (file, other) = (parent.appendingPathComponent("a"), parent.appendingPathComponent("b"))
    func expect(_ item: URL, created: TimeInterval, changed: TimeInterval) throws {
      let times = try times(of: item)
      #expect(times[1] == changed, "\(item.lastPathComponent)")
      // In Apple's ways on Linux a file's creation date cannot be set.
      if reachesLibraries { #expect(times[0] == created, "\(item.lastPathComponent)") }
    }

    try await Task.sleep(for: .seconds(1))
    try FileManager.default.createDirectory(at: parent, withIntermediateDirectories: true)
    try await Task.sleep(for: .seconds(1))
    try Data("1".utf8).write(to: file)
    try await Task.sleep(for: .seconds(1))
    try Data("2".utf8).write(to: file)
    try expect(file, created: 2, changed: 3)
    try expect(parent, created: 1, changed: 2)

    try await Task.sleep(for: .seconds(1))
    try Data("3".utf8).write(to: file, options: .atomic)
    try await Task.sleep(for: .seconds(1))
    try FileManager.default.moveItem(at: file, to: other)
    try expect(other, created: 4, changed: 4)
    try expect(parent, created: 1, changed: 5)

    try await Task.sleep(for: .seconds(1))
    try FileManager.default.removeItem(at: other)
    try expect(parent, created: 1, changed: 6)
    try Data().write(to: other)
    try expect(other, created: 6, changed: 6)
  }

  // In Apple's ways on Linux, `resourceValues` has no stand-in, and a creation date cannot be set.
  @Test(.simulated, .enabled(if: reachesLibraries)) func resourceValuesAreVirtualToo() async throws
  {
    let file = folder(.cachesDirectory).appendingPathComponent("a")
    try Data("1".utf8).write(to: file)
    try await Task.sleep(for: .seconds(60))
    _ = try Data(contentsOf: file)
    let values = try file.resourceValues(forKeys: [.creationDateKey, .contentAccessDateKey])
    #expect(values.creationDate == Timeline.defaultStart)
    let accessed = try #require(values.contentAccessDate)
    #expect((Timeline.defaultStart...Date()).contains(accessed))
  }
}

@Suite struct DefaultsTests {
  private static func values() -> [Any] {
    [
      5, Int64(5), Int32(-5), UInt8(5), UInt64.max, true, 1.5, Float(2.5), 2.0, "12", "yes",
      Data([1]), Timeline.defaultStart, NSNumber(value: 7), NSString(string: "text"),
      [Int64(1), 2],
      ["a": [UInt8(1)], "b": "c"] as [String: Any], [String](),
    ]
  }

  private static func readings(of defaults: UserDefaults, key: String) -> String {
    let object = defaults.object(forKey: key)
    let readings: [Any?] = [
      object is Int, object is Bool, object is Double, object as? Date, object as? UInt64,
      object as? [Int], defaults.integer(forKey: key), defaults.double(forKey: key),
      defaults.bool(forKey: key), defaults.string(forKey: key), defaults.data(forKey: key),
      defaults.stringArray(forKey: key), defaults.dictionary(forKey: key)?["a"] as? [Int],
      object is Data ? nil : defaults.url(forKey: key),
    ]
    return "\(readings)"
  }

  private static func readingsOfAll() throws -> [String] {
    let name = "Understudy.DefaultsTests.\(UUID())"
    let defaults = try #require(UserDefaults(suiteName: name))
    defer { defaults.removePersistentDomain(forName: name) }
    var all = values().enumerated().flatMap { index, value in
      defaults.set(value, forKey: "set")
      defaults.register(defaults: ["\(name).\(index)": value])
      return [readings(of: defaults, key: "set"), readings(of: defaults, key: "\(name).\(index)")]
    }
    defaults.set(URL(fileURLWithPath: "/a b"), forKey: "set")
    all.append(readings(of: defaults, key: "set"))
    defaults.set(3, forKey: "set")
    return all + [readings(of: defaults, key: "set")]
  }

  @Test func everyTypeReadsBackAsFromTheRealOnes() async throws {
    let real = try Self.readingsOfAll()
    let simulated = try await Simulation.run { _ in try Self.readingsOfAll() }
    for (simulated, real) in zip(simulated, real) { #expect(simulated == real) }
  }

  @Test(.simulated) func aValueIsCopied() {
    let list = NSMutableArray(array: ["a"])
    UserDefaults.standard.set(list, forKey: "list")
    list.add("b")
    #expect(UserDefaults.standard.stringArray(forKey: "list") == ["a"])
  }
}
