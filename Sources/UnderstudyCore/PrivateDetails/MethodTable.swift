#if !_runtime(_ObjC)
  /// The metadata of a class, whose words include its table of methods. Only Linux needs this.
  package func metadataWords(of type: AnyClass) -> UnsafeMutableBufferPointer<UInt> {
    let start = unsafeBitCast(type, to: UnsafeMutableRawPointer.self)
    // After two words and four 32-bit fields come the metadata's size, and where in it `start` is.
    let sizes = (start + 2 * MemoryLayout<UInt>.size + 16).assumingMemoryBound(to: UInt32.self)
    let count = (Int(sizes[0]) - Int(sizes[1])) / MemoryLayout<UInt>.size
    return UnsafeMutableBufferPointer(
      start: start.assumingMemoryBound(to: UInt.self), count: (0..<1024).contains(count) ? count : 0
    )
  }
#endif
