import Foundation
import NotificationSeams
import UnderstudyCore

/// Which notifications a test is after, and what it takes from each.
struct NotificationFilter<Value>: Sendable {
  enum Verdict {
    case match(Value)
    /// It matches so far, and has a payload that this thread may not compare.
    case undecided(Value)
    /// It has the name, but something else is wrong.
    case nearMiss(String)
    case otherName
  }

  let names: [Notification.Name]
  /// What is being looked for, as it reads in a failure.
  let description: String
  private let sender: SenderFilter
  private let inspect: @Sendable (Notification) -> Verdict

  func verdict(on notification: Notification) -> Verdict {
    guard names.contains(notification.name) else { return .otherName }
    guard sender.matches(notification) else {
      return .nearMiss(notification.object == nil ? "no sender" : "another sender")
    }
    return inspect(notification)
  }

  private static func describe(_ names: [Notification.Name], _ sender: AnyObject?) -> String {
    names.map(\.quoted).joined(separator: ", ")
      + (sender.map { " from the given \(type(of: $0))" } ?? "")
  }

  private static func judge(_ value: Value, by test: (@Sendable (Value) -> Bool)?) -> Verdict {
    test?(value) == false ? .nearMiss("fails the filter") : .match(value)
  }
}

extension NotificationFilter {
  init(
    _ names: [Notification.Name], from sender: AnyObject?,
    where test: (@Sendable (Notification) -> Bool)?
  ) where Value == Notification {
    self.init(
      names: names, description: Self.describe(names, sender), sender: SenderFilter(sender)
    ) { Self.judge($0, by: test) }
  }

  init(
    _ key: NotificationKey<Value>, from sender: AnyObject?, where test: (@Sendable (Value) -> Bool)?
  ) {
    self.init(key, from: sender, detail: "") { Self.judge($0, by: test) }
  }

  /// Compares at the post, since an object may change later.
  ///
  /// A check on the main thread may have an `==` that is tied to it, which no other thread may call.
  init(
    _ key: NotificationKey<Value>, from sender: AnyObject?, payload: Value,
    isEqual: @escaping (Value) -> Bool
  ) {
    let (isEqual, isOnMain) = (UncheckedSendable(isEqual), MainThread.isCurrent)
    self.init(key, from: sender, detail: " with \(Wording.value(payload))") { value in
      if isOnMain, !MainThread.isCurrent { return .undecided(value) }
      return isEqual.value(value) ? .match(value) : .nearMiss("another payload")
    }
  }

  /// Also matches a post whose payload cannot be read, so that it cannot slip past a check for none.
  init<Payload>(
    anyPostOf key: NotificationKey<Payload>, from sender: AnyObject?,
    where test: (@Sendable (Payload) -> Bool)?
  ) where Value == Notification {
    self.init([key.name], from: sender) { notification in
      test.flatMap { key.payload(of: notification).map($0) } ?? true
    }
  }

  private init(
    _ key: NotificationKey<Value>, from sender: AnyObject?, detail: String,
    judge: @escaping @Sendable (Value) -> Verdict
  ) {
    let unreadable = "no \(Value.self) payload"
    self.init(
      names: [key.name], description: Self.describe([key.name], sender) + detail,
      sender: SenderFilter(sender)
    ) { key.payload(of: $0).map(judge) ?? .nearMiss(unreadable) }
  }
}
