import Testing

/// The suites that send real requests to a loopback server.
///
/// They take turns, because each holds sockets, and on Linux a real transfer spins while it waits.
@Suite(.serialized) enum RealTraffic {}
