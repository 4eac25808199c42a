// Names are kept on a stack, the innermost first.
#include "pipeline/script/scope.h"

#include "base/value/cast.h"

Slot *slot_find(const Script *script, const char *name) {
    Slot *slot = script->slots;
    while (slot && !same(slot->name, name)) slot = slot->outer;
    return slot;
}

static bool find_built_in(const Script *script, const char *name, Type *type, Value *value) {
    const Error *error = &script->handled;
    int index = word_index("SQLROWCOUNT SQLCODE SQLFOUND SQLNOTFOUND SQLERRM SQLSTATE SQLID", text_of(name));
    const PastResult *last = session_result(script->job->session, -1);
    const Value values[] = {script->row_count,
                            value_int(error_number(error)),
                            {.n = script->row_count.n > 0, .null = script->row_count.null},
                            {.n = script->row_count.n == 0, .null = script->row_count.null},
                            value_string(error->message),
                            value_string(!error->code             ? "00000"
                                         : script->handled_raised ? "P0001"
                                                                  : error_sqlstate(error)),
                            value_string(last ? last->id : NULL)};
    if (same(name, "ACTIVITY_COUNT")) {
        *type = type_of(TYPE_NUMBER);
        *value = script->activity_count;
        return true;
    }
    if (index < 0) return false;
    *type = type_of(index < 2 ? TYPE_NUMBER : index < 4 ? TYPE_BOOLEAN : TYPE_VARCHAR);
    *value = values[index];
    return true;
}

static bool find_bind(const Binds *binds, const Name *name, Type *type, Value *value) {
    const Script *script = (const Script *)binds;
    const Slot *slot = slot_find(script, name->parts.items[0]);
    if (slot && slot->kind == SLOT_VALUE && name->parts.count == 1) {
        *type = slot->type;
        *value = slot->value;
        return true;
    }
    for (int i = 0; slot && slot->kind == SLOT_ROW && name->parts.count == 2 && i < slot->rows->fields.count; i++)
        if (same(slot->rows->fields.items[i].name, name_last(*name))) {
            *type = slot->rows->fields.items[i].type;
            *value = slot->row[i];
            return true;
        }
    const Binds *outer = script->job->binds;
    return (name->parts.count == 1 && find_built_in(script, name_last(*name), type, value)) ||
           (outer && outer->find(outer, name, type, value));
}

Slot *slot_declare(Script *script, const char *name, int kind) {
    Slot *slot = memory_alloc(sizeof *slot);
    *slot = (Slot){.name = name, .kind = kind, .value = NULL_VALUE, .outer = script->slots};
    return script->slots = slot;
}

void slot_set_rows(Slot *slot, Rows *rows) {
    rows_hold(rows);
    rows_release(slot->rows);
    row_cursor_close(&slot->cursor);
    slot->rows = rows;
    slot->cursor = (RowCursor){.rows = rows};
    slot->row = rows ? NEW_ARRAY(&slot->arena, Value, rows->fields.count) : NULL;
}

void scope_leave(Script *script, const Slot *outer) {
    while (script->slots != outer) {
        Slot *slot = script->slots;
        script->slots = slot->outer;
        slot_set_rows(slot, NULL);
        arena_free(&slot->arena);
        free(slot);
    }
}

Slot *slot_require(Script *script, const char *name, int kind, int other_kind) {
    static const char *const nouns[] = {"variable", "RESULTSET", "cursor", "exception"};
    Slot *slot = slot_find(script, name);
    return slot && ((int)slot->kind == kind || (int)slot->kind == other_kind)
               ? slot
               : JOB_NULL(script->job, NOWHERE, "the %s %s is not declared", nouns[kind], name);
}

// A variable declared with no type takes that of its first value, at its full width.
bool slot_assign(Script *script, Slot *slot, Type type, Value value) {
    Job *job = script->job;
    Arena arena = {0};
    if (!slot->type.kind && type.detail) slot->type = type;
    if (!slot->type.kind)
        slot->type =
            type_of(type.kind == TYPE_NUMBER && type.scale ? TYPE_FLOAT : type.kind); // the roomiest, as in Snowflake
    bool ok = type_can_cast(type, slot->type)
                  ? value_cast(&(Conversion){&arena, job->zone, job->error}, type, slot->type, &value)
                  : JOB_FAIL(job, NOWHERE, "cannot assign a %s to the %s variable %s", type_kind_name(type.kind),
                             type_kind_name(slot->type.kind), slot->name);
    if (ok) slot->value = value_copy(&arena, slot->type, value);
    arena_free(ok ? &slot->arena : &arena);
    if (ok) slot->arena = arena;
    return ok;
}

static bool assign_output(const Binds *binds, const char *name, Type type, Value value) {
    Slot *slot = slot_require((Script *)binds, name, SLOT_VALUE, SLOT_VALUE);
    return slot && slot_assign((Script *)binds, slot, type, value);
}

bool scope_assign_row(Script *script, TextList targets, Fields fields, const Value *row) {
    if (targets.count != fields.count)
        return JOB_FAIL(script->job, NOWHERE, "INTO names %d variable(s) for %d column(s)", targets.count,
                        fields.count);
    for (int i = 0; i < targets.count; i++) {
        Slot *slot = slot_require(script, targets.items[i], SLOT_VALUE, SLOT_VALUE);
        TRY(slot && slot_assign(script, slot, fields.items[i].type, row ? row[i] : NULL_VALUE));
    }
    return true;
}

bool scope_assign_only_row(Script *script, TextList targets, const Rows *rows) {
    SCOPED_ARENA(arena);
    SCOPED_CURSOR(cursor, rows);
    Value *row = NEW_ARRAY(&arena, Value, rows->fields.count);
    if (rows->count > 1)
        return JOB_FAIL(script->job, NOWHERE, "a single row is expected, and the query gives %lld",
                        (long long)rows->count);
    return row_cursor_next(&cursor, row, script->job->error) &&
           scope_assign_row(script, targets, rows->fields, rows->count ? row : NULL);
}

Script script_new(Job *job) {
    return (Script){.binds = {.find = find_bind, .assign = assign_output},
                    .job = job,
                    .returned.value = NULL_VALUE,
                    .row_count = NULL_VALUE,
                    .activity_count = NULL_VALUE};
}
