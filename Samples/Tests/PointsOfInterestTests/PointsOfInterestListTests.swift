import PointsOfInterest
import Testing
import Understudy

@MainActor
struct PointsOfInterestListTests {
  private let center = MockNotificationCenter()

  @Test func theBannerFollowsAuthorization() {
    let list = PointsOfInterestList(observer: center)

    center.post(CurrentLocationProvider.authorizationChanged, .denied)
    #expect(list.showsPermissionBanner)

    center.post(CurrentLocationProvider.authorizationChanged, .authorizedWhenInUse)
    #expect(!list.showsPermissionBanner)
  }

  @Test func aClosedListStopsObserving() {
    center.expectObserversRemoved {
      let list = PointsOfInterestList(observer: center)
      withExtendedLifetime(list) { #expect(center.observerCount == 1) }
    }
  }
}
