@MainActor
public protocol ProfileShowing: AnyObject {
  init()
  var name: String? { get set }
  func load(from backend: Backend) async
}

/// The bug: it looks for cancellation before the `await`, and then writes to a closed screen.
@MainActor
public final class ProfileScreen: ProfileShowing {
  public var name: String?

  public init() {}

  public func load(from backend: Backend) async {
    guard !Task.isCancelled else { return }
    name = await backend.fetch("name")
  }
}

/// The fix: look after it.
@MainActor
public final class FixedProfileScreen: ProfileShowing {
  public var name: String?

  public init() {}

  public func load(from backend: Backend) async {
    let loaded = await backend.fetch("name")
    guard !Task.isCancelled else { return }
    name = loaded
  }
}
