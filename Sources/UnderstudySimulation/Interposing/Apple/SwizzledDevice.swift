#if !REACHES_LIBRARIES
  import CUnderstudySimulation
  import Foundation

  /// Answers the messages that ask for the zone, the locale and the folders, and those that use a formatter.
  struct SwizzledDevice {
    /// Keeps the last answer alive until the caller, who has the turn, has retained it.
    private static let lastAnswer = Locked<AnyObject?>(nil)

    let message: Message
    let launch: Launch

    func answerWithValue() -> Bool {
      switch message.selector {
      case "+defaultTimeZone": return answer(launch.settings.defaultZone)
      case "+systemTimeZone": return answer(launch.settings.timeZone)
      case "+currentLocale": return answer(launch.settings.locale)
      case "+currentCalendar": return answer(launch.settings.calendar)
      case "temporaryDirectory": return answer(launch.url(of: .temporary))
      case "homeDirectoryForCurrentUser": return answer(launch.url(of: .home))
      case "NSTemporaryDirectory": return answer(launch.path(of: .temporary) + "/")
      case "NSHomeDirectory": return answer(launch.path(of: .home))
      case "NSSearchPathForDirectoriesInDomains": return answer(searched?.map(\.path))
      case "URLsForDirectory:inDomains:": return answer(searched)
      case "+setDefaultTimeZone:":
        launch.setDefaultZone(message.object(\.first))
        return true
      case "setLocalizedDateFormatFromTemplate:": return setFormat()
      default: return answer(searched?.first)
      }
    }

    /// Sends the message to a copy that has the device's settings, since other tests may share the formatter.
    func format() -> Bool {
      guard let formatter: Formatter = message.object(\.receiver) else { return false }
      let (needsZone, needsLocale) = (hasMachinesZone(formatter), hasMachinesLocale(formatter))
      guard needsZone || needsLocale else { return false }
      let (copy, settings) = (formatter.copy() as AnyObject, launch.settings)
      if needsZone { (copy as? DateFormatter)?.timeZone = settings.defaultZone }
      if needsLocale {
        (copy as? DateFormatter)?.locale = settings.locale
        (copy as? NumberFormatter)?.locale = settings.locale
      }
      Self.lastAnswer.replace(with: copy)
      return message.callOriginal(with: [\.receiver: copy])
    }

    private func setFormat() -> Bool {
      guard let formatter: DateFormatter = message.object(\.receiver), hasMachinesLocale(formatter),
        let template: String = message.object(\.first)
      else { return false }
      formatter.dateFormat = DateFormatter.dateFormat(
        fromTemplate: template, options: 0, locale: launch.settings.locale)
      return true
    }

    // What the app has set may happen to be the machine's. What the system has set, as in a copy, is not noted.

    private func hasMachinesZone(_ formatter: Formatter) -> Bool {
      !us_has_own_setting(message.raw.pointee.receiver, true)
        && onTheMachine {
          (formatter as? DateFormatter)?.timeZone.identifier == NSTimeZone.default.identifier
        }
    }

    private func hasMachinesLocale(_ formatter: Formatter) -> Bool {
      !us_has_own_setting(message.raw.pointee.receiver, false)
        && onTheMachine {
          let locale =
            (formatter as? DateFormatter)?.locale ?? (formatter as? NumberFormatter)?.locale
          return locale?.identifier == Locale.current.identifier
        }
    }

    /// The folders that a search finds, if the first is the device's.
    private var searched: [URL]? {
      let domains = FileManager.SearchPathDomainMask(
        rawValue: UInt(bitPattern: message.raw.pointee.second))
      guard
        let directory = FileManager.SearchPathDirectory(
          rawValue: UInt(bitPattern: message.raw.pointee.first)),
        let own = Launch.url(for: directory, in: domains)
      else { return nil }
      return [own]
        + FileManager.default.urls(for: directory, in: domains.subtracting(.userDomainMask))
    }

    private func answer(_ value: Any?) -> Bool {
      guard let value else { return false }
      let object = value as AnyObject
      Self.lastAnswer.replace(with: object)
      return message.answer(object)
    }
  }
#endif
