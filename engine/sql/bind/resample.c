// RESAMPLE: the input, and a row for each step of a partition's time that has none. It is written as a query over the
// input, whose columns that query knows only by their numbers.
#include "sql/bind/binder.h"

// The SQL for a step, where T is a time, and K counts steps from the time FIRST.
typedef struct {
    const char *bucket; // the start of T's step
    const char *count;  // the steps from FIRST to LAST
    const char *point;  // the time of step K
} Steps;

static bool numeric_steps(Binder *b, const Node *node, Steps *out) {
    Type type = type_of(TYPE_NULL);
    Value size = NULL_VALUE;
    TRY(node->kind == NODE_INTERVAL || bind_value(b, node, &type, &size));
    if (size.null || type.kind != TYPE_NUMBER || size.n <= 0)
        return BIND_FAIL(b, node->at, "INCREMENT BY must be a positive number, since the column of USING is numeric");
    const char *step = text_copy(b->arena, value_to_text(b->arena, type, &size, NULL)).data;
    *out = (Steps){arena_printf(b->arena, "t - (t %% %s + %s) %% %s", step, step, step),
                   arena_printf(b->arena, "ROUND((last - first) / %s)", step),
                   arena_printf(b->arena, "first + k * %s", step)};
    return true;
}

static bool temporal_steps(Binder *b, const Node *node, Type time, Steps *out) {
    enum { DAY_SECONDS = DAY / SECOND };
    static const struct {
        const char *unit;
        int64_t size;
    } units[] = {[PART_YEAR] = {"month", 12},    [PART_QUARTER] = {"month", 3},        [PART_MONTH] = {"month", 1},
                 [PART_WEEK] = {"week", 1},      [PART_DAY] = {"second", DAY_SECONDS}, [PART_HOUR] = {"second", 3600},
                 [PART_MINUTE] = {"second", 60}, [PART_SECOND] = {"second", 1}};
    IntervalParts parts = {0};
    const char *unit = NULL;
    long long size = 0;
    if (node->kind != NODE_INTERVAL)
        return BIND_FAIL(b, node->at, "INCREMENT BY must be an INTERVAL, since the column of USING is a time");
    TRY(interval_parts(b, node, &parts));
    FOR_EACH (each, parts) {
        DatePart part = date_part_find(each->unit);
        if (part > (time.kind == TYPE_DATE ? PART_DAY : PART_SECOND) || each->count < 1 || each->count > INT32_MAX ||
            size > INT32_MAX || (unit && !same(unit, units[part].unit)))
            return BIND_FAIL(b, node->at, "INCREMENT BY takes a positive number of months, of weeks, or of days%s",
                             time.kind == TYPE_DATE ? "" : " down to seconds");
        unit = units[part].unit;
        size += each->count * units[part].size;
    }
    if (same(unit, "second") && size % DAY_SECONDS == 0) {
        unit = "day";
        size /= DAY_SECONDS;
    }
    *out = (Steps){arena_printf(b->arena, "TIME_SLICE(t, %lld, '%s')", size, unit),
                   arena_printf(b->arena, "ROUND(DATEDIFF('%s', first, last) / %lld)", unit, size),
                   arena_printf(b->arena, "DATEADD('%s', k * %lld, first)", unit, size)};
    return true;
}

static bool column_index(Binder *b, const From *from, const Relation *input, const char *name, int *out) {
    Expr *expr = bind_name(b, &(Name){{&name, 1}, from->at});
    TRY(expr);
    for (*out = 0; *out < input->columns.count; ++*out)
        if (expr_equal(input->columns.items[*out].expr, expr)) return true;
    return BIND_FAIL(b, from->at, "RESAMPLE's input has no column %s", name);
}

