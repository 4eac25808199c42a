// IP addresses and networks.
#pragma once

#include "base/text.h"

#include <sys/socket.h>

typedef struct {
    int size;   // 4 or 16 bytes
    int prefix; // the bits that name the network; -1 if none was given
    unsigned char bytes[16];
} Address;

bool address_parse(Text text, Address *out); // such as 10.0.0.1, 10.0.0.0/8 or ::1
const char *address_text(Arena *arena, Address address);

// An IPv4 client of an IPv6 socket is given its IPv4 address.
Address address_of_socket(const struct sockaddr *socket);

Address network_end(Address network, bool last); // its first or its last address
bool network_contains(Address network, Address address);
