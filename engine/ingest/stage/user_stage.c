// A user of the catalog has a stage under the user's id, so it goes with the user, and no namesake gets it. The store's
// owner and other Unix users have theirs under their logins, for which the machine vouches. A task has its role's.
#include "ingest/stage/user_stage.h"

#include "session/access.h"
#include "session/client/client.h"

#include <inttypes.h>
#include <strings.h>

static const char *folder_of_name(Job *job, const char *name) {
    SCOPED_BUFFER(hex);
    hex_print(&hex, text_of(name), false);
    return arena_printf(job->arena, "user-%s", buffer_string(&hex));
}

const char *user_stage_folder(Job *job) {
    const Authority *authority = &job->current;
    const Session *session = job->session;
    if (!authority->role) return FAIL_NULL(job->error, EACCES, NOWHERE, "user %s is disabled", session->user);
    if (authority->user == USER_SYSTEM && authority->role == ROLE_ACCOUNTADMIN) return folder_of_name(job, "SYSTEM");
    if (authority->user == USER_SYSTEM) return arena_printf(job->arena, "%" PRId64, authority->role);
    if (authority->borrowed)
        return FAIL_NULL(job->error, EACCES, NOWHERE,
                         "@~ is the caller's, and this code runs with its owner's rights; use a named stage");
    if (authority->user < 0) return folder_of_name(job, session->user);

    // Earlier formats knew every stage by a name, and the users that they made keep theirs, unless it was shared.
    const char *name = STATE_GET(UserState, &job->catalog, authority->user, stage_name);
    if (name && !session->remote && strcasecmp(name, session->user) == 0) name = session->user;
    bool shared = same(name, "SYSTEM") || same(name, user_name_of(job->arena, job->firn->owner_uid));
    return name && !shared ? folder_of_name(job, name) : arena_printf(job->arena, "%" PRId64, authority->user);
}
