import CUnderstudySimulation
import Foundation

/// Finds the function and line of addresses in the test's own binary.
enum Symbolizer {
  typealias Symbol = (name: String, place: String)

  /// The modules of this package and of the toolchain, whose functions reports leave out.
  private static let libraries = Set(
    ["Notification", "Timer", "Location", "Network"].flatMap { ["\($0)Seams", "\($0)Mocks"] } + [
      "Understudy", "UnderstudyCore", "UnderstudySimulation", "Swift", "_Concurrency",
      "Synchronization",
      "Foundation", "FoundationEssentials", "FoundationNetworking", "Dispatch", "XCTest", "Testing",
    ])

  static func describe(_ addresses: [CodeAddress]) -> [CodeAddress: CodeAddress.Description] {
    symbols(at: addresses).compactMapValues { describe(symbol: $0.name, place: $0.place) }
  }

  /// What a sentence calls a static, such as "The static Outbox.shared".
  static func title(ofStatic record: OpaquePointer) -> String {
    let initializer = CodeAddress(us_initializer_of(record))
    // With the ending of a variable in place of an initializer's, the name includes its type.
    guard let symbol = RealWork.run({ symbols(at: [initializer]) })[initializer]?.name,
      symbol.hasSuffix("_WZ"),
      let name = describe(symbol: symbol.dropLast(3) + "Sivp", place: "")?.function
    else { return "A static" }
    return "The static \(name)"
  }

  private static func symbols(at addresses: [CodeAddress]) -> [CodeAddress: Symbol] {
    #if os(Linux)
      // The tests are in the same image as this package, which begins at its ELF header.
      var (base, start) = (UInt(0), UInt(0))
      let image = us_image_of(#dsohandle, &base).map(String.init(cString:)) ?? ""
      let own = addresses.filter {
        us_image_of(UnsafeRawPointer(bitPattern: $0.value), &start) != nil && start == base
      }
      let offsets = own.map { "0x" + String($0.value &- base, radix: 16) }
      let path = image.hasSuffix(".so") ? image : "/proc/\(getpid())/exe"
      guard !own.isEmpty, let tool else { return [:] }
      let lines = output(of: tool.url, with: tool.options + ["-f", "-e", path] + offsets)
      guard lines.count == 2 * own.count else { return [:] }
      let pairs = own.indices.map { (own[$0], (lines[2 * $0], lines[2 * $0 + 1])) }
    #else
      let pairs = addresses.compactMap { address -> (CodeAddress, Symbol)? in
        var info = Dl_info()
        guard dladdr(UnsafeRawPointer(bitPattern: address.value), &info) != 0,
          let name = info.dli_sname
        else { return nil }
        return (address, (String(cString: name), ""))
      }
    #endif
    return Dictionary(pairs) { first, _ in first }
  }

  static func describe(symbol: String, place: String) -> CodeAddress.Description? {
    // A private name stands in brackets with its file's hash.
    guard
      let text = demangle(symbol)?.replacingOccurrences(
        of: #"\((\w+) in _[0-9A-F]+\)"#, with: "$1", options: .regularExpression
      )
      .replacingOccurrences(
        of: #"\(extension in (\w+)\):\w+\."#, with: "$1.", options: .regularExpression)
    else { return nil }
    // Of "(1) suspend resume partial function for closure #1 () in App.Cache.load(id: Int) -> Data",
    // only "Cache.load" and "closure in" tell the reader something.
    let inner = text.components(separatedBy: " for ").last ?? text
    let named = inner.components(separatedBy: " in ").last {
      $0.contains(".") && !$0.hasPrefix("_")
    }
    let path = (named ?? inner).replacingOccurrences(
      of: #"^static |<[^()]*>"#, with: "", options: .regularExpression
    ).prefix { $0 != "(" && $0 != " " }.split(separator: ".")
    guard let module = path.first, path.count > 1 else { return nil }
    let isClosure = inner.contains("closure #")
    let parts = place.components(separatedBy: ".swift:")
    let line = parts.count == 2 ? UInt(parts[1].prefix(while: \.isNumber)) ?? 0 : 0
    // A replacement has the symbol, and so the module, of the function that it replaces.
    let isOurs =
      libraries.contains(String(module)) || place.contains("/Sources/UnderstudySimulation/")
    return CodeAddress.Description(
      function: (isClosure ? "closure in " : "") + path.dropFirst().joined(separator: "."),
      site: line > 0
        ? CallSite(module: String(module), path: parts[0] + ".swift", line: line) : nil,
      isUsers: !isOurs && !text.contains("thunk") && !text.contains("forwarder")
        && !text.contains("protocol witness") && !place.contains("@__swiftmacro"))
  }

  private static func demangle(_ symbol: String) -> String? {
    typealias Demangle =
      @convention(c) (
        UnsafePointer<CChar>, Int, UnsafeRawPointer?, UnsafeRawPointer?, UInt32
      ) -> UnsafeMutablePointer<CChar>?
    guard let function = dlsym(dlopen(nil, RTLD_NOW), "swift_demangle"),
      let text = unsafeBitCast(function, to: Demangle.self)(symbol, symbol.utf8.count, nil, nil, 0)
    else { return nil }
    defer { free(text) }
    return String(cString: text)
  }

  #if os(Linux)
    /// The first of two programs that is on the path. One comes with Swift, and one with most systems.
    private static let tool: (url: URL, options: [String])? = {
      let folders = ProcessInfo.processInfo.environment["PATH"]?.split(separator: ":") ?? []
      let tools = [
        (
          name: "llvm-symbolizer", options: ["--output-style=GNU", "--no-inlines", "--no-demangle"]
        ),
        (name: "addr2line", options: []),
      ]
      return tools.flatMap { tool in
        folders.map { (url: URL(fileURLWithPath: "\($0)/\(tool.name)"), options: tool.options) }
      }.first { FileManager.default.isExecutableFile(atPath: $0.url.path) }
    }()

    private static func output(of program: URL, with arguments: [String]) -> [String] {
      let (process, pipe) = (Process(), Pipe())
      (process.executableURL, process.arguments) = (program, arguments)
      (process.standardOutput, process.standardError) = (pipe, FileHandle.nullDevice)
      guard (try? process.run()) != nil else { return [] }
      let data = try? pipe.fileHandleForReading.readToEnd()
      return String(decoding: data ?? Data(), as: UTF8.self).split(separator: "\n").map(String.init)
    }
  #endif
}
