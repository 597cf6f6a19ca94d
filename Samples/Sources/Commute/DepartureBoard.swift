import Foundation
import LocationSeams
import NetworkSeams
import NotificationSeams
import TimerSeams

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

/// Shows the next departure from the nearest stop, and keeps it fresh while the app is in front.
@MainActor
public final class DepartureBoard {
  public static let appIsActive: NotificationKey<Bool> = NotificationKey("app.isActive")
  public static let updated: NotificationKey<Departure> = NotificationKey("board.updated")

  public private(set) var departure: Departure?

  private let fetcher: any LocationFetcher
  private let loader: APIRequestLoader<DepartureRequest>
  private let scheduler: any TimerScheduler
  private let poster: any NotificationPoster
  private var token: NotificationToken?
  private var timer: Timer?
  private var refresh: Task<Void, Never>?

  public init(
    fetcher: any LocationFetcher, session: any SessionProtocol = URLSession.shared,
    scheduler: any TimerScheduler = RunLoop.main,
    center: any NotificationPoster & NotificationObserver = NotificationCenter.default
  ) {
    self.fetcher = fetcher
    self.scheduler = scheduler
    loader = APIRequestLoader(apiRequest: DepartureRequest(), urlSession: session)
    poster = center
    token = center.observeOnMainActor(Self.appIsActive) { [weak self] in self?.setActive($0) }
  }

  private func setActive(_ isActive: Bool) {
    timer?.invalidate()
    refresh?.cancel()
    guard isActive else { return }
    startRefresh()
    timer = scheduler.schedule(every: .seconds(90)) { [weak self] in self?.startRefresh() }
  }

  /// A refresh that fails leaves the board as it is, until the next one.
  private func startRefresh() {
    refresh?.cancel()
    refresh = Task {
      guard let here = try? await fetcher.currentLocation(),
        let next = try? await loader.load(here.coordinate), !Task.isCancelled
      else { return }
      departure = next
      poster.post(Self.updated, next, from: self)
    }
  }
}
