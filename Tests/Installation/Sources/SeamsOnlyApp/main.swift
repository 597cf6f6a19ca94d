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

// Each call that takes its caller's path, which a release build must drop.
let started = NotificationKey<Int>("started")
let observer: any NotificationObserver = NotificationCenter()
let queue: any DispatchScheduler = DispatchQueue.main
poster.post(started, 1)
observer.observe(started) { _ in }.cancel()
observer.observe(started.name) { _ in }.cancel()
observer.observeOnMainActor(started) { _ in }.cancel()
observer.observeOnMainActor(started.name) { _ in }.cancel()
_ = observer.payloads(of: started)
scheduler.schedule(after: .seconds(1)) {}.invalidate()
scheduler.schedule(every: .seconds(1)) {}.invalidate()
queue.schedule(after: .seconds(1)) {}.cancel()
queue.scheduleOnMainActor(after: .seconds(1)) {}.cancel()
queue.schedule(after: .seconds(1), execute: DispatchWorkItem {})
print("\(Int(degree)) m, under test: \(ProcessInfo.processInfo.isRunningTests)")
