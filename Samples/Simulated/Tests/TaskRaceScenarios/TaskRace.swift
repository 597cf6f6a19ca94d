import TaskRaces

/// A use of one of the five types, and whether it turned out right.
public enum TaskRace: CaseIterable, Sendable {
  case cache, token, withdrawal, cancelledTask, stream

  public func isRight(isFixed: Bool) async -> Bool {
    let backend = Backend()
    switch self {
    case .cache:
      let type: any ImageCaching.Type = isFixed ? FixedImageCache.self : ImageCache.self
      let cache = type.init(backend: backend)
      await twice { _ = await cache.image(named: "logo") }
      return await backend.calls == 1
    case .token:
      let type: any TokenStoring.Type = isFixed ? FixedTokenStore.self : TokenStore.self
      let store = type.init(backend: backend, keychain: Keychain())
      await twice { _ = await store.validToken() }
      return await backend.calls == 1
    case .withdrawal:
      let type: any Withdrawing.Type = isFixed ? FixedAccount.self : Account.self
      let account = type.init(balance: 100, backend: backend)
      await twice { await account.withdraw(80) }
      return await account.balance == 20
    case .cancelledTask: return await closeWhileLoading(isFixed: isFixed, from: backend) == nil
    case .stream:
      let inbox: any MessageStreaming = isFixed ? FixedInbox() : Inbox()
      let reader = Task { await inbox.messages().first { _ in true } }
      Task { await inbox.receiveLast("welcome") }
      return await reader.value == "welcome"
    }
  }

  private func twice(_ work: @escaping @Sendable () async -> Void) async {
    for task in [Task { await work() }, Task { await work() }] { await task.value }
  }

  @MainActor private func closeWhileLoading(isFixed: Bool, from backend: Backend) async -> String? {
    let screen: any ProfileShowing = isFixed ? FixedProfileScreen() : ProfileScreen()
    let loading = Task { await screen.load(from: backend) }
    await Task.yield()
    loading.cancel()
    screen.name = nil
    await loading.value
    return screen.name
  }
}
