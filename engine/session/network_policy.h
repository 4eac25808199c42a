// Network policies: from which addresses a user may reach the server. The mount and the store's socket have no address,
// so the store's owner can always undo a policy there.
//
// A user's own policy takes the place of the account's. An address that a policy blocks is refused. Any other must be
// among those allowed, unless the policy only blocks. A policy that cannot be read, as when the schema of one of its
// rules was dropped, admits nobody.
#pragma once

#include "base/address.h"
#include "store/catalog.h"

#define NETWORK_POLICY_OPTION "NETWORK_POLICY" // of the account and of a user

// `user` is 0 for the store's owner, and for a client that has given no name.
bool network_admits(const Catalog *catalog, int64_t user, Address from, Error *error);

// The policy that is set on the account or on a user. `out` is NULL if none is; it fails if that does not exist.
bool network_policy_of(const Catalog *catalog, int64_t holder, const Object **out, Error *error);

// The rules that one of a policy's two lists of them names. After a failure it has those that were found.
bool network_policy_rules(const Catalog *catalog, const Object *policy, const char *list, Objects *out, Error *error);

bool network_policy_check(const Catalog *catalog, const Object *policy, Error *error); // that it can be enforced
