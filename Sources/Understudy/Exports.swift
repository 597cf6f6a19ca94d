@_exported import LocationMocks
@_exported import NetworkMocks
@_exported import NotificationMocks
@_exported import TimerMocks
@_exported import UnderstudyCore
