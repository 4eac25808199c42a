// Relations to SQL.
#include "sql/sqlite/emit.h"

#include "store/cell.h"
#include "store/table_rows.h"

#include <inttypes.h>

enum { SORTING_KILOBYTES = 4000 };

static void emit_stored_column(Emitter *e, const Rel *rel, int index) {
    static const char *const extras[] = {"rid", "inserted", "updated"};
    Columns columns = rel->table->columns;
    if (index < columns.count)
        sql_add(&e->sql, "t.c%d", columns.items[index].id);
    else
        sql_add(&e->sql, "t.%s", extras[index - columns.count]);
}

// `from` is the relation whose columns are read: one arm of a union, or else `rel` itself.
static void emit_outputs(Emitter *e, const Rel *rel, const Rel *from) {
    bool any = false, compared = rel->kind == REL_DISTINCT;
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
        sql_add(&e->sql, " FROM %s t", table_rows_in_order(e->sql.arena, rel->table, rel->sought));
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
    bool *wanted = NEW_ARRAY(e->sql.arena, bool, rel->outputs.count);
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
    const Rel *left = rel->inputs.items[0], *right = rel->inputs.items[1];
    bool lateral = rel_is_lateral(rel);
    if (lateral) name_source_columns(e, right, true);
    emit_outputs(e, rel, rel);
    sql_add(&e->sql, " FROM r%d %sJOIN ", left->number, rel->join == JOIN_LEFT ? "LEFT " : lateral ? "CROSS " : "");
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
        if (arm > rel->inputs.items) sql_add(&e->sql, " UNION ALL ");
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
    } else if (rel->kind == REL_UNION_ALL) {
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
        sql_add(&e->sql, "%sr%d AS %s(", e->sql.text.size ? ",\n" : "WITH ", i,
                e->materialized[i] ? "MATERIALIZED " : "");
        emit_rel(e, e->rels[i]);
        sql_add(&e->sql, ")");
    }
    sql_add(&e->sql, "\n");
    emit_rel(e, rel);
}
