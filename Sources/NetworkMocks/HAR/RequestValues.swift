import Foundation

/// The values of a request by their places, such as `?page` or `$.user.name`.
///
/// Compression, the order of keys and a multipart boundary make no difference to them.
enum RequestValues {
  typealias Values = [String: String]

  /// The parts of the URL, and the headers, that `matching` compares.
  static func address(_ url: URLParts, header: (String) -> String?, matching: ReplayMatching)
    -> Values
  {
    var values = headers(matching.headers, header)
    guard matching.closure == nil else { return values }
    for (index, segment) in url.segments.enumerated() { values["/\(index)"] = segment }
    add(url.query.filter { matching.compares(queryItem: $0.name) }, under: "?", to: &values)
    return values
  }

  static func headers(_ names: some Sequence<String>, _ header: (String) -> String?) -> Values {
    names.reduce(into: Values()) { $0["header \($1)"] = header($1) }
  }

  static func body(_ sent: Data, contentType: String?) -> Values {
    let body = (try? Inflater.decode(sent)) ?? sent
    let parts = MultipartPart.parse(body, contentType: contentType).map(\.part)
    var values = Values()
    func text(of data: Data) -> String {
      String(data: data, encoding: .utf8) ?? data.base64EncodedString()
    }
    if let json = try? JSON(parsing: body) {
      add(json, at: "$", to: &values)
    } else if !parts.isEmpty {
      add(parts.map { Field(name: $0.name, value: text(of: $0.data)) }, under: "&", to: &values)
    } else if body.contains(UInt8(ascii: "=")),
      !body.contains(where: { $0 <= 0x20 || $0 == UInt8(ascii: "<") })
    {
      add(Field.list(urlEncoded: text(of: body)), under: "&", to: &values)
    } else {
      values["text"] = text(of: body)
    }
    return values
  }

  private static func add(_ fields: [Field], under prefix: String, to values: inout Values) {
    for (name, repeats) in Dictionary(grouping: fields, by: \.name) {
      for (index, field) in repeats.enumerated() {
        values["\(prefix)\(index) \(name)"] = field.value
      }
    }
  }

  private static func add(_ json: JSON, at path: String, to values: inout Values) {
    switch json {
    case .object(let members) where !members.isEmpty:
      for (key, member) in members { add(member, at: "\(path).\(key)", to: &values) }
    case .array(let elements) where !elements.isEmpty:
      for (index, element) in elements.enumerated() {
        add(element, at: "\(path)[\(index)]", to: &values)
      }
    default: values[path] = json.string ?? json.brief
    }
  }
}
