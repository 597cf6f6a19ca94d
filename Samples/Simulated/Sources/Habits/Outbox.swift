import Foundation

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

/// Sends check-ins to the server in order, and keeps them in a file until they have arrived.
@MainActor public final class Outbox {
  /// The check-ins that the server does not have yet.
  public private(set) var pending: [String]

  private let file: URL
  private var isSending = false

  /// Goes on with what the last launch has left.
  public init() throws {
    file = try FileManager.default.url(
      for: .applicationSupportDirectory, in: .userDomainMask, appropriateFor: nil, create: true
    ).appendingPathComponent("outbox.json")
    let hasFile = FileManager.default.fileExists(atPath: file.path)
    pending = hasFile ? try JSONDecoder().decode([String].self, from: Data(contentsOf: file)) : []
    startSending()
  }

  /// Saves a check-in, and sends it as soon as that works.
  public func add(_ habit: String) throws {
    pending.append(habit)
    try save()
    startSending()
  }

  private func startSending() {
    guard !isSending else { return }
    isSending = true
    Task {
      defer { isSending = false }
      while let habit = pending.first {
        if await send(habit) {
          pending.removeFirst()
          try save()
        } else {
          try await Task.sleep(for: .seconds(30))
        }
      }
    }
  }

  private func send(_ habit: String) async -> Bool {
    guard let url = URL(string: "https://example.com/check-ins") else { return false }
    var request = URLRequest(url: url)
    (request.httpMethod, request.httpBody) = ("POST", Data(habit.utf8))
    let response = try? await URLSession.shared.data(for: request).1 as? HTTPURLResponse
    return response?.statusCode == 200
  }

  private func save() throws { try JSONEncoder().encode(pending).write(to: file, options: .atomic) }
}
