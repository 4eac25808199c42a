// By which name a user logs in over the network, and whether a password will do.
#pragma once

#include "store/catalog.h"

// A user's LOGIN_NAME, or else the user's name. Case does not count in it.
const char *login_name_of(const Catalog *catalog, const Object *user);
const Object *login_find_user(const Catalog *catalog, const char *name); // NULL if there is none

// That no other user logs in by the same name.
bool login_check_unique(const Catalog *catalog, const Object *user, Error *error);

const char *login_password_hash(const Catalog *catalog, const Object *user); // NULL if no password lets the user in
bool login_must_change_password(const Catalog *catalog, const Object *user);
