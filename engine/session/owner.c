// Makes the authority of an object's owner.
#include "session/owner.h"

// Temporary objects hide lasting ones. If code shared them with a caller of another role, either could have its own
// objects stand in for the other's, and so have its text run with the other's rights.
static int64_t temporaries_for(Job *job, const Object *object) {
    if (object->session) return object->session;
    if (object->owner == job->current.role) return job->current.temporaries;
    return session_temporaries_of(job->session, object->owner);
}

Authority authority_of_owner(Job *job, const Object *object) {
    const Catalog *catalog = &job->catalog;
    const Object *schema = object_ancestor(catalog, object_get(catalog, object->parent), KIND_SCHEMA);
    return (Authority){.user = job->current.user,
                       .role = object->owner,
                       .secondary = "",
                       .temporaries = temporaries_for(job, object),
                       .database = schema ? schema->parent : 0,
                       .schema = schema ? schema->id : 0,
                       .transplant = STATE_HAS(CloneState, catalog, object->id, home_schema) ? object->id : 0,
                       .borrowed = true,
                       .reaches_host = job->current.reaches_host && object->owner == ROLE_ACCOUNTADMIN};
}

void job_act_as_owner(Job *job, const Object *object) {
    Authority authority = authority_of_owner(job, object);
    authority.user = USER_SYSTEM;
    job->session->current = authority;
    job_take_authority(job);
}

bool job_shares_session(const Job *job) {
    return job->current.temporaries == job->reader.temporaries;
}
