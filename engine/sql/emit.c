// Relations to SQL.
#include "sql/emit.h"

#include "store/cell.h"

#include <inttypes.h>

static void use_outputs(Emitter *e, const Rel *rel) {
    FOR_EACH (output, rel->outputs) e->used[output->id] = true;
}

static Expr *note_use(Expr *part, void *context) {
    Emitter *e = context;
    if (part->kind == EXPR_COLUMN) e->used[part->column] = true;
    if (part->query) e->needed[part->query->number] = true;
    if (part->query && part->kind != EXPR_EXISTS) use_outputs(e, part->query);
    return part;
}

static void use_expr(Emitter *e, Expr *expr) {
    if (expr) expr_rewrite(e->sql.arena, expr, note_use, e);
}

// A source that reads the left side of its join is written inside that join.
static bool is_lateral(const Rel *join) {
    const RowSource *source = join->kind == REL_JOIN ? join->inputs.items[1]->source : NULL;
    unsigned has = 0;
    if (source)
        FOR_EACH (argument, source->args) has |= (*argument)->has;
    return has & HAS_COLUMN;
}

// Readers come after what they read, so one pass from the last relation finds all that is needed.
static void find_uses(Emitter *e, const Rel *rel) {
    if (rel->kind == REL_DISTINCT || rel->kind == REL_EXCEPT || rel->kind == REL_INTERSECT) use_outputs(e, rel);
    for (int i = 0; i < rel->outputs.count; i++) {
        const Output *output = &rel->outputs.items[i];
        e->used[output->id] |= i < rel->key_count;
        if (!e->used[output->id]) continue;
        use_expr(e, output->expr);
        if (rel->kind >= REL_UNION_ALL && rel->kind <= REL_INTERSECT)
            FOR_EACH (arm, rel->inputs) e->used[(*arm)->outputs.items[i].id] = true;
    }
    use_expr(e, rel->condition);
    FOR_EACH (key, rel->order) use_expr(e, key->expr);
    FOR_EACH (input, rel->inputs) e->needed[(*input)->number] = true;
    const RowSource *source = is_lateral(rel) ? rel->inputs.items[1]->source : rel->source;
    if (source)
        FOR_EACH (argument, source->args) use_expr(e, *argument);
    if (is_lateral(rel)) e->needed[rel->inputs.items[1]->number] = false;
}

static void emit_stored_column(Emitter *e, const Rel *rel, int index) {
    static const char *const extras[] = {"rid", "inserted", "updated"};
    Columns columns = rel->table->columns;
    if (index < columns.count)
        sql_add(&e->sql, "t.c%d", columns.items[index].id);
    else
        sql_add(&e->sql, "t.%s", extras[index - columns.count]);
}

// `from` is the relation whose columns are read: one arm of a set operation, or else `rel` itself.
static void emit_outputs(Emitter *e, const Rel *rel, const Rel *from) {
    bool any = false, compared = rel->kind == REL_DISTINCT || rel->kind == REL_EXCEPT || rel->kind == REL_INTERSECT;
    sql_add(&e->sql, rel->kind == REL_DISTINCT ? "SELECT DISTINCT " : "SELECT ");
    for (int i = 0; i < rel->outputs.count; i++) {
        const Output *output = &rel->outputs.items[i];
        if (!e->used[output->id]) continue;
        if (any) sql_add(&e->sql, ", ");
        any = true;
        if (output->expr)
            emit_expr(e, output->expr);
        else if (rel->table)
            emit_stored_column(e, rel, i);
        else if (rel->source)
            sql_add(&e->sql, "f%d", i);
        else
            emit_column(e, from->outputs.items[i].id);
        sql_add(&e->sql, "%s AS c%d", compared ? cell_collation(output->type) : "", output->id);
    }
    if (!any) sql_add(&e->sql, rel->kind == REL_AGGREGATE ? "count(*)" : "1");
}

static void emit_scan(Emitter *e, const Rel *rel) {
    if (rel->kind == REL_SCAN && rel->range.to.version == rel->range.latest.version) {
        sql_add(&e->sql, " FROM t%" PRId64 " t", rel->table->id);
        return;
    }
    sql_add(&e->sql, " FROM (");
    if (rel->kind == REL_SCAN)
        history_add_rows(&e->sql, rel->table, rel->range.to, rel->range.latest);
    else
        history_add_changes(&e->sql, rel->table, &rel->range, true);
    sql_add(&e->sql, ") t");
}

static void emit_source(Emitter *e, const Rel *rel) {
    bool *wanted = NEW_ARRAY(e->plan->job->arena, bool, rel->outputs.count);
    for (int i = 0; i < rel->outputs.count; i++) wanted[i] = e->used[rel->outputs.items[i].id];
    rel->source->wanted = wanted;
    emit_source_call(e, rel->source);
    sql_add(&e->sql, " v%d", rel->number);
}

