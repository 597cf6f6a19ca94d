import Foundation

/// What this run has recorded under each name, so that tests that share one all keep theirs.
enum SharedRecordings {
  struct Recording {
    var entries: [HARWriter.Entry]
    /// The whole file is written again for each test, so it needs the answers of all.
    var redaction: Redaction
  }

  /// By path. The package's own tests bind it to stand for another run.
  @TaskLocal static var recorded = Locked<[String: Recording]>([:])

  static func wasRecorded(_ file: URL) -> Bool {
    recorded.withLock { $0[file.standardized.path] != nil }
  }

  /// Writes the file with these entries added to those of earlier tests.
  ///
  /// - Throws: `HARError`, before anything is written, if two tests got different answers to the same
  ///   request. Each replays from the start, so one would get the other's.
  static func add(_ entries: [HARWriter.Entry], to file: URL, options: Replay.Options) throws {
    try recorded.withLock { recorded in
      let known = recorded[file.standardized.path]
      var options = options
      options.redaction = known?.redaction.merged(with: options.redaction) ?? options.redaction
      let earlier = known?.entries ?? []
      var all = earlier + (earlier.isEmpty ? entries : [])
      if !earlier.isEmpty {
        all += try news(in: entries, after: earlier, file: file, options: options)
      }
      try HARWriter.write(all, to: file, redaction: options.redaction)
      recorded[file.standardized.path] = Recording(entries: all, redaction: options.redaction)
    }
  }

  private static func news(
    in entries: [HARWriter.Entry], after earlier: [HARWriter.Entry], file: URL,
    options: Replay.Options
  ) throws -> [HARWriter.Entry] {
    var redactor = try HARWriter.redactor(for: earlier + entries, in: file, options.redaction)
    func key(_ entry: HARWriter.Entry) -> [RequestValues.Values] {
      let request = redactor.erase(entry.request)
      let (url, headers) = (URLParts(request.url ?? ""), HeaderFields(request.headers))
      return [
        ["\(entry.record.request.method)": "\(url.scheme) \(url.host) \(url.port ?? 0)"],
        RequestValues.address(
          url, header: { headers[$0] }, matching: options.matching.withoutClosure),
        RequestValues.body(request.body, contentType: request.contentType),
      ]
    }
    func answer(_ entry: HARWriter.Entry) -> (Int, Data) {
      (entry.status, redactor.erase(entry.response).body)
    }
    let known = Dictionary(grouping: earlier, by: key)
    var repeats: [[RequestValues.Values]: Int] = [:]
    return try entries.filter { entry in
      let key = key(entry)
      guard let others = known[key] else { return true }
      defer { repeats[key, default: 0] += 1 }
      guard answer(entry) == answer(others[min(repeats[key] ?? 0, others.count - 1)]) else {
        throw HARError(
          file,
          "Another test has recorded a different answer to \(entry.record.request.summary) under this "
            + "name, and that was kept. Give each test and test case a name of its own.")
      }
      return false
    }
  }
}
