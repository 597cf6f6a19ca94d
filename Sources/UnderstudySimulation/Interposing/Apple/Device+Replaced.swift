#if !REACHES_LIBRARIES
  import Foundation

  // Each of these asks for the machine's settings or folders inside Foundation, which is out of reach.

  extension Date {
    @_silgen_name("upper_date_formatted") @usableFromInline
    func replacedFormatted() -> String { replacedFormatted(.numeric, .shortened) }

    @_silgen_name("upper_date_formatted_in_styles") @usableFromInline
    func replacedFormatted(_ date: FormatStyle.DateStyle, _ time: FormatStyle.TimeStyle) -> String {
      // With neither part, Foundation writes the usual form.
      guard date != .omitted || time != .omitted else { return replacedFormatted() }
      return FormatStyle(date: date, time: time).format(self)
    }
  }

  extension FormatStyle where Self == Date.FormatStyle {
    @_silgen_name("upper_date_time_style") @usableFromInline
    static func replacedDateTime() -> Self { Date.FormatStyle() }
  }

  extension BinaryInteger {
    @_silgen_name("upper_integer_formatted") @usableFromInline
    func replacedFormatted() -> String { IntegerFormatStyle<Self>().format(self) }
  }

  extension BinaryFloatingPoint {
    @_silgen_name("upper_floating_point_formatted") @usableFromInline
    func replacedFormatted() -> String { FloatingPointFormatStyle<Self>().format(self) }
  }

  extension URL {
    @_silgen_name("upper_url_temporary") @usableFromInline
    static func replacedTemporary() -> URL { folder(.temporary, "temporaryDirectory") }

    @_silgen_name("upper_url_home") @usableFromInline
    static func replacedHome() -> URL { folder(.home, "homeDirectory") }

    @_silgen_name("upper_url_documents") @usableFromInline
    static func replacedDocuments() -> URL { folder(.documents, "documentsDirectory") }

    @_silgen_name("upper_url_library") @usableFromInline
    static func replacedLibrary() -> URL { folder(.library, "libraryDirectory") }

    @_silgen_name("upper_url_caches") @usableFromInline
    static func replacedCaches() -> URL { folder(.caches, "cachesDirectory") }

    @_silgen_name("upper_url_application_support") @usableFromInline
    static func replacedApplicationSupport() -> URL {
      folder(.applicationSupport, "applicationSupportDirectory")
    }

    private static func folder(_ folder: DeviceFolders.Folder, _ property: String) -> URL {
      struct Getter { let call: () -> URL }
      if let own = Launch.current()?.url(of: folder) { return own }
      let symbol = "\(essentialsModule)3URLV\(property.count)\(property)ACvgZ"
      return (systemFunction(symbol) as Getter).call()
    }
  }
#endif
