// A list of the running statements, and a ring of those that have ended.
#include "session/client/registry.h"
#include "base/syntax/redact.h"

struct Registry {
    Mutex mutex; // guards what follows
    uint64_t random;
    RunningQuery *running;
    size_t ended_count;
    struct {
        Arena arena;
        QueryInfo *info; // in the arena
    } ended[RECENT_QUERIES];
};

Registry *registry_new(void) {
    Registry *registry = memory_alloc(sizeof *registry);
    mutex_init(&registry->mutex, LOCK_REGISTRY);
    registry->random = random_bits();
    return registry;
}

void registry_free(Registry *registry) {
    assert(!registry->running);
    for (int i = 0; i < RECENT_QUERIES; i++) arena_free(&registry->ended[i].arena);
    free(registry);
}

QueryInfo *query_copy(Arena *arena, const QueryInfo *query) {
    QueryInfo *copy = NEW(arena, QueryInfo);
    *copy = *query;
    copy->run = run_record_copy(arena, &query->run);
    return copy;
}

static const char *start_of(Arena *arena, Text text, size_t room) {
    return arena_bytes(arena, text.data, utf8_floor(text.data, text.size, room - 1));
}

void registry_start(Job *job, RunningQuery *query, const Statement *statement, Text sql, const char *provisional_id) {
    enum { TAG_SIZE = 256 };
    Registry *registry = job->firn->registry;
    Session *session = job->session;
    Arena *arena = job->arena;
    const CreateStatement *create = statement->kind == STATEMENT_CREATE ? &statement->create : NULL;
    bool defines_secret = create && (create->secure || create->object == KIND_PROCEDURE);
    RunRecord run = {
        QUERY_RUN, .scheduled = job->now, .started = job->now, .state = RUN_EXECUTING,
        .query = {.text = start_of(arena, sql, QUERY_TEXT_SIZE),
                  .user = session->user,
                  .warehouse = arena_text(arena, session->warehouse),
                  .tag = start_of(arena, text_of(session_parameter(session, arena, "QUERY_TAG")), TAG_SIZE),
                  .session = session->id,
                  .secret_of = session->secret_of}};
    if (defines_secret && !session->secret_of) run.query.secret_of = job->current.role;
    *query = (RunningQuery){{run, .current = job->current, .kind = statement->kind,
                             .object = create ? create->object : KIND_COUNT, .began = time_steady()},
                            job->waiter};
    QueryInfo *info = &query->info;
    info->current.secondary = NULL; // it is the job's
    LOCKED(&registry->mutex);
    uint64_t high = random_next(&registry->random);
    if (!provisional_id) provisional_id = uuid_text(arena, high, random_next(&registry->random));
    memcpy(info->provisional_id, provisional_id, QUERY_ID_SIZE);
    info->run.query_id = info->provisional_id;
    query->next = registry->running;
    registry->running = query;
}

void registry_replace_text(Job *job, RunningQuery *query, Text sql) {
    LOCKED(&job->firn->registry->mutex);
    query->info.run.query.text = start_of(job->arena, sql, QUERY_TEXT_SIZE);
}

void registry_hide_variables(Job *job) {
    Registry *registry = job->firn->registry;
    LOCKED(&registry->mutex);
    for (size_t i = 0; i < MIN(registry->ended_count, RECENT_QUERIES); i++) {
        QueryInfo *info = registry->ended[i].info;
        if (info->run.query.session != job->session->id || info->kind != STATEMENT_SET) continue;
        Text hidden = sql_without_literals(job->arena, text_of(info->run.query.text));
        if (!text_equal(hidden, text_of(info->run.query.text)))
            info->run.query.text = start_of(&registry->ended[i].arena, hidden, QUERY_TEXT_SIZE);
    }
}

void registry_end(Job *job, RunningQuery *query, const char *id, int64_t rows) {
    Registry *registry = job->firn->registry;
    int64_t now = clock_now(&job->firn->clock);
    LOCKED(&registry->mutex);
    RunningQuery **link = &registry->running;
    while (*link != query) link = &(*link)->next;
    *link = query->next;

    RunRecord *run = &query->info.run;
    run->state = id ? RUN_SUCCEEDED : RUN_FAILED;
    run->completed = now;
    run->query.rows = rows;
    run->query.elapsed = time_steady() - query->info.began;
    if (id) {
        run->query_id = id;
    } else {
        run->error_code = error_number(job->error);
        run->error_message = job->error->message;
    }
    size_t slot = registry->ended_count++ % RECENT_QUERIES;
    arena_reset(&registry->ended[slot].arena);
    registry->ended[slot].info = query_copy(&registry->ended[slot].arena, &query->info);
}

void registry_each(Registry *registry, void (*visit)(const QueryInfo *, void *), void *context) {
    LOCKED(&registry->mutex);
    for (const RunningQuery *query = registry->running; query; query = query->next) visit(&query->info, context);
    for (size_t back = 1; back <= MIN(registry->ended_count, RECENT_QUERIES); back++)
        visit(registry->ended[(registry->ended_count - back) % RECENT_QUERIES].info, context);
}

typedef struct {
    const char *id;
    Arena *arena;
    QueryInfo *found;
} Search;

static void match(const QueryInfo *query, void *context) {
    Search *search = context;
    if (!search->found && (same(query->run.query_id, search->id) || same(query->provisional_id, search->id)))
        search->found = query_copy(search->arena, query);
}

QueryInfo *registry_find(Registry *registry, Arena *arena, const char *id) {
    Search search = {id, arena};
    registry_each(registry, match, &search);
    return search.found;
}

// The waiter is alive for as long as its statement is in the list, and it cannot leave while the mutex is held.
bool registry_cancel(Registry *registry, const char *id) {
    LOCKED(&registry->mutex);
    for (const RunningQuery *query = registry->running; query; query = query->next)
        if (same(query->info.provisional_id, id)) {
            waiter_cancel(query->waiter, "the statement was cancelled");
            return true;
        }
    return false;
}
