// Reads the properties of a user that decide a login.
#include "session/login.h"

#include "base/syntax/parse.h"
#include "base/value/cast.h"
#include "session/authority.h"
#include "session/option.h"
#include "store/state.h"

#include <strings.h>

static const char *chosen_name(const Catalog *catalog, const Object *user) {
    const char *sql = property_get(catalog, user->id, "LOGIN_NAME");
    Name name;
    if (sql && sql[0] == '"' && parse_only_name(catalog->arena, text_of(sql), &name, &(Error){0}))
        return name_last(name);
    return option_unquoted(catalog, user->id, "LOGIN_NAME");
}

const char *login_name_of(const Catalog *catalog, const Object *user) {
    const char *chosen = chosen_name(catalog, user);
    return chosen ? text_upper_ascii(catalog->arena, text_of(chosen)) : user->name;
}

// Two users may have names that differ only in case, and the one that is spelt as given then comes first.
const Object *login_find_user(const Catalog *catalog, const char *name) {
    Objects users = object_list(catalog, ACCOUNT_ID, KIND_USER, 0);
    const Object *found = NULL;
    FOR_EACH (user, users) {
        const char *login = login_name_of(catalog, *user);
        if (same(login, name)) return *user;
        if (!found && strcasecmp(login, name) == 0) found = *user;
    }
    return found;
}

bool login_check_unique(const Catalog *catalog, const Object *user, Error *error) {
    Objects users = object_list(catalog, ACCOUNT_ID, KIND_USER, 0);
    const char *login = login_name_of(catalog, user);
    FOR_EACH (other, users) {
        if ((*other)->id == user->id || strcasecmp(login, login_name_of(catalog, *other)) != 0) continue;
        if (chosen_name(catalog, user) || chosen_name(catalog, *other))
            return FAIL(error, EEXIST, "another user has the LOGIN_NAME %s", login);
    }
    return true;
}

const char *login_password_hash(const Catalog *catalog, const Object *user) {
    if (!user_is_enabled(catalog, user)) return NULL;
    if (word_in("SERVICE SERVICE_AGENT", option_unquoted(catalog, user->id, "TYPE"))) return NULL;
    return STATE_GET(UserState, catalog, user->id, PASSWORD);
}

bool login_must_change_password(const Catalog *catalog, const Object *user) {
    const char *text = option_unquoted(catalog, user->id, "MUST_CHANGE_PASSWORD");
    bool must;
    return text && boolean_parse(text_of(text), &must) && must;
}
