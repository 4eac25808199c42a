// The small files.
#include "frontends/file/text.h"
#include "commands/describe/show.h"
#include "pipeline/task/define.h"
#include "pipeline/task/graph.h"
#include "session/access.h"
#include "sql/bind/policy.h"
#include "sql/execute/cursor.h"

#include <inttypes.h>

static bool line_of(Buffer *out, int64_t n) {
    buffer_printf(out, "%" PRId64 "\n", n);
    return true;
}

bool firn_clock(const FirnCall *call, Buffer *out) {
    Clock *clock = &call->firn->clock;
    time_print(out, clock_show(clock, clock_now(clock)));
    buffer_char(out, '\n');
    return true;
}

TEXT_FILE(version) {
    return line_of(out, job->state.version);
}

TEXT_FILE(schema) {
    if (object)
        definition_print(job, object, DDL_QUALIFIED | DDL_REPLAYING, out);
    else
        definition_print_all(job, object_get(&job->catalog, ACCOUNT_ID), out);
    return true;
}

static bool count_permitted(Job *job, const Object *table, int64_t *count) {
    Binder binder;
    Expr *rid;
    binder_start(&binder, job);
    Relation relation = bind_scan(&binder, table_load(&job->catalog, table), &rid);
    TRY(bind_protected(&binder, table, &relation));
    SCOPED_PLAN_CURSOR(cursor, &binder.plan, rel_project(&binder.plan, relation.rel, EXPRS(job->arena, rid)));
    Step step;
    for (*count = 0; (step = cursor_next(cursor, &(Value){0})) == STEP_ROW;) ++*count;
    return step == STEP_END;
}

TEXT_FILE(count) {
    int64_t count = mark_at(&job->catalog, object->id, LATEST).row_count;
    return access_require(job, object, "SELECT", NOWHERE) &&
           (!object_has_policy(job, object) || count_permitted(job, object, &count)) && line_of(out, count);
}

TEXT_FILE(offset) {
    return line_of(out, stream_load(&job->catalog, object)->offset);
}

TEXT_FILE(head) {
    return line_of(out, stream_peek(job, stream_load(&job->catalog, object)).to);
}

TEXT_FILE(has_data) {
    buffer_text(out, stream_is_pending(job, stream_load(&job->catalog, object)) ? "true\n" : "false\n");
    return true;
}

// On one line; empty for NULL.
static const char *attribute_text(Job *job, const Object *object, Field field) {
    Value value = object_attribute(job, object, field.name);
    SCOPED_BUFFER(line);
    if (!value.null) text_print_line(&line, value_to_text(job->arena, field.type, &value, job->zone));
    return text_copy(job->arena, text_in(&line)).data;
}

TEXT_FILE(state) {
    buffer_printf(out, "%s\n", attribute_text(job, object, (Field){"state", type_of(TYPE_VARCHAR)}));
    return true;
}

TEXT_FILE(graph) {
    KINDS[object->kind]->draw_text(job, object, out);
    return true;
}

TEXT_FILE(graph_dot) {
    KINDS[object->kind]->draw_dot(job, object, out);
    return true;
}

TEXT_FILE(status) {
    const Kind *kind = KINDS[object->kind];
    Fields fields = fields_parse(
        job->arena, kind->status_columns ? arena_printf(job->arena, "%s %s", kind->show_columns, kind->status_columns)
                                         : kind->show_columns);
    FOR_EACH (field, fields) {
        const char *text = attribute_text(job, object, *field);
        buffer_printf(out, "%s:%s%s\n", field->name, *text ? " " : "", text);
    }
    return true;
}
