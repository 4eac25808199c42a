// A list of the running statements, and a ring of those that have ended.
#include "session/client/registry.h"
#include "base/syntax/redact.h"

struct Registry {
    Mutex mutex; // guards what follows
    uint64_t random;
    RunningQuery *running;
    size_t ended_count;
    QueryInfo ended[RECENT_QUERIES];
};

Registry *registry_new(void) {
    Registry *registry = memory_alloc(sizeof *registry);
    mutex_init(&registry->mutex, LOCK_REGISTRY);
    registry->random = random_bits();
    return registry;
}

void registry_free(Registry *registry) {
    assert(!registry->running);
    free(registry);
}

static void copy_start(char *to, size_t room, Text text) {
    memcpy(to, text.data, utf8_floor(text.data, text.size, room - 1));
}

void registry_start(Job *job, RunningQuery *query, const Statement *statement, Text sql, const char *provisional_id) {
    Registry *registry = job->firn->registry;
    Session *session = job->session;
    QueryInfo *info = &query->info;
    *query = (RunningQuery){{.session = session->id,
                             .current = job->current,
                             .kind = statement->kind,
                             .object = statement->kind == STATEMENT_CREATE ? statement->create.object : KIND_COUNT,
                             .started = job->now,
                             .began = time_steady()},
                            job->waiter};
    const CreateStatement *create = statement->kind == STATEMENT_CREATE ? &statement->create : NULL;
    bool defines_secret = create && (create->secure || create->object == KIND_PROCEDURE);
    info->secret_of = session->secret_of ? session->secret_of : defines_secret ? job->current.role : 0;
    info->current.secondary = NULL; // it is the job's
    copy_start(info->user, sizeof info->user, text_of(session->user));
    copy_start(info->warehouse, sizeof info->warehouse, text_of(session->warehouse ? session->warehouse : ""));
    copy_start(info->tag, sizeof info->tag, text_of(session_parameter(session, job->arena, "QUERY_TAG")));
    copy_start(info->text, sizeof info->text, sql);
    LOCKED(&registry->mutex);
    uint64_t high = random_next(&registry->random);
    if (!provisional_id) provisional_id = uuid_text(job->arena, high, random_next(&registry->random));
    memcpy(info->provisional_id, provisional_id, QUERY_ID_SIZE);
    memcpy(info->id, info->provisional_id, QUERY_ID_SIZE);
    query->next = registry->running;
    registry->running = query;
}

static void replace_text(QueryInfo *info, Text sql) {
    memset(info->text, 0, sizeof info->text);
    copy_start(info->text, sizeof info->text, sql);
}

void registry_replace_text(Job *job, RunningQuery *query, Text sql) {
    LOCKED(&job->firn->registry->mutex);
    replace_text(&query->info, sql);
}

void registry_hide_variables(Job *job) {
    Registry *registry = job->firn->registry;
    LOCKED(&registry->mutex);
    for (size_t i = 0; i < MIN(registry->ended_count, RECENT_QUERIES); i++) {
        QueryInfo *info = &registry->ended[i];
        if (info->session == job->session->id && info->kind == STATEMENT_SET)
            replace_text(info, sql_without_literals(job->arena, text_of(info->text)));
    }
}

void registry_end(Job *job, RunningQuery *query, const char *id, int64_t rows) {
    Registry *registry = job->firn->registry;
    int64_t now = clock_now(&job->firn->clock);
    LOCKED(&registry->mutex);
    RunningQuery **link = &registry->running;
    while (*link != query) link = &(*link)->next;
    *link = query->next;
    QueryInfo *info = &registry->ended[registry->ended_count++ % RECENT_QUERIES];
    *info = query->info;
    info->state = id ? QUERY_SUCCEEDED : QUERY_FAILED;
    info->ended = now;
    info->rows = rows;
    info->elapsed = time_steady() - info->began;
    if (id)
        memcpy(info->id, id, QUERY_ID_SIZE);
    else
        info->error = *job->error;
}

void registry_each(Registry *registry, void (*visit)(const QueryInfo *, void *), void *context) {
    LOCKED(&registry->mutex);
    for (const RunningQuery *query = registry->running; query; query = query->next) visit(&query->info, context);
    for (size_t back = 1; back <= MIN(registry->ended_count, RECENT_QUERIES); back++)
        visit(&registry->ended[(registry->ended_count - back) % RECENT_QUERIES], context);
}

typedef struct {
    const char *id;
    QueryInfo *out;
    bool found;
} Search;

static void match(const QueryInfo *query, void *context) {
    Search *search = context;
    if (search->found || !(same(query->id, search->id) || same(query->provisional_id, search->id))) return;
    *search->out = *query;
    search->found = true;
}

bool registry_find(Registry *registry, const char *id, QueryInfo *out) {
    Search search = {id, out, false};
    registry_each(registry, match, &search);
    return search.found;
}

// The waiter is alive for as long as its statement is in the list, and it cannot leave while the mutex is held.
bool registry_cancel(Registry *registry, const char *id) {
    LOCKED(&registry->mutex);
    for (const RunningQuery *query = registry->running; query; query = query->next)
        if (same(query->info.id, id)) {
            waiter_cancel(query->waiter, "the statement was cancelled");
            return true;
        }
    return false;
}
