import Foundation

extension MockContext {
  /// The date by which cookies and cached responses age.
  ///
  /// Unlike `now`, it does not count as having shown the timeline's date to the app.
  var networkDate: Date { timeline?.wallClock.now ?? Date() }
}
