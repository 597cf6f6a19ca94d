/// Carries a value across threads. Nothing guards it: each use says why the hand-over is safe.
package struct UncheckedSendable<Value>: @unchecked Sendable {
  package let value: Value

  package init(_ value: Value) { self.value = value }
}
