// Relations to SQL.
#include "sql/sqlite/emit.h"

#include "store/cell.h"

#include <inttypes.h>

enum { SORTING_KILOBYTES = 4000 };

static void use_column(Emitter *e, int column) {
    e->grew |= !e->used[column];
    e->used[column] = true;
}

static void use_outputs(Emitter *e, const Rel *rel) {
    FOR_EACH (output, rel->outputs) use_column(e, output->id);
}

static Expr *note_use(Expr *part, void *context) {
    Emitter *e = context;
    if (part->kind == EXPR_COLUMN) use_column(e, part->column);
    if (part->query) e->needed[part->query->number] = true;
    if (part->query && part->kind != EXPR_EXISTS) use_outputs(e, part->query);
    return part;
}

static void use_expr(Emitter *e, Expr *expr) {
    if (expr) expr_rewrite(e->sql.arena, expr, note_use, e);
}

// A source that reads the left side of its join is written inside that join.
static void find_uses(Emitter *e, const Rel *rel) {
    if (rel->kind == REL_DISTINCT || rel->kind == REL_EXCEPT || rel->kind == REL_INTERSECT) use_outputs(e, rel);
    for (int i = 0; i < rel->outputs.count; i++) {
        const Output *output = &rel->outputs.items[i];
        if (i < rel->key_count) use_column(e, output->id);
        if (!e->used[output->id]) continue;
        use_expr(e, output->expr);
        if (ONE_OF(rel->kind, REL_UNION_ALL, REL_EXCEPT, REL_INTERSECT))
            FOR_EACH (arm, rel->inputs) use_column(e, (*arm)->outputs.items[i].id);
    }
    use_expr(e, rel->condition);
    FOR_EACH (key, rel->order) use_expr(e, key->expr);
    bool lateral = rel_is_lateral(rel);
    for (int i = 0; i < rel->inputs.count - lateral; i++) e->needed[rel->inputs.items[i]->number] = true;
    const RowSource *source = lateral ? rel->inputs.items[1]->source : rel->source;
    if (source)
        FOR_EACH (argument, source->args) use_expr(e, *argument);
}

// Readers come after what they read, so one pass from the last relation finds nearly all. Copies of a relation share
// their columns, though, and what one copy is asked for the others compute too.
void emit_find_uses(Emitter *e, const Rel *rel) {
    e->needed = NEW_ARRAY(e->sql.arena, bool, e->plan->rels.count);
    e->used = NEW_ARRAY(e->sql.arena, bool, e->plan->column_count);
    e->needed[rel->number] = true;
    use_outputs(e, rel);
    do {
        e->grew = false;
        for (int i = rel->number; i >= 0; i--)
            if (e->needed[i]) find_uses(e, i == rel->number ? rel : e->rels[i]);
    } while (e->grew);
}

bool *plan_used_columns(const Plan *plan, const Rel *rel) {
    Emitter emitter = {.plan = plan, .sql.arena = plan->job->arena, .rels = plan->rels.items};
    emit_find_uses(&emitter, rel);
    return emitter.used;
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

static void emit_lookup(Emitter *e, const Rel *rel) {
    const Rel *keys = rel->inputs.items[0];
    Lookup lookup = *rel->lookup;
    lookup.source = arena_printf(e->sql.arena, "r%d", keys->number);
    FOR_EACH (key, keys->outputs) PUSH(e->sql.arena, lookup.keys, arena_printf(e->sql.arena, "c%d", key->id));
    history_add_matches(&e->sql, rel->table, rel->range.to, rel->range.latest, &lookup);
}

static void emit_scan(Emitter *e, const Rel *rel) {
    if (rel->kind == REL_SCAN && !rel->lookup && marks_agree(rel->range.to, rel->range.latest)) {
        sql_add(&e->sql, " FROM t%" PRId64 " t", rel->table->id);
        return;
    }
    sql_add(&e->sql, " FROM (");
    if (rel->lookup)
        emit_lookup(e, rel);
    else if (rel->kind == REL_SCAN)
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
    int driver = rel_join_driver(e->plan, rel);
    const Rel *left = rel->inputs.items[driver == 1], *right = rel->inputs.items[driver != 1];
    bool lateral = rel_is_lateral(rel);
    if (lateral) name_source_columns(e, right, true);
    emit_outputs(e, rel, rel);
    sql_add(&e->sql, " FROM r%d %sJOIN ", left->number, rel->join == JOIN_LEFT ? "LEFT " : driver >= 0 ? "CROSS " : "");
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
    // SQLite sorts runs as large as its cache, and takes half as long again over those that outgrow the processor's.
    if (rel->key_count && e->db->cache_kilobytes) db_size_cache(e->db, SORTING_KILOBYTES);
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
    } else if (ONE_OF(rel->kind, REL_UNION_ALL, REL_EXCEPT, REL_INTERSECT)) {
        emit_arms(e, rel);
    } else {
        emit_outputs(e, rel, rel);
        if (rel->table) emit_scan(e, rel);
        if (rel->source) sql_add(&e->sql, " FROM "), emit_source(e, rel);
        if (rel->inputs.count && !rel->table) emit_clauses(e, rel);
    }
}

void emit_query(Emitter *e, const Rel *rel, Exprs outer, const Value *values) {
    Arena *arena = e->sql.arena;
    e->names = NEW_ARRAY(arena, const char *, e->plan->column_count);
    for (int i = 0; i < outer.count; i++)
        e->names[outer.items[i]->column] =
            arena_printf(arena, "?%d", sql_parameter(&e->sql, (Parameter){outer.items[i]->type, values[i]}));
    for (int i = 0; i < rel->number; i++) {
        if (!e->needed[i]) continue;
        sql_add(&e->sql, "%sr%d AS %s(", e->sql.text.size ? ",\n" : "WITH ", i, e->fenced[i] ? "MATERIALIZED " : "");
        emit_rel(e, e->rels[i]);
        sql_add(&e->sql, ")");
    }
    sql_add(&e->sql, "\n");
    emit_rel(e, rel);
}
