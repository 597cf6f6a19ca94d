import Foundation
import LocationSeams
import NetworkSeams
import NotificationSeams
import TimerSeams

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

let poster: any NotificationPoster = NotificationCenter()
let scheduler: any TimerScheduler = RunLoop.main
let session: any SessionProtocol = URLSession.shared
let degree = Coordinate(latitude: 0, longitude: 0).distance(
  to: Coordinate(latitude: 0, longitude: 1))

poster.post(NotificationKey<Int>("started"), 1)
scheduler.schedule(after: .seconds(1)) {}.invalidate()
print("\(Int(degree)) m, under test: \(ProcessInfo.processInfo.isRunningTests)")
