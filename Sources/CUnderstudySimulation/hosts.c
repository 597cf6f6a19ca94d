// Replaces the calls that reach a host or look one up.

#include "internal.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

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

static int type_of(int socket) {
  int type = 0;
  getsockopt(socket, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type});
  return type;
}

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
  return will_bind(file), send_at_once(file), SYSTEM(connect)(file, address, length);
}

ssize_t sendto(int file, const void *bytes, size_t count, int flags, socket_address address, socklen_t length) {
  NOTE_CALLER();
  if (is_refused(POINTER(address), file)) return -1;
  return will_bind(file), SYSTEM(sendto)(file, bytes, count, flags, address, length);
}

ssize_t sendmsg(int file, const struct msghdr *message, int flags) {
  NOTE_CALLER();
  if (is_refused(message->msg_name, file)) return -1;
  return will_bind(file), SYSTEM(sendmsg)(file, message, flags);
}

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
