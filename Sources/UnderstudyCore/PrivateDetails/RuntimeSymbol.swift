import Foundation

/// The address of a symbol that Swift's runtime exports, or nil if this runtime lacks it.
func runtimeSymbol(_ name: String) -> UnsafeMutableRawPointer? {
  dlsym(dlopen(nil, RTLD_NOW), name)
}
