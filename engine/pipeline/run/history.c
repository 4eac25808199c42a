// The filters and the rules of sight that all histories share.
#include "pipeline/run/history.h"

bool listing_read_limit(Listing *listing, const Value *limit) {
    if (limit->null) return true;
    if (limit->n < 1 || limit->n > MOST_RESULTS)
        return JOB_FAIL(listing->job, NOWHERE, "RESULT_LIMIT must be from 1 to %d", MOST_RESULTS);
    listing->limit = (int64_t)limit->n;
    return true;
}

void listing_read_times(Listing *listing, const Value args[2]) {
    RunSearch *search = &listing->search;
    search->start = time_or(&args[0], search->start);
    search->end = MAX(time_or(&args[1], search->end ? search->end : NEVER), 1); // 0 would be no end at all
}

bool listing_read_range(Listing *listing, const Value args[3]) {
    listing_read_times(listing, args);
    listing->limit = USUAL_RESULTS;
    return listing_read_limit(listing, &args[2]);
}

void listing_read_errors_only(Listing *listing, const Value *flag) {
    if (flag->null || !flag->n) return;
    listing->search.states = RUN_ERRORS;
    listing->planned = false;
}

const char *name_argument(Job *job, const Value *name) {
    if (name->null) return NULL;
    Name parsed;
    bool is_identifier = parse_only_name(job->arena, name->text, &parsed, &(Error){0}) && parsed.parts.count == 1;
    return is_identifier ? name_last(parsed) : text_copy(job->arena, name->text).data;
}

RunSubject run_subject(Job *job, RunKind kind, int64_t id) {
    static const Object gone = {.kind = KIND_TABLE, .owner = ROLE_ACCOUNTADMIN}; // it is left to the administrators
    const Catalog *catalog = &job->catalog;
    const Object *object = object_get(catalog, id);
    if (kind == LOAD_RUN && !object) return (RunSubject){&gone};
    if (kind != LOAD_RUN && !(object_is_alive(catalog, object) && may_monitor(job, object))) return (RunSubject){0};
    return (RunSubject){object, object->name, object_ancestor_name(catalog, object, KIND_SCHEMA),
                        object_ancestor_name(catalog, object, KIND_DATABASE), object_full_name(catalog, object)};
}

static RunSubject find_subject(Listing *listing, const RunEntry *entry) {
    Job *job = listing->job;
    const RunRecord *run = entry->run;
    const RunRecord *graph = entry->graph;
    if (graph) {
        Object *task = NEW(entry->arena, Object);
        *task = (Object){.id = run->object, .kind = KIND_TASK, .owner = graph->graph.owner};
        return (RunSubject){may_monitor(job, task) ? task : NULL, run->name, graph->graph.schema,
                            graph->graph.database};
    }
    RunSubject **known = (RunSubject **)map_slot(&listing->subjects, KEY_OF(run->object));
    if (!*known) {
        *known = NEW(job->arena, RunSubject);
        **known = run_subject(job, run->kind, run->object);
    }
    return **known;
}

static bool is_wanted(const Listing *listing, const RunSubject *subject) {
    if (listing->search.name && strcasecmp(listing->search.name, subject->name) != 0) return false;
    if (listing->database && !same(listing->database, subject->database)) return false;
    if (listing->schema && !same(listing->schema, subject->schema)) return false;
    return !listing->prefix || strncasecmp(subject->qualified, listing->prefix, strlen(listing->prefix)) == 0;
}

static bool is_full(const Listing *listing) {
    return listing->limit && listing->out->count >= listing->limit;
}

static bool offer(Listing *listing, RunEntry entry) {
    entry.of = find_subject(listing, &entry);
    if (!entry.of.object || !is_wanted(listing, &entry.of)) return true;
    if (entry.run->kind != LOAD_RUN)
        entry.error = run_error_shown(listing->job, entry.of.object, entry.run->error_message);
    return listing->history->add(listing, &entry);
}

bool listing_offer_planned(Listing *listing, const RunRecord *run, const RunRecord *graph) {
    const RunSearch *search = &listing->search;
    if (is_full(listing) || run->scheduled < search->start || run->scheduled > search->end) return true;
    if (search->object && search->object != run->object) return true;
    SCOPED_ARENA(arena);
    return offer(listing, (RunEntry){run, graph, .arena = &arena});
}

static bool offer_recorded(Listing *listing, const RunRecord *run) {
    SCOPED_ARENA(arena);
    if (run->kind != TASK_RUN)
        return offer(listing, (RunEntry){run, run->kind == GRAPH_RUN ? run : NULL, .arena = &arena});
    const Catalog *catalog = &(Catalog){listing->job->catalog.db, &arena, NULL};
    RunRecord graph = runs_find(catalog, (RunSearch){GRAPH_RUN, .id = run->parent});
    bool expired = !graph.id; // a little before its later tasks
    return expired || offer(listing, (RunEntry){run, &graph, .arena = &arena});
}

bool listing_run(Listing listing) {
    listing.search.kind = listing.history->kind;
    bool ok = !listing.planned || listing.history->plan(&listing);
    SCOPED_RECORDS(runs, runs_search(&listing.job->catalog, listing.search));
    for (RunRecord run; ok && !is_full(&listing) && runs_next(&runs, &run);) ok = offer_recorded(&listing, &run);
    map_free(&listing.subjects);
    return ok && job_check(listing.job);
}

Rows *listing_rows(Listing listing) {
    listing.out = job_rows(listing.job, fields_parse(listing.job->arena, listing.history->columns));
    if (listing_run(listing)) return listing.out;
    rows_release(listing.out);
    return NULL;
}
