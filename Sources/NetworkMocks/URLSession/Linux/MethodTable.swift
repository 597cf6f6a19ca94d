#if canImport(FoundationNetworking)
  /// A class's table of methods, in which one can be replaced for every caller in the process.
  struct MethodTable {
    /// The words before this one are the class's header.
    private static let firstSlot = 7

    private let words: UnsafeMutablePointer<UInt>

    init(_ type: AnyClass) { words = unsafeBitCast(type, to: UnsafeMutablePointer<UInt>.self) }

    subscript(slot: Int) -> UInt {
      get { words[slot] }
      nonmutating set { words[slot] = newValue }
    }

    /// The slot of the one method that two subclasses of ours override.
    ///
    /// Their initializers differ too. So each slot that differs is copied from the second to the first,
    /// until `firstActsAsSecond`, which calls only that method, says so.
    static func slot(
      overriddenIn first: AnyClass, and second: AnyClass, of base: AnyClass,
      firstActsAsSecond: () -> Bool
    ) -> Int? {
      let (first, second, base) = (MethodTable(first), MethodTable(second), MethodTable(base))
      // The header gives the size of the whole, and how much of that lies before the header.
      let (size, before) = (Int(base[4] & 0xFFFF_FFFF), Int(base[4] >> 32))
      guard MemoryLayout<UInt>.size == 8, (firstSlot * 8..<8192).contains(size - before),
        !firstActsAsSecond()
      else { return nil }
      return (firstSlot..<(size - before) / 8).first { slot in
        let own = first[slot]
        guard own != second[slot], own != base[slot] else { return false }
        first[slot] = second[slot]
        defer { first[slot] = own }
        return firstActsAsSecond()
      }
    }
  }
#endif
