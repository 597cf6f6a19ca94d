import CUnderstudySimulation

// A function in this folder with a `@_silgen_name` is linked in place of the system's function of
// that name. It must have the original's exact type, down to the type that it is a member of, and
// must not be inlined or specialized.

/// The system's own version of a replaced Swift function, as a struct that holds only its closure.
///
/// A generic type would make Swift call the closure in another way than the function expects. The
/// binary was linked against the library that has the symbol, so it is there.
func systemFunction<Holder>(_ symbol: String) -> Holder {
  unsafeBitCast((us_system_function(symbol), 0), to: Holder.self)
}

/// How the names of `Date` and its like begin.
#if canImport(Darwin)
  let essentialsModule = "$s10Foundation"
#else
  let essentialsModule = "$s20FoundationEssentials"
#endif
