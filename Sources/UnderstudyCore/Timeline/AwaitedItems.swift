/// What calls such as `nextRequest()` wait for, so that a timeline that gives up can name it.
final class AwaitedItems: Sendable {
  private let items = Locked<[(id: ObjectIdentifier, label: EventLabel)]>([])

  /// Nil if nothing is awaited.
  var summary: String? {
    let lines = items.value.map(\.label.text)
    return lines.isEmpty ? nil : "Still awaited:\n" + Wording.list(lines, numbered: false)
  }

  /// Lists the label until the wait ends.
  func add<Value>(_ label: EventLabel, for wait: Wait<Value>) {
    let id = ObjectIdentifier(wait)
    items.withLock { $0.append((id, label)) }
    wait.whenEnded { [items] _ in items.withLock { $0.removeAll { $0.id == id } } }
  }
}
