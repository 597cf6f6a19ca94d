@_exported import NetworkSeams
@_exported import UnderstudyCore

#if canImport(FoundationNetworking)
  @_exported import FoundationNetworking
#endif
