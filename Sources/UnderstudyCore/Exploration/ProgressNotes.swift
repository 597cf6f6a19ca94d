/// Shows that a long exploration is alive, in a line every five seconds.
package final class ProgressNotes: Sendable {
  private let site: CallSite
  private let write: @Sendable (String) -> Void
  private let last = Locked(Duration.uptime)

  package init(site: CallSite, write: @escaping @Sendable (String) -> Void = printNote) {
    self.site = site
    self.write = write
  }

  package func show(_ stage: @autoclosure () -> String, at now: Duration = .uptime) {
    guard now - last.value >= .seconds(5) else { return }
    last.replace(with: now)
    write("exploring at \(site), \(stage())")
  }
}
