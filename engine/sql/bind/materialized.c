// Reads a view. A materialized one is never behind: its kept rows stand in for its query only while they are current.
#include "sql/bind/materialized.h"

#include "base/syntax/lexer.h"
#include "session/access.h"
#include "session/option_table.h"
#include "sql/plan/identity.h"

#include <inttypes.h>

const Object *materialized_view_of(const Catalog *catalog, const Object *table) {
    const Object *parent = table && table->kind == KIND_DYNAMIC_TABLE && same(table->name, MATERIALIZATION)
                               ? object_get(catalog, table->parent)
                               : NULL;
    return parent && parent->kind == KIND_VIEW ? parent : NULL;
}

const Object *materialization_of(const Catalog *catalog, const Object *view) {
    return STATE_HAS(ObjectState, catalog, view->id, flavor)
               ? object_find(catalog, view->id, KIND_DYNAMIC_TABLE, MATERIALIZATION, 0)
               : NULL;
}

const char *plan_signature(const Plan *plan, IdList sources) {
    static const char *const seldom_set[] = {
        "WEEK_OF_YEAR_POLICY",       "TWO_DIGIT_CENTURY_START",     "BINARY_INPUT_FORMAT",
        "BINARY_OUTPUT_FORMAT",      "DATE_INPUT_FORMAT",           "TIME_INPUT_FORMAT",
        "TIMESTAMP_INPUT_FORMAT",    "DATE_OUTPUT_FORMAT",          "TIME_OUTPUT_FORMAT",
        "TIMESTAMP_OUTPUT_FORMAT",   "TIMESTAMP_NTZ_OUTPUT_FORMAT", "TIMESTAMP_LTZ_OUTPUT_FORMAT",
        "TIMESTAMP_TZ_OUTPUT_FORMAT"};
    Job *job = plan->job;
    SCOPED_BUFFER(text);
    buffer_printf(&text, "%d %s %s %s", DELTA_REVISION, session_parameter(job->session, job->arena, "TIMEZONE"),
                  session_parameter(job->session, job->arena, "WEEK_START"),
                  definitions_of(&job->catalog, plan->definitions));
    FOR_EACH (source, sources)
        buffer_printf(&text, " %" PRId64 "@%" PRId64, *source, STATE_GET(TableState, &job->catalog, *source, altered));
    for (int i = 0; i < COUNT_OF(seldom_set); i++) {
        const char *value = session_parameter(job->session, job->arena, seldom_set[i]);
        if (!same(value, option_default(seldom_set[i]))) buffer_printf(&text, " %s=%s", seldom_set[i], value);
    }
    if (plan->policies) { // which may ask for the reader's roles
        IdList roles = access_active_roles(job, &job->reader);
        buffer_text(&text, plan->policies);
        FOR_EACH (role, roles) buffer_printf(&text, " %s", object_name_of(&job->catalog, *role));
    }
    return text_copy(job->arena, text_in(&text)).data;
}

static bool is_current(const Plan *query, const Object *kept) {
    const Catalog *catalog = &query->job->catalog;
    return !query->policies && !query->impure && !query->clock &&
           STATE_HAS(DynamicState, catalog, kept->id, data_time) &&
           offset_is_latest(catalog, offset_load(catalog, kept), query->tables) &&
           same(STATE_GET(DynamicState, catalog, kept->id, signature), plan_signature(query, query->tables));
}

bool bind_view(Binder *b, const Object *view, Relation *out) {
    Job *job = b->job;
    const Object *kept = materialization_of(&job->catalog, view);
    if (kept && STATE_HAS(DynamicState, &job->catalog, kept->id, suspended))
        return BIND_FAIL(b, NOWHERE, "materialized view %s is suspended: resume it", name_text(b->arena, view->name));
    // Changes are followed from the tables, and a writer's own have not reached the kept rows.
    if (!kept || job->refreshing || job->view_depth || job->session->transaction.write)
        return bind_stored_query(b, view, out);
    Binder query;
    Expr *rid;
    binder_start(&query, job);
    TRY(bind_stored_query(&query, view, out));
    if (!is_current(&query.plan, kept)) return bind_stored_query(b, view, out);
    FOR_EACH (table, query.plan.tables) ids_add(b->arena, &b->plan.tables, *table);
    Relation stored = bind_storage(b, REL_SCAN, table_load(&job->catalog, kept), (ChangeRange){0}, &rid);
    *out = relation_project(b, stored.rel, stored.columns);
    return true;
}
