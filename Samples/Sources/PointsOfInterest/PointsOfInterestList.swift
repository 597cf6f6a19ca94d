import Foundation
import NotificationSeams

/// The state of the list screen, which needs the user's location to show anything.
@MainActor
public final class PointsOfInterestList {
  public private(set) var showsPermissionBanner: Bool = false

  private var token: NotificationToken?

  public init(observer: any NotificationObserver = NotificationCenter.default) {
    token = observer.observeOnMainActor(CurrentLocationProvider.authorizationChanged) {
      [weak self] in self?.showsPermissionBanner = !$0.isAuthorized
    }
  }
}
