// Replaces the calls that reach a host or look one up.

#include "internal.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#ifdef __GLIBC__
typedef __CONST_SOCKADDR_ARG socket_address;
#define POINTER(address) address.__sockaddr__
#else
typedef const struct sockaddr *socket_address;
#define POINTER(address) address
#endif

/// Returns the port, or -1 for an address that is not on the internet.
static int spell(const struct sockaddr *address, char *host) {
  if (!address || (address->sa_family != AF_INET && address->sa_family != AF_INET6)) return -1;
  const struct sockaddr_in *v4 = (void *)address;
  const void *number = address->sa_family == AF_INET ? &v4->sin_addr : (void *)&((struct sockaddr_in6 *)address)->sin6_addr;
  inet_ntop(address->sa_family, number, host, INET6_ADDRSTRLEN);
  return ntohs(v4->sin_port);
}

static int type_of(int socket) { return us_socket_option(socket, SO_TYPE); }

bool us_serves(int server, int client, int port) {
  struct sockaddr_storage address = {0};
  char host[INET6_ADDRSTRLEN];
  getsockname(server, (struct sockaddr *)&address, &(socklen_t){sizeof address});
  return spell((struct sockaddr *)&address, host) == port && type_of(server) == type_of(client);
}

static bool is_refused(const struct sockaddr *address, int socket) {
  char host[INET6_ADDRSTRLEN];
  int port = us_context() ? spell(address, host) : -1;
  return port >= 0 && !us_swift.may_reach(host, port, socket) && (errno = ENETUNREACH);
}

bool us_may_send(int file) {
  // The sockets that the simulation has connected or accepted are watched.
  if (file <= STDERR_FILENO || !us_context() || us_is_watched(us_key_of_file(file))) return true;
  struct sockaddr_storage peer;
  int error = errno;
  if (getpeername(file, (struct sockaddr *)&peer, &(socklen_t){sizeof peer})) return errno = error, true;
  return !is_refused((struct sockaddr *)&peer, file);
}

/// Time must stand still for the answers of another process on this machine, as it does for a named host.
static void note_other_process(int socket) {
#ifdef SO_PEERCRED
  struct ucred peer = {0};
  getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
  if (peer.pid > 0 && peer.pid != getpid()) us_swift.did_connect(socket);
#endif
}

/// The kernel would hold a small write back for some real time, during which virtual time runs on.
static void send_at_once(int socket) {
  if (us_context() && type_of(socket) == SOCK_STREAM) setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
}

/// Call it before anything that gives a socket a port. A datagram's sender gets one too, for the answer.
static void will_bind(int socket) {
  if (us_context()) us_swift.will_bind(socket);
}

int bind(int file, socket_address address, socklen_t length) { return will_bind(file), SYSTEM(bind)(file, address, length); }
int listen(int file, int backlog) { return will_bind(file), send_at_once(file), SYSTEM(listen)(file, backlog); }

int connect(int file, socket_address address, socklen_t length) {
  NOTE_CALLER();
  if (is_refused(POINTER(address), file)) return -1;
  will_bind(file), send_at_once(file);
  // A server that an earlier connection has woken must get to accept that, or its backlog would fill up.
  if (CAN_WAIT && POINTER(address) && POINTER(address)->sa_family == AF_UNIX) us_swift.may_switch(true);
  int result = CHANGING(file, SYSTEM(connect)(file, address, length));
  if (!result && us_context()) note_other_process(file);
  return result;
}

static bool may_send_to(const struct sockaddr *address, int file) {
  return (address ? !is_refused(address, file) : us_may_send(file)) && (will_bind(file), true);
}

ssize_t sendmsg(int file, const struct msghdr *message, int flags) {
  NOTE_CALLER();
  if (!may_send_to(message->msg_name, file)) return -1;
#ifdef REACHES_LIBRARIES
  if (CAN_WAIT) return us_send_message(file, message, flags);
#endif
  return SYSTEM(sendmsg)(file, message, flags);
}

ssize_t sendto(int file, const void *bytes, size_t count, int flags, socket_address address, socklen_t length) {
  if (!us_context()) return SYSTEM(sendto)(file, bytes, count, flags, address, length);
  struct iovec part = {(void *)bytes, count};
  return sendmsg(file, &(struct msghdr){(void *)POINTER(address), length, &part, 1}, flags);
}

#ifdef REACHES_LIBRARIES
int sendmmsg(int file, struct mmsghdr *messages, unsigned count, int flags) {
  if (!us_context()) return SYSTEM(sendmmsg)(file, messages, count, flags);
  unsigned done = 0;
  for (ssize_t sent; done < count && (sent = sendmsg(file, &messages[done].msg_hdr, flags)) >= 0;) messages[done++].msg_len = sent;
  return done || !count ? (int)done : -1;
}
#endif

/// An address that is written in numbers needs no look-up.
static bool is_looked_up(const char *host) {
  struct in6_addr number;
  return host && us_context() && inet_pton(AF_INET, host, &number) != 1 && inet_pton(AF_INET6, host, &number) != 1;
}

int getaddrinfo(const char *host, const char *service, const struct addrinfo *hints, struct addrinfo **found) {
  NOTE_CALLER();
  if (!is_looked_up(host)) return SYSTEM(getaddrinfo)(host, service, hints, found);
  if (!us_swift.may_reach(host, -1, -1)) return EAI_NONAME;
  int error = OUTSIDE(SYSTEM(getaddrinfo)(host, service, hints, found));
  char address[INET6_ADDRSTRLEN];
  for (struct addrinfo *each = error ? NULL : *found; each; each = each->ai_next) {
    if (spell(each->ai_addr, address) >= 0) us_swift.did_resolve(host, address);
  }
  return error;
}

struct hostent *gethostbyname(const char *host) {
  NOTE_CALLER();
  if (is_looked_up(host) && !us_swift.may_reach(host, -1, -1)) return h_errno = HOST_NOT_FOUND, NULL;
  struct hostent *found = OUTSIDE(SYSTEM(gethostbyname)(host));
  char address[INET6_ADDRSTRLEN];
  for (char **each = found && is_looked_up(host) ? found->h_addr_list : NULL; each && *each; each++) {
    us_swift.did_resolve(host, inet_ntop(found->h_addrtype, *each, address, sizeof address));
  }
  return found;
}
