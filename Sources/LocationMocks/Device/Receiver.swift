import Foundation

/// The satellite receiver: where the device is, how well it can tell, and how long that takes.
final class Receiver {
  var position: Location?
  /// Whether `position` came from a route, so that each measurement gets the present time.
  var isOnRoute = false
  var hasSignal = true
  var lossProbability = 0.0
  var timeToFix: ClosedRange<Duration> = .zero ... .zero
  var hold: AnswerHold?
  var noise: (metres: Double, generator: SeededGenerator)?
  /// An old fix that comes first, until a new one has been measured.
  var cachedFix: Location?
  /// How far routes that played at once, without a timeline, have put the device's clock ahead.
  var clockLead: TimeInterval = 0

  private let dispatcher: Dispatcher
  private let authorizer: Authorizer

  init(dispatcher: Dispatcher, authorizer: Authorizer) {
    self.dispatcher = dispatcher
    self.authorizer = authorizer
  }

  /// The time that a measurement gets.
  var now: Date { dispatcher.context.now + clockLead }

  /// Returns the fix that the app gets of the present position, if there is one.
  func measurePosition(at date: Date? = nil) -> Location? {
    guard var position else { return nil }
    if isOnRoute { position.timestamp = date ?? now }
    return measure(position)
  }

  /// Returns the fix that the app gets of a true location.
  func measure(_ location: Location) -> Location {
    cachedFix = nil
    var fix = location
    fix.stamp(at: now)
    if var noise, fix.horizontalAccuracy >= 0 {
      // The square root spreads the fixes evenly over the disc.
      let distance = noise.metres * noise.generator.nextFraction().squareRoot()
      fix.coordinate = fix.coordinate.destination(
        distance: distance, bearing: 360 * noise.generator.nextFraction())
      fix.horizontalAccuracy = max(fix.horizontalAccuracy, noise.metres)
      self.noise = noise
    }
    return fix.limited(to: authorizer.permissions.accuracy)
  }

  /// Lets exploration decide whether the signal drops out for this one fix.
  func losesFix() -> Bool {
    lossProbability > 0
      && dispatcher.context.happens(probability: lossProbability, "loss of the location signal")
  }

  /// Runs `body` after the time to a fix and any hold: at once if there is neither.
  func afterTimeToFix(_ body: @escaping () -> Void) -> Delay? {
    let time = dispatcher.context.pick(timeToFix, for: "time to a location fix")
    let fix = Delay(body)
    let passHold = { [hold, weak dispatcher, weak fix] in
      guard let fix else { return }
      fix.isHeld =
        hold?.keeps { [weak dispatcher, weak fix] in
          dispatcher?.change(by: .test) {
            fix?.isHeld = false
            fix?.body()
          }
        } ?? false
      if !fix.isHeld { fix.body() }
    }
    guard time > .zero else {
      passHold()
      return fix.isHeld ? fix : nil
    }
    fix.earlier = dispatcher.after(time, label: "first fix", then: passHold)
    return fix
  }
}
