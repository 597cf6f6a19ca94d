import Foundation
import NetworkMocks
import TestSupport
import Testing

@Suite struct DownloadTests {
  /// Sendable because `Locked` guards its state.
  private final class Log: NSObject, URLSessionDownloadDelegate, @unchecked Sendable {
    let calls = Locked<[String]>([])
    let completed = Wait<Void>()

    func urlSession(
      _ session: URLSession, downloadTask: URLSessionDownloadTask, didWriteData: Int64,
      totalBytesWritten: Int64, totalBytesExpectedToWrite: Int64
    ) {
      calls.withLock { $0.append("\(totalBytesWritten) of \(totalBytesExpectedToWrite)") }
    }

    func urlSession(
      _ session: URLSession, downloadTask: URLSessionDownloadTask, didFinishDownloadingTo file: URL
    ) {
      calls.withLock { $0.append((try? String(contentsOf: file, encoding: .utf8)) ?? "no file") }
    }

    func urlSession(
      _ session: URLSession, task: URLSessionTask, didCompleteWithError error: (any Error)?
    ) {
      calls.withLock { $0.append(error == nil ? "done" : "failed") }
      completed.answer(())
    }
  }

  private let network = MockNetwork()

  @Test(arguments: ["audio", ""])
  func anAwaitedDownloadEndsInAFile(body: String) async throws {
    network.stub("/old").redirect(to: "/a")
    network.stub("/a").text(body)
    let (file, response) = try await network.session.download(from: url("/old"))
    #expect(try Data(contentsOf: file) == Data(body.utf8) && response.url == url("/a"))
  }

  @Test func aHandlerGetsTheFileOrTheError() async throws {
    network.stub("/a").text("audio").then().fail(.timedOut)
    var results: [String] = []
    for _ in 1...2 {
      let done = Wait<String>()
      network.session.downloadTask(with: url("/a")) { file, _, error in
        done.answer(
          file.flatMap { try? String(contentsOf: $0, encoding: .utf8) }
            ?? "\((error as? URLError)?.code == .timedOut)")
      }.resume()
      results.append(try await done.awaited())
    }
    #expect(results == ["audio", "true"])
  }

  #if os(Linux)
    @Test(arguments: [false, true])
    func aDelegateHearsOfProgress(isDropped: Bool) async throws {
      let stub = network.stub("/a").header("Content-Length", "5").chunks(["au", "dio"])
      if isDropped { stub.dropConnection(afterBytes: 2) }
      let log = Log()
      let task = URLSession(configuration: network.configuration, delegate: log, delegateQueue: nil)
        .downloadTask(with: url("/a"))
      task.resume()
      try await log.completed.awaited()
      #expect(
        log.calls.value
          == (isDropped ? ["2 of 5", "failed"] : ["2 of 5", "5 of 5", "audio", "done"]))
      #expect(task.countOfBytesReceived == (isDropped ? 2 : 5))
    }
  #endif
}
