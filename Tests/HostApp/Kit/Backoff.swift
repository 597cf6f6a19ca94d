import Foundation

/// Code in a dynamic framework, apart from both the app and the tests.
public func backOff() async throws -> Date {
  try await Task.sleep(for: .seconds(60))
  await withCheckedContinuation { done in
    DispatchQueue.global().asyncAfter(deadline: .now() + 60) { done.resume() }
  }
  return Date()
}
