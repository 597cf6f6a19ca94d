@_exported import NotificationSeams
@_exported import UnderstudyCore
