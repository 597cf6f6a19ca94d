// Replaces the calls that reach a host or look one up.

#include "internal.h"

#include <arpa/inet.h>
#include <netdb.h>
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

/// `socket` is the one that connects, or -1 for a single datagram.
static bool is_refused(const struct sockaddr *address, int socket) {
  char host[INET6_ADDRSTRLEN];
  int port = us_context() ? spell(address, host) : -1;
  return port >= 0 && !us_swift.may_reach(host, port, socket) && (errno = ENETUNREACH);
}

int connect(int file, socket_address address, socklen_t length) {
  NOTE_CALLER();
  return is_refused(POINTER(address), file) ? -1 : SYSTEM(connect)(file, address, length);
}

int listen(int file, int backlog) {
  int error = SYSTEM(listen)(file, backlog);
  struct sockaddr_storage address = {0};
  char host[INET6_ADDRSTRLEN];
  if (error || !us_context() || getsockname(file, (struct sockaddr *)&address, &(socklen_t){sizeof address})) return error;
  int port = spell((struct sockaddr *)&address, host);
  if (port >= 0) us_swift.did_listen(port);
  return 0;
}

ssize_t sendto(int file, const void *bytes, size_t count, int flags, socket_address address, socklen_t length) {
  NOTE_CALLER();
  return is_refused(POINTER(address), -1) ? -1 : SYSTEM(sendto)(file, bytes, count, flags, address, length);
}

ssize_t sendmsg(int file, const struct msghdr *message, int flags) {
  NOTE_CALLER();
  return is_refused(message->msg_name, -1) ? -1 : SYSTEM(sendmsg)(file, message, flags);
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
