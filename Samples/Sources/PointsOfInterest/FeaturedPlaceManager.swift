import Foundation
import TimerSeams

/// Features one place at a time, and moves on every ten seconds.
@MainActor
public final class FeaturedPlaceManager {
  private let places: [PointOfInterest]
  private let scheduler: any TimerScheduler
  private var index = 0
  private var timer: Timer?

  public init(places: [PointOfInterest], scheduler: any TimerScheduler = RunLoop.main) {
    self.places = places
    self.scheduler = scheduler
  }

  public var featured: PointOfInterest? { places.isEmpty ? nil : places[index % places.count] }

  public func start() {
    stop()
    timer = scheduler.schedule(every: .seconds(10)) { [weak self] in self?.index += 1 }
  }

  public func stop() {
    timer?.invalidate()
  }
}
