extension UInt8 {
  package var isDigit: Bool { self >= 0x30 && self <= 0x39 }
  package var isLetter: Bool { self | 0x20 >= 0x61 && self | 0x20 <= 0x7A }
  package var isLineBreak: Bool { self == 0x0A || self == 0x0D }
  package var isWhitespace: Bool { self == 0x20 || self == 0x09 || isLineBreak }
}
