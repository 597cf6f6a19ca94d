#if os(Linux)
  import Foundation
  import Testing

  /// Whether this is the process that `outputOfTests` starts. Tests that fail for real run only there.
  package let isFailingOnPurpose =
    ProcessInfo.processInfo.environment["UNDERSTUDY_FAIL_ON_PURPOSE"] != nil

  /// Runs this test binary again, and returns the lines that it prints.
  package func outputOfTests(
    _ arguments: [String], environment: [String: String] = [:], exitingWith status: Int32 = 1,
    sourceLocation: SourceLocation = #_sourceLocation
  ) async throws -> [String] {
    let log = FileManager.default.temporaryDirectory.appendingPathComponent(UUID().uuidString)
    try Data().write(to: log)
    defer { try? FileManager.default.removeItem(at: log) }
    let child = Process()
    child.executableURL = Bundle.main.executableURL
    child.arguments = arguments
    child.environment = ProcessInfo.processInfo.environment
      .merging(["UNDERSTUDY_FAIL_ON_PURPOSE": "1", "UNDERSTUDY_SEED": "", "UNDERSTUDY_EXPLORE": ""])
    { $1 }
    .merging(environment) { $1 }
    let handle = try FileHandle(forWritingTo: log)
    (child.standardOutput, child.standardError) = (handle, handle)
    try await withCheckedThrowingContinuation { (done: CheckedContinuation<Void, any Error>) in
      child.terminationHandler = { _ in done.resume() }
      do { try child.run() } catch { done.resume(throwing: error) }
    }
    let output = try String(contentsOf: log, encoding: .utf8)
    #expect(
      child.terminationReason == .exit && child.terminationStatus == status, "\(output)",
      sourceLocation: sourceLocation)
    return output.components(separatedBy: "\n")
  }

  /// The number of the line that ends with the comment `mark`, in a file beside the caller's.
  package func line(marked mark: String, in name: String, besides path: String = #filePath) throws
    -> Int
  {
    let file = URL(fileURLWithPath: path).deletingLastPathComponent().appendingPathComponent(name)
    let lines = try String(contentsOf: file, encoding: .utf8).components(separatedBy: "\n")
    return try #require(lines.firstIndex { $0.hasSuffix("// " + mark) }) + 1
  }
#else
  package let isFailingOnPurpose = false
#endif
