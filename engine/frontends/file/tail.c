// What `tail -f` gets: the lines that `log` gains, and the rows that are appended to a table.
#include "frontends/file/monitor.h"
#include "frontends/file/session_dir.h"
#include "ingest/load/signature.h"
#include "session/access.h"
#include "sql/bind/disclosure.h"
#include "sql/bind/policy.h"
#include "store/mark.h"
#include "store/table.h"
#include "store/table_scan.h"

#include <inttypes.h>

// A line says what happened, and then after a colon why.
static void print_log_without_data(Job *job, int64_t *next, Buffer *out) {
    SCOPED_BUFFER(log);
    journal_print(&job->firn->journal, next, &log);
    for (char *rest = arena_text(job->arena, buffer_string(&log)); *rest;) {
        const char *line = strsep(&rest, "\n");
        const char *reason = strstr(line, ": ");
        if (reason)
            buffer_printf(out, "%.*s: " REASON_WITHHELD "\n", (int)(reason - line), line);
        else
            buffer_printf(out, "%s\n", line);
    }
}

bool firn_more_log(const FirnCall *call, FirnPlace *place, Buffer *out) {
    Operation op;
    TRY(operation_begin(&op, call));
    if (may_read_all_errors(&op.job))
        journal_print(&call->firn->journal, &place->next, out);
    else if (access_monitors_all(&op.job))
        print_log_without_data(&op.job, &place->next, out);
    return operation_end(&op, true);
}

static bool print_rows_from(Job *job, const Table *table, int64_t rid, Format format, Buffer *out) {
    RowStyle style = signature_style(job, table, format);
    Fields fields = {0};
    ScanRequest request = {table, .after = rid - 1};
    FOR_EACH (column, table->columns) {
        if (column->hidden) continue;
        PUSH(job->arena, fields, (Field){column->name, column->type});
        PUSH(job->arena, request.columns, (int)(column - table->columns.items));
    }
    Value *row = NEW_ARRAY(job->arena, Value, fields.count);
    SCOPED_SCAN(scan, &job->catalog, request);
    while (table_scan_next_row(scan, row)) format_row(out, style, fields, row, job->zone);
    return job_check(job);
}

static bool print_appended(Job *job, const Object *object, Format format, FirnPlace *place, Buffer *out) {
    Mark mark = mark_at(&job->catalog, object->id, LATEST);
    FirnPlace now = {job->state.version, object->id, STATE_GET(TableState, &job->catalog, object->id, altered),
                     mark.last_row + 1, mark.last_undo};
    TRY(access_require(job, object, "SELECT", NOWHERE) &&
        require_no_policy(job, object, "tail -f", "make a stream and cat its follow.csv"));
    if (place->object &&
        (place->object != now.object || place->altered != now.altered || place->last_undo != now.last_undo))
        return FAIL(job->error, ESTALE,
                    "tail -f shows appended rows, and the table has changed in another way; to see every change, make "
                    "a stream and cat its follow.csv");
    TRY(!place->object || print_rows_from(job, table_load(&job->catalog, object), place->next, format, out));
    *place = now;
    return true;
}

bool firn_more_rows(const FirnCall *call, FirnPlace *place, Buffer *out) {
    Operation op;
    return operation_begin(&op, call) &&
           operation_end(&op, print_appended(&op.job, op.object, call->format, place, out));
}
