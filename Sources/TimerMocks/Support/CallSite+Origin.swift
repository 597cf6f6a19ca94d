import TimerSeams
import UnderstudyCore

extension CallSite {
  /// The app's line, or one that lists of pending events leave out if it is not known.
  init(_ origin: Origin?) {
    self.init(origin?.fileID ?? "", origin?.filePath ?? "", origin?.line ?? 0)
  }
}
