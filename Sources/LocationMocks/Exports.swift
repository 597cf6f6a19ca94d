@_exported import LocationSeams
@_exported import UnderstudyCore
