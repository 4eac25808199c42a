// Reads, prints and compares IP addresses.
#include "base/address.h"

#include <arpa/inet.h>

enum { IPV4_SIZE = 4, IPV6_SIZE = 16 };

static int family_of(const Address *address) {
    return address->size == IPV4_SIZE ? AF_INET : AF_INET6;
}

bool address_parse(Text text, Address *out) {
    SCOPED_ARENA(arena);
    char *host = arena_bytes(&arena, text.data, text.size);
    if (strlen(host) != text.size) return false;
    char *slash = strchr(host, '/');
    if (slash) *slash = 0;
    *out = (Address){.size = strchr(host, ':') ? IPV6_SIZE : IPV4_SIZE};
    int64_t bits = -1;
    if (slash && (!text_to_int(text_of(slash + 1), &bits) || bits < 0 || bits > 8L * out->size)) return false;
    out->prefix = (int)bits;
    return inet_pton(family_of(out), host, out->bytes) == 1;
}

const char *address_text(Arena *arena, Address address) {
    return inet_ntop(family_of(&address), address.bytes, arena_alloc(arena, INET6_ADDRSTRLEN), INET6_ADDRSTRLEN);
}

Address address_of_socket(const struct sockaddr *socket) {
    Address address = {.size = IPV4_SIZE, .prefix = -1};
    if (socket->sa_family == AF_INET) {
        memcpy(address.bytes, &((const struct sockaddr_in *)socket)->sin_addr, IPV4_SIZE);
        return address;
    }
    const struct in6_addr *wide = &((const struct sockaddr_in6 *)socket)->sin6_addr;
    if (!IN6_IS_ADDR_V4MAPPED(wide)) address.size = IPV6_SIZE;
    memcpy(address.bytes, wide->s6_addr + IPV6_SIZE - address.size, (size_t)address.size);
    return address;
}

Address network_end(Address network, bool last) {
    for (int bit = network.prefix; bit >= 0 && bit < 8 * network.size; bit++) {
        unsigned char mask = (unsigned char)(0x80 >> bit % 8);
        unsigned char *byte = &network.bytes[bit / 8];
        *byte = (unsigned char)(last ? *byte | mask : *byte & ~mask);
    }
    return network;
}

bool network_contains(Address network, Address address) {
    address.prefix = network.prefix;
    return address.size == network.size &&
           memcmp(network_end(address, false).bytes, network_end(network, false).bytes, (size_t)address.size) == 0;
}
