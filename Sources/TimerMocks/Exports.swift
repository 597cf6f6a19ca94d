@_exported import TimerSeams
@_exported import UnderstudyCore