static const char *resampling_query(Arena *arena, int width, int time, const bool *in_partition, Steps steps) {
    SCOPED_BUFFER(given);
    SCOPED_BUFFER(made);
    SCOPED_BUFFER(keys);
    SCOPED_BUFFER(alike);
    for (int i = 0; i < width; i++) {
        buffer_printf(&given, "c%d, ", i);
        buffer_text(&made, i == time ? "point, " : in_partition[i] ? arena_printf(arena, "c%d, ", i) : "NULL, ");
        if (in_partition[i]) {
            buffer_printf(&keys, "c%d, ", i);
            buffer_printf(&alike, " AND EQUAL_NULL(timed.c%d, points.c%d)", i, i);
        }
    }
    return arena_printf(
        arena,
        "WITH timed AS (SELECT *, c%d AS t, %s AS bucket FROM input), "
        "spans AS (SELECT %s MIN(bucket) AS first, MAX(bucket) AS last FROM timed GROUP BY ALL), "
        "points AS (SELECT %s index AS k, %s AS point FROM spans, LATERAL FLATTEN(ARRAY_GENERATE_RANGE(0, %s + 1))) "
        "SELECT %s FALSE, bucket FROM timed UNION ALL "
        "SELECT %s TRUE, point FROM points WHERE NOT EXISTS (SELECT 1 FROM timed WHERE t = point%s)",
        time, steps.bucket, buffer_string(&keys), buffer_string(&keys), steps.point, steps.count, buffer_string(&given),
        buffer_string(&made), buffer_string(&alike));
}

static bool bind_over_input(Binder *b, const char *query, Relation input, Position at, Relation *out) {
    static const Cte cte = {"INPUT"};
    NamedQuery *named = NEW(b->arena, NamedQuery), *ctes = b->ctes;
    Scope *scope = b->scope;
    Visibles numbered = {0};
    FOR_EACH (column, input.columns)
        PUSH(b->arena, numbered,
             (Visible){.name = arena_printf(b->arena, "C%d", numbered.count),
                       .expr = column->expr,
                       .origin = b->plan.column_count++});
    *named = (NamedQuery){&cte, relation_project(b, input.rel, numbered)};
    const Statement *s = parse_only_statement(b->arena, (Source){text_of(query), at}, NULL, b->job->error);
    b->ctes = named;
    b->scope = NULL;
    bool ok = s && bind_query(b, s->select.query, out);
    b->ctes = ctes;
    b->scope = scope;
    return ok;
}

bool bind_resample(Binder *b, const From *from, Relation input, Relation *out) {
    int width = input.columns.count, time, key;
    bool *in_partition = NEW_ARRAY(b->arena, bool, width);
    Steps steps;
    Relation all;
    TRY(column_index(b, from, &input, from->key_column, &time));
    FOR_EACH (name, from->partition) TRY(column_index(b, from, &input, *name, &key) && (in_partition[key] = true));
    Type type = input.columns.items[time].expr->type;
    if (type.kind != TYPE_NUMBER && (!type_is_temporal(type) || type.kind == TYPE_TIME))
        return BIND_FAIL(b, from->at, "RESAMPLE takes a NUMBER, a DATE or a timestamp, not a %s",
                         type_kind_name(type.kind));
    TRY(type.kind == TYPE_NUMBER ? numeric_steps(b, from->call, &steps) : temporal_steps(b, from->call, type, &steps));
    TRY(bind_over_input(b, resampling_query(b->arena, width, time, in_partition, steps), input, from->at, &all));

    Visibles columns = {0};
    for (int i = 0; i < width; i++) {
        PUSH(b->arena, columns, input.columns.items[i]);
        columns.items[i].expr = all.columns.items[i].expr;
    }
    FOR_EACH (item, from->items) {
        int which = item->node->kind == NODE_CALL && !item->node->args.count
                        ? word_index("IS_GENERATED BUCKET_START", text_of(item->node->word))
                        : -1;
        if (which < 0) return BIND_FAIL(b, item->node->at, "METADATA_COLUMNS takes IS_GENERATED() and BUCKET_START()");
        PUSH(b->arena, columns,
             (Visible){.name = item->alias ? item->alias : item->node->word,
                       .expr = all.columns.items[width + which].expr,
                       .origin = b->plan.column_count++});
    }
    *out = relation_project(b, all.rel, columns);
    return true;
}
