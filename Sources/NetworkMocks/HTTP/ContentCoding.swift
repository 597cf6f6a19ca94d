import Foundation

/// What a `Content-Encoding` header says was done to a body. See RFC 9110, section 8.4.
struct ContentCoding: Sendable {
  let name: String

  /// Nil if the body is as it was.
  init?(_ header: String?) {
    guard let name = header?.trimmingCharacters(in: .whitespaces).lowercased(),
      // Some servers put a charset there, which clients ignore.
      !["", "identity", "none", "utf-8", "utf8", "binary"].contains(name)
    else { return nil }
    self.name = name
  }

  var isSupported: Bool { ["gzip", "x-gzip", "deflate"].contains(name) }

  var unsupported: Misuse {
    Misuse("It is compressed with \(name.quoted), and only gzip and deflate can be decoded.")
  }

  /// Whether a body is in this coding, rather than decoded already under the header that it had.
  func isApplied(to body: Data) -> Bool {
    guard name == "deflate" else { return body.starts(with: [0x1F, 0x8B].prefix(body.count)) }
    // Deflate may have no header to tell it by, but it is never text.
    return String(data: body, encoding: .utf8) == nil || (try? Inflater.decode(body)) != nil
  }

  /// Throws a `Misuse` that says why the body cannot be decoded.
  func decode(_ body: Data) throws -> Data {
    guard isSupported else {
      // Clients put labels of their own there too, such as "amz-1.0".
      guard !["br", "zstd"].contains(name), (try? JSON(parsing: body)) != nil else {
        throw unsupported
      }
      return body
    }
    guard !body.isEmpty, isApplied(to: body) else { return body }
    do {
      return try Inflater.decode(body)
    } catch Inflater.Failure.tooLarge {
      throw Self.tooLarge
    } catch {
      throw Misuse("It is not valid \(name), or is cut off.")
    }
  }

  static var tooLarge: Misuse {
    Misuse("It decodes to more than the limit of \(Inflater.sizeLimit >> 20) MiB.")
  }
}
