import CUnderstudySimulation
import Foundation

/// Finds the function and line of addresses in the test's own binary.
enum Symbolizer {
  static func describe(_ addresses: [CodeAddress]) -> [CodeAddress: CodeAddress.Description] {
    #if os(Linux)
      // The image begins at its ELF header, and the tool counts from there.
      let base = UInt(bitPattern: us_image_start())
      let offsets = addresses.map { "0x" + String($0.value &- base, radix: 16) }
      let tool = "$(command -v llvm-symbolizer || echo addr2line)"
      let options =
        "$(command -v llvm-symbolizer >/dev/null && echo --output-style=GNU --no-inlines)"
      let lines = output(
        of: "\(tool) \(options) -f -e /proc/\(getpid())/exe \(offsets.joined(separator: " "))")
      guard lines.count == 2 * addresses.count else { return [:] }
      let pairs = addresses.indices.compactMap { index in
        describe(symbol: lines[2 * index], place: lines[2 * index + 1]).map {
          (addresses[index], $0)
        }
      }
      return Dictionary(pairs) { first, _ in first }
    #else
      let pairs = addresses.compactMap { address in
        var info = Dl_info()
        guard dladdr(UnsafeRawPointer(bitPattern: address.value), &info) != 0,
          let symbol = info.dli_sname
        else { return (CodeAddress, CodeAddress.Description)?.none }
        return describe(symbol: String(cString: symbol), place: "").map { (address, $0) }
      }
      return Dictionary(pairs) { first, _ in first }
    #endif
  }

  static func describe(symbol: String, place: String) -> CodeAddress.Description? {
    // A private name stands in brackets with its file's hash.
    guard
      let text = demangle(symbol)?.replacingOccurrences(
        of: #"\((\w+) in _[0-9A-F]+\)"#, with: "$1", options: .regularExpression)
    else { return nil }
    // Of "(1) suspend resume partial function for closure #1 () in App.Cache.load(id: Int) -> Data",
    // only "Cache.load" and "closure in" tell the reader something.
    let inner = text.components(separatedBy: " for ").last ?? text
    let named = inner.components(separatedBy: " in ").last {
      $0.contains(".") && !$0.hasPrefix("_")
    }
    let path = (named ?? inner).replacingOccurrences(
      of: #"^static |\(extension in \w+\):|<[^()]*>"#, with: "", options: .regularExpression
    ).prefix { $0 != "(" && $0 != " " }.split(separator: ".")
    guard let module = path.first, path.count > 1 else { return nil }
    let isClosure = inner.contains("closure #")
    let line = place.split(separator: "/").last?.split(separator: " ").first.map(String.init)
    let isOurs = module.hasPrefix("Understudy") || module.hasSuffix("Mocks") || module == "Swift"
    return CodeAddress.Description(
      function: (isClosure ? "closure in " : "") + path.dropFirst().joined(separator: "."),
      line: line.flatMap { $0.contains(".swift:") && !$0.hasSuffix(":0") ? $0 : nil },
      isUsers: !isOurs && !text.contains("thunk") && !text.contains("forwarder")
        && !text.contains("protocol witness"))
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
    private static func output(of command: String) -> [String] {
      guard let pipe = popen(command + " 2>/dev/null", "r") else { return [] }
      defer { pclose(pipe) }
      let data = try? FileHandle(fileDescriptor: fileno(pipe)).readToEnd()
      return String(decoding: data ?? Data(), as: UTF8.self).split(separator: "\n").map(String.init)
    }
  #endif
}
