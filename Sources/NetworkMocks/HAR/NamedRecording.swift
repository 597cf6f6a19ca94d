import Foundation

/// Finds the file of `useRecording`, and decides whether it is replayed or recorded.
struct NamedRecording {
  /// The value of `UNDERSTUDY_RECORD`.
  @TaskLocal static var mode = ProcessInfo.processInfo.environment["UNDERSTUDY_RECORD"] ?? ""

  let file: URL
  let isToBeRecorded: Bool

  init(_ name: String, hosts: [String], near sourceFile: String) throws {
    let mode = Self.mode
    guard ["", "missing", "all"].contains(mode) else {
      throw Misuse("UNDERSTUDY_RECORD is \(mode.quoted). Set it to missing or all, or unset it.")
    }
    guard !name.isEmpty else { throw Misuse("The recording has no name. Pass one.") }
    // A host that is written wrongly should show now, and not on the day of the next recording.
    if !hosts.isEmpty { _ = try PassThrough(hosts: hosts, recorder: nil) }
    let places = Fixture.places(of: name.hasSuffix(".har") ? name : name + ".har", near: sourceFile)
    let found = places.first { FileManager.default.fileExists(atPath: $0.path) }
    isToBeRecorded =
      !hosts.isEmpty
      && (mode == "all" || mode == "missing" && found.map(SharedRecordings.wasRecorded) ?? true)
    guard let file = found ?? (isToBeRecorded ? places.first : nil) else {
      throw Misuse(
        Wording.paragraphs(
          "There is no recording named \(name.quoted).",
          "Looked for:\n" + Wording.list(places.map(\.path), numbered: false),
          "To record it, \(hosts.isEmpty ? "name the real hosts in hosts: and " : "")run the test "
            + "once with this in its environment:\n  UNDERSTUDY_RECORD=missing"))
    }
    self.file = file
  }
}
