// Which roles a role or a user holds. A grant of a role is the privilege USAGE on it, and everybody holds PUBLIC.
#pragma once

#include "store/catalog.h"

// The roles that every store has. The ids are part of the store's format.
enum { ROLE_ACCOUNTADMIN = ACCOUNT_ID + 1, ROLE_SECURITYADMIN, ROLE_USERADMIN, ROLE_SYSADMIN, ROLE_PUBLIC };

IdList roles_held(const Catalog *catalog, int64_t holder); // itself first, and all that it holds, however indirectly
