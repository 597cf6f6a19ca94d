@_exported import LocationMocks
@_exported import NotificationMocks
@_exported import TimerMocks
@_exported import UnderstudyCore

#if canImport(NetworkMocks)
  @_exported import NetworkMocks
#endif
