// The grants that the store keeps. session/grants.h has the rules for them.
// Failures stick to the connection.
#pragma once

#include "store/catalog.h"

// The column `future` says what a grant is for:
//   0           the object, from its controller
//   below 0     the object, passed on by the role whose id it negates
//   a kind      the objects of that kind, with a subtype if it has one, that will be made in the object
//   the rest    what firnfs lacks. It is on the account, with its privilege, kind and object's name as three lines.
enum { FUTURE_SUBTYPE = 100, FOREIGN = 10000, FUTURE_FOREIGN };

typedef struct {
    int64_t object;
    int future; // 0 for a grant on the object itself, whoever made it
    const char *privilege;
    int64_t grantee, grantor;
    bool grantable, passed_on;
    int64_t created;
} GrantRow;
typedef LIST(GrantRow) GrantRows;

// Where `privilege` is NULL, any will do.
GrantRows grant_list(const Catalog *catalog, int64_t object, const char *privilege); // future grants too
bool grant_is_held(const Catalog *catalog, int64_t object, const char *privilege, IdList grantees);

IdList grant_roles_of(const Catalog *catalog, int64_t grantee); // account roles first, then by age
IdList grant_roles_beneath(const Catalog *catalog, int64_t grantee,
                           int64_t other); // those two first, then all they hold
IdList grant_objects_with_option(const Catalog *catalog, int64_t grantee);
int64_t grant_count_grantees(const Catalog *catalog, int64_t object, ObjectKind kind);
int64_t grant_count_objects(const Catalog *catalog, int64_t grantee, ObjectKind kind);

typedef struct {
    int64_t subject;
    bool is_grantee;     // or else the subject is the object
    bool future;         // only future grants, or else only the others
    bool with_ownership; // which is then listed as a grant from the owner to itself
} GrantFilter;
GrantRows grant_search(const Catalog *catalog, GrantFilter filter); // in order of object and privilege

void grant_save(const Catalog *catalog, GrantRow grant); // one that exists keeps its date and its grant option
void grant_delete(const Catalog *catalog, GrantRow grant);
void grant_delete_option(const Catalog *catalog, GrantRow grant);
void grant_delete_future(const Catalog *catalog, int64_t container);
