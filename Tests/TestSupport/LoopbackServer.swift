import Foundation
import UnderstudyCore

/// A real HTTP/1.1 server on 127.0.0.1, which writes the bytes that a test gives it.
package final class LoopbackServer: Sendable {
  package struct Request: Sendable {
    package var method: String
    package var target: String
    /// By lowercased name.
    package var headers: [String: String]
    package var body = Data()
  }

  package enum Step: Sendable {
    case write(Data)
    /// Stays silent until the client hangs up.
    case awaitClose
    case pause(TimeInterval)

    package static func raw(_ text: String) -> Step { .write(Data(text.utf8)) }

    package static func reply(_ status: String, _ headers: [String] = [], _ body: String = "")
      -> Step
    {
      reply(status, headers, bytes: Data(body.utf8))
    }

    package static func reply(_ status: String, _ headers: [String], bytes: Data) -> Step {
      .write(Data(head(status, headers + ["Content-Length: \(bytes.count)"]).utf8) + bytes)
    }

    package static func head(_ status: String, _ headers: [String]) -> String {
      (["HTTP/1.1 \(status)", "Connection: close"] + headers + ["", ""]).joined(separator: "\r\n")
    }
  }

  struct CannotListen: Error {}

  package let host: String
  private let received = Locked<[Request]>([])
  private let stop = Pipe()

  package var base: String { "http://" + host }
  package var requests: [Request] { received.value }

  package init(_ script: @escaping @Sendable (Request) -> [Step]) throws {
    #if canImport(Darwin)
      let listener = socket(AF_INET, SOCK_STREAM, 0)
    #else
      let listener = socket(AF_INET, Int32(SOCK_STREAM.rawValue), 0)
    #endif
    var address = sockaddr_in()
    address.sin_family = sa_family_t(AF_INET)
    address.sin_addr.s_addr = UInt32(0x7F00_0001).bigEndian
    var length = socklen_t(MemoryLayout<sockaddr_in>.size)
    let isListening = withUnsafeMutablePointer(to: &address) {
      $0.withMemoryRebound(to: sockaddr.self, capacity: 1) {
        bind(listener, $0, length) == 0 && listen(listener, 64) == 0
          && getsockname(listener, $0, &length) == 0
      }
    }
    guard isListening else { throw CannotListen() }
    host = "127.0.0.1:\(UInt16(bigEndian: address.sin_port))"
    Thread.detachNewThread { [received, stop = stop.fileHandleForReading] in
      var watched = [listener, stop.fileDescriptor].map {
        pollfd(fd: $0, events: Int16(POLLIN), revents: 0)
      }
      while poll(&watched, 2, -1) < 0 || watched[1].revents == 0 {
        guard watched[0].revents != 0, case let client = accept(listener, nil, nil), client >= 0
        else { continue }
        Thread.detachNewThread { Self.serve(client, received, script) }
      }
      close(listener)
      withExtendedLifetime(stop) {}
    }
  }

  deinit { try? stop.fileHandleForWriting.close() }

  private static func serve(
    _ socket: Int32, _ log: Locked<[Request]>, _ script: (Request) -> [Step]
  ) {
    defer { close(socket) }
    guard let request = readRequest(from: socket) else { return }
    log.withLock { $0.append(request) }
    for step in script(request) {
      switch step {
      case .write(let data):
        _ = data.withUnsafeBytes { send(socket, $0.baseAddress, $0.count, Int32(MSG_NOSIGNAL)) }
      case .pause(let seconds): Thread.sleep(forTimeInterval: seconds)
      case .awaitClose: _ = read(1, from: socket)
      }
    }
  }

  private static func readRequest(from socket: Int32) -> Request? {
    guard let start = readLine(from: socket)?.split(separator: " "), start.count == 3 else {
      return nil
    }
    var request = Request(method: String(start[0]), target: String(start[1]), headers: [:])
    while let parts = readLine(from: socket)?.split(separator: ":", maxSplits: 1), parts.count == 2
    {
      request.headers[parts[0].lowercased()] = parts[1].trimmingCharacters(in: .whitespaces)
    }
    if request.headers["transfer-encoding"] == "chunked" {
      while let size = readLine(from: socket).flatMap({ Int($0, radix: 16) }) {
        request.body += read(size + 2, from: socket).dropLast(2)
        if size == 0 { break }
      }
    } else {
      request.body = read(Int(request.headers["content-length"] ?? "") ?? 0, from: socket)
    }
    return request
  }

  private static func readLine(from socket: Int32) -> String? {
    var line = Data()
    while let byte = read(1, from: socket).first {
      if byte == 0x0A { return String(decoding: line.dropLast(), as: UTF8.self) }
      line.append(byte)
    }
    return nil
  }

  private static func read(_ count: Int, from socket: Int32) -> Data {
    guard count > 0 else { return Data() }
    var buffer = [UInt8](repeating: 0, count: count)
    let received = recv(socket, &buffer, count, Int32(MSG_WAITALL))
    return Data(buffer.prefix(max(received, 0)))
  }
}
