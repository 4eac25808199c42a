// Inserts or updates the row in hand, for a load of any mode.
#include "ingest/load/commit.h"

bool commit_insert(Commit *commit) {
    Columns columns = commit->table->columns;
    for (int i = 0; commit->row[columns.count].text.size && i < columns.count; i++) {
        if (!commit_omits(commit, i)) continue;
        if (columns.items[i].step) {
            TRY(editor_next_identity(&commit->editor, i, &commit->row[i], commit->job->error));
        } else if (commit->loader->computed[i]) {
            if (!commit->defaults[i])
                TRY(commit->defaults[i] = bind_default(&commit->binder, commit->table, &columns.items[i]));
            TRY(expr_eval(&(Eval){commit->job, &commit->scratch, NULL}, commit->defaults[i], &commit->row[i]));
        }
        if (commit->row[i].null && columns.items[i].not_null)
            return JOB_FAIL(commit->job, NOWHERE, "column %s: a new row needs a value for this NOT NULL column",
                            columns.items[i].name);
    }
    editor_insert(&commit->editor, commit->row);
    return true;
}

static bool is_shown_as(Commit *commit, Type type, const Value *old, const Value *given) {
    return type_is_json(type) && !old->null && !given->null &&
           text_equal(value_as_in_file(&commit->scratch, type, *old).text, given->text);
}

// A replacement gives a column that it leaves out its default, unless that is computed.
static bool keeps_value(Commit *commit, int index, const Value *old) {
    const Loader *loader = commit->loader;
    if (commit_omits(commit, index)) return loader->mode != LOAD_REPLACE || loader->computed[index];
    return is_shown_as(commit, commit->table->columns.items[index].type, old, &commit->row[index]);
}

bool commit_differs(Commit *commit, const Value *old) {
    Fields fields = {commit->loader->rows->fields.items, commit->table->columns.count};
    for (int i = 0; i < fields.count; i++)
        commit->merged[i] = keeps_value(commit, i, &old[i]) ? old[i] : commit->row[i];
    commit->before.size = commit->after.size = 0;
    row_encode(&commit->before, fields, old);
    row_encode(&commit->after, fields, commit->merged);
    return !text_equal(text_in(&commit->before), text_in(&commit->after));
}

bool commit_update(Commit *commit, const StoredRow *stored) {
    Indexes changing = commit->changing;
    if (!changing.count || !commit_differs(commit, stored->values)) return false;
    Value *values = RAW_ARRAY(&commit->scratch, Value, changing.count);
    for (int i = 0; i < changing.count; i++) values[i] = commit->merged[changing.items[i]];
    editor_update(&commit->editor, stored->rid, changing, values);
    return true;
}