static void name_source_columns(Emitter *e, const Rel *source, bool inline_names) {
    for (int i = 0; i < source->outputs.count; i++)
        e->names[source->outputs.items[i].id] =
            inline_names ? arena_printf(e->sql.arena, "v%d.f%d", source->number, i) : NULL;
}

static void emit_join(Emitter *e, const Rel *rel) {
    const Rel *right = rel->inputs.items[1];
    bool lateral = is_lateral(rel);
    if (lateral) name_source_columns(e, right, true);
    emit_outputs(e, rel, rel);
    sql_add(&e->sql, " FROM r%d %sJOIN ", rel->inputs.items[0]->number,
            rel->join == JOIN_LEFT ? "LEFT "
            : lateral              ? "CROSS "
                                   : "");
    if (lateral)
        emit_source(e, right);
    else
        sql_add(&e->sql, "r%d", right->number);
    if (rel->condition) {
        sql_add(&e->sql, " ON ");
        emit_expr(e, rel->condition);
    }
    if (lateral) name_source_columns(e, right, false);
}

static void emit_arms(Emitter *e, const Rel *rel) {
    FOR_EACH (arm, rel->inputs) {
        if (arm > rel->inputs.items)
            sql_add(&e->sql, rel->kind == REL_EXCEPT      ? " EXCEPT "
                             : rel->kind == REL_INTERSECT ? " INTERSECT "
                                                          : " UNION ALL ");
        emit_outputs(e, rel, *arm);
        sql_add(&e->sql, " FROM r%d", (*arm)->number);
    }
}

static void emit_clauses(Emitter *e, const Rel *rel) {
    sql_add(&e->sql, " FROM r%d", rel->inputs.items[0]->number);
    if (rel->condition) {
        sql_add(&e->sql, " WHERE ");
        emit_expr(e, rel->condition);
    }
    for (int i = 0; i < rel->key_count; i++) {
        sql_add(&e->sql, i ? ", " : " GROUP BY ");
        emit_expr(e, rel->outputs.items[i].expr);
        sql_add(&e->sql, "%s", cell_collation(rel->outputs.items[i].type));
    }
    FOR_EACH (key, rel->order) {
        sql_add(&e->sql, key > rel->order.items ? ", " : " ORDER BY ");
        emit_sort_key(e, key->expr, key->direction, false);
    }
    // The LIMIT also keeps SQLite from dropping an ORDER BY that an aggregate such as LISTAGG relies on.
    if (rel->kind == REL_SORT) sql_add(&e->sql, " LIMIT %" PRId64 " OFFSET %" PRId64, rel->limit, rel->offset);
}

static void emit_rel(Emitter *e, const Rel *rel) {
    if (rel->kind == REL_JOIN) {
        emit_join(e, rel);
    } else if (rel->kind >= REL_UNION_ALL && rel->kind <= REL_INTERSECT) {
        emit_arms(e, rel);
    } else {
        emit_outputs(e, rel, rel);
        if (rel->table) emit_scan(e, rel);
        if (rel->source) sql_add(&e->sql, " FROM "), emit_source(e, rel);
        if (rel->inputs.count) emit_clauses(e, rel);
    }
}

void emit_query(Emitter *e, const Rel *rel, Exprs outer, const Value *values) {
    Arena *arena = e->sql.arena;
    e->needed = NEW_ARRAY(arena, bool, e->plan->rels.count);
    e->used = NEW_ARRAY(arena, bool, e->plan->column_count);
    e->names = NEW_ARRAY(arena, const char *, e->plan->column_count);
    for (int i = 0; i < outer.count; i++)
        e->names[outer.items[i]->column] =
            arena_printf(arena, "?%d", sql_parameter(&e->sql, (Parameter){outer.items[i]->type, values[i]}));
    e->needed[rel->number] = true;
    use_outputs(e, rel);
    for (int i = rel->number; i >= 0; i--)
        if (e->needed[i]) find_uses(e, e->plan->rels.items[i]);
    for (int i = 0; i < rel->number; i++) {
        if (!e->needed[i]) continue;
        sql_add(&e->sql, "%sr%d AS %s(", e->sql.text.size ? ",\n" : "WITH ", i,
                e->plan->rels.items[i]->fenced ? "MATERIALIZED " : "");
        emit_rel(e, e->plan->rels.items[i]);
        sql_add(&e->sql, ")");
    }
    sql_add(&e->sql, "\n");
    emit_rel(e, rel);
}
