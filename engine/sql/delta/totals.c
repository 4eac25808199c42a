// COUNT, exact SUM and AVG, MIN and MAX from the changes alone. Each group's totals are kept in a bucket: its number of
// rows, then a count and a sum for each aggregate. MIN, MAX and DISTINCT also keep their values, in a multiset.
//
// Of several spellings (base/value/equality.h), MIN and MAX give that of the first row. So such a value is kept once
// for each row, with the row's position. A key that has spellings is shown as its MIN in the group.
#include "base/sorter.h"
#include "sql/delta/multiset.h"
#include "sql/delta/node.h"
#include "sql/execute/cursor.h"
#include "sql/plan/identity.h"
#include "store/bucket_map.h"

bool aggregate_can_be_kept(const Expr *call) {
    if (is_extreme(call)) return true;
    if (call->details->distinct && same(call->function->names, "COUNT_IF")) return false;
    return is_count(call) || (word_in("SUM AVG", call->function->names) && call->type.kind == TYPE_NUMBER);
}

// By how many a value of a multiset has become more common.
typedef struct Member {
    Multiset *set;
    Text key;
    Value first;
    int64_t change;
    struct Member *next;
} Member;

typedef struct {
    Text identity;
    Value *keys;
    Value *sides[2]; // the totals of the rows that went, and of those that came
    Member *members;
} Group;

typedef struct {
    Delta *delta;
    const DeltaNode *node;
    Exprs calls;
    Indexes places;  // by call: of its result in the node's row
    bool *sums;      // by call: it is no mere count
    Multiset **sets; // by call, or NULL; calls with the same arguments share one
    LIST(Multiset *) distinct_sets;
    Map members;   // by multiset and key
    Fields fields; // of the totals
    BucketMap kept;
    Arena arena;
    Map touched;
    LIST(Group *) groups;
    Value *totals, *row; // room for one group's, and for its row as the node gives it
    Buffer identity, bytes;
} Totals;

static void totals_free(Totals *t) {
    bucket_map_close(&t->kept);
    FOR_EACH (set, t->distinct_sets) multiset_close(*set);
    map_free(&t->members);
    buffer_free(&t->identity);
    buffer_free(&t->bytes);
    map_free(&t->touched);
    arena_free(&t->arena);
}

static Multiset *multiset_for(Totals *t, Exprs args) {
    Delta *d = t->delta;
    FOR_EACH (known, t->distinct_sets) {
        bool equal = (*known)->args.count == args.count;
        for (int i = 0; equal && i < args.count; i++) equal = expr_equal((*known)->args.items[i], args.items[i]);
        if (equal) return *known;
    }
    Multiset *set = NEW(d->arena, Multiset);
    *set = multiset_open(d->job->catalog.db, d->owner, t->node->part + 1 + t->distinct_sets.count, args);
    PUSH(d->arena, t->distinct_sets, set);
    return set;
}

static void add_call(Totals *t, Expr *call, int place) {
    Delta *d = t->delta;
    if (is_extreme(call) && type_has_spellings(call->type)) {
        Expr *value = call->args.items[0];
        Expr *tie_break = CALL_OF(d->binder, "TIE BREAK", NOWHERE, value, node_position(d, t->node->inputs.items[0]));
        call = expr_copy(d->arena, call, EXPRS(d->arena, value, tie_break));
    }
    PUSH(d->arena, t->calls, call);
    PUSH(d->arena, t->places, place);
}

static void add_calls(Totals *t) {
    Delta *d = t->delta;
    const DeltaNode *node = t->node;
    for (int i = node->keys.count, place = i; i < node->rel->outputs.count; i++) {
        const Output *output = &node->rel->outputs.items[i];
        if (delta_uses(d, output->id)) add_call(t, output->expr, place++);
    }
    for (int i = 0; i < node->keys.count; i++)
        if (type_has_spellings(node->keys.items[i]->type))
            add_call(t, expr_aggregate(d->binder, "MIN", node->keys.items[i]), i);
}

static void totals_open(Totals *t, Delta *d, const DeltaNode *node) {
    *t = (Totals){.delta = d,
                  .node = node,
                  .kept = bucket_map_open(d->job->catalog.db, d->owner, node->part),
                  .touched.arena = &t->arena,
                  .members.arena = &t->arena,
                  .row = NEW_ARRAY(d->arena, Value, node->outputs.count)};
    add_calls(t);
    t->sums = NEW_ARRAY(d->arena, bool, t->calls.count);
    t->sets = NEW_ARRAY(d->arena, Multiset *, t->calls.count);
    for (int i = 0; i < t->calls.count; i++) {
        const Expr *call = t->calls.items[i];
        t->sums[i] = !is_count(call) && !is_extreme(call);
        if (is_extreme(call) || call->details->distinct) t->sets[i] = multiset_for(t, call->args);
    }
    while (t->fields.count <= 2 * t->calls.count) PUSH(d->arena, t->fields, (Field){"", type_of(TYPE_NUMBER)});
    t->totals = NEW_ARRAY(d->arena, Value, t->fields.count);
}

// A query with no keys has its one row even when there is nothing to count.
static bool exists(const Totals *t, const Value *totals) {
    return totals[0].n || !t->node->keys.count;
}

static bool add_result(Totals *t, const Group *group, const Value *totals, Rows *out) {
    Job *job = t->delta->job;
    SCOPED_ARENA(arena);
    int keys = t->node->keys.count;
    if (!exists(t, totals)) return true;
    for (int i = 0; i < keys; i++) t->row[i] = group->keys[i];
    t->row[t->node->outputs.count - 1] = value_text(group->identity);
    for (int i = 0; i < t->calls.count; i++) {
        Expr *call = t->calls.items[i];
        Accumulator state = {.count = (int64_t)totals[1 + 2 * i].n, .first = totals[2 + 2 * i]};
        if (t->sets[i] && is_extreme(call)) {
            state.first = multiset_extreme(t->sets[i], group->identity, call->function->tag == LARGEST, &arena);
            state.count = 1;
        }
        Call finishing = {.job = job, .expr = call, .tag = call->function->tag, .result = &t->row[t->places.items[i]]};
        TRY(call->function->finish(&finishing, &state) || expr_blame(job, call));
    }
    return rows_add(out, t->row, job->error);
}

static bool keep_group(Totals *t, const Group *group, const Value *totals, Rows *out) {
    t->bytes.size = 0;
    if (exists(t, totals)) row_encode(&t->bytes, t->fields, totals);
    bucket_map_put(&t->kept, group->identity, text_in(&t->bytes));
    return add_result(t, group, totals, out);
}

// The keys, and the totals.
static Rel *grouping(Totals *t, Rel *input, Exprs more_keys) {
    Delta *d = t->delta;
    Rel *rel = rel_new(d->plan, REL_AGGREGATE, input);
    FOR_EACH (key, t->node->keys) rel_add(d->plan, rel, (*key)->type, *key);
    FOR_EACH (key, more_keys) rel_add(d->plan, rel, (*key)->type, *key);
    rel->key_count = rel->outputs.count;
    Expr *count = expr_aggregate(d->binder, "COUNT", expr_int(d->arena, 1));
    rel_add(d->plan, rel, count->type, count);
    return rel;
}

static Expr *total_of(Totals *t, const char *name, const Expr *call) {
    Expr *total = expr_aggregate(t->delta->binder, name, call->args.items[0]);
    total->details->distinct = call->details->distinct;
    return total;
}

// The keys, and the totals.
static Rel *first_totals(Totals *t, Rel *input) {
    Delta *d = t->delta;
    Rel *rel = grouping(t, input, (Exprs){0});
    for (int i = 0; i < t->calls.count; i++) {
        Expr *call = t->calls.items[i], *zero = expr_int(d->arena, 0);
        Expr *count = t->sums[i] ? total_of(t, "COUNT", call) : is_count(call) ? call : zero;
        Expr *sum = t->sums[i] ? total_of(t, "SUM", call) : zero;
        rel_add(d->plan, rel, count->type, count);
        rel_add(d->plan, rel, sum->type, sum);
    }
    return rel;
}

static bool any_is_null(const Value *values, int count) {
    for (int i = 0; i < count; i++)
        if (values[i].null) return true;
    return false;
}

static bool start_multiset(Totals *t, Multiset *set, Rel *input) {
    Delta *d = t->delta;
    Rel *rel = grouping(t, input, set->args);
    Value *row = NEW_ARRAY(d->arena, Value, rel->outputs.count), *values = row + t->node->keys.count;
    SCOPED_PLAN_CURSOR(cursor, d->plan, rel);
    Step step;
    while ((step = cursor_next(cursor, row)) == STEP_ROW)
        if (!any_is_null(values, set->args.count))
            multiset_put(set, multiset_key(set, identity_encode(&t->identity, t->node->keys, row), values), values[0],
                         (int64_t)values[set->args.count].n);
    return step == STEP_END;
}

Rows *totals_start(Delta *d, DeltaNode *node, Rel *input) {
    CLEANUP(totals_free) Totals t;
    totals_open(&t, d, node);
    if (t.distinct_sets.count) {
        Rows *rows = collect(d, node->inputs.items[0], input);
        TRY(rows);
        input = source_of_rows(d, node->inputs.items[0], rows);
    }
    FOR_EACH (set, t.distinct_sets) TRY(start_multiset(&t, *set, input));
    Rel *rel = first_totals(&t, input);
    Rows *out = rows_for(d, node->outputs);
    Value *row = NEW_ARRAY(d->arena, Value, rel->outputs.count), *totals = row + node->keys.count;
    SCOPED_PLAN_CURSOR(cursor, d->plan, rel);
    Step step;
    while ((step = cursor_next(cursor, row)) == STEP_ROW) {
        for (int i = 0; i < t.fields.count; i++) totals[i].null = false; // the sum of nothing
        TRY(keep_group(&t, &(Group){identity_encode(&t.identity, node->keys, row), row}, totals, out));
    }
    return step == STEP_END ? out : NULL;
}

// `row` starts with the keys.
static Group *find_group(Totals *t, const Value *row) {
    Exprs keys = t->node->keys;
    Text identity = identity_encode(&t->identity, keys, row);
    Group **slot = (Group **)map_slot(&t->touched, identity);
    if (*slot) return *slot;
    Group *group = *slot = NEW(&t->arena, Group);
    *group = (Group){text_copy(&t->arena, identity),
                     NEW_ARRAY(&t->arena, Value, keys.count),
                     {NEW_ARRAY(&t->arena, Value, t->fields.count), NEW_ARRAY(&t->arena, Value, t->fields.count)}};
    for (int i = 0; i < keys.count; i++) group->keys[i] = value_copy(&t->arena, keys.items[i]->type, row[i]);
    PUSH(&t->arena, t->groups, group);
    return group;
}

static bool add_to_sum(Totals *t, int call, Value *sum, Int128 n) {
    return decimal_add(sum->n, n, &sum->n) ||
           number_overflow(&(Call){.job = t->delta->job, .expr = t->calls.items[call]});
}

static void count_member(Totals *t, Group *group, Multiset *set, const Value *args, int by) {
    multiset_key(set, group->identity, args);
    buffer_add(&set->key, &set->memo.part, sizeof set->memo.part);
    Member **member = (Member **)map_slot(&t->members, text_in(&set->key));
    if (!*member) {
        Text key = text_copy(&t->arena, (Text){set->key.data, set->key.size - sizeof set->memo.part});
        *(*member = NEW(&t->arena, Member)) =
            (Member){set, key, value_copy(&t->arena, set->args.items[0]->type, args[0]), 0, group->members};
        group->members = *member;
    }
    (*member)->change += by;
}

static bool count_in(Totals *t, Group *group, Side side, const Value *args) {
    Value *totals = group->sides[side];
    int sets_seen = 0; // they come in the order in which they were made
    totals[0].n++;
    for (int i = 0; i < t->calls.count; args += t->calls.items[i++]->args.count) {
        const Expr *call = t->calls.items[i];
        bool counted = !any_is_null(args, call->args.count);
        if (t->sets[i]) {
            bool first = sets_seen < t->distinct_sets.count && t->sets[i] == t->distinct_sets.items[sets_seen];
            if (first && counted) count_member(t, group, t->sets[i], args, side == NEW ? 1 : -1);
            sets_seen += first;
        } else if (counted) {
            totals[1 + 2 * i].n += t->sums[i] || call->function->tag == COUNTS_ROWS || args[0].n;
            TRY(!t->sums[i] || add_to_sum(t, i, &totals[2 + 2 * i], args[0].n));
        }
    }
    return true;
}

// A DISTINCT counts a value when the first of it comes, and takes it back when the last goes.
static bool change_members(Totals *t, const Group *group, Value *totals) {
    for (const Member *member = group->members; member; member = member->next) {
        if (!member->change) continue;
        int64_t before = multiset_change(member->set, member->key, member->first, member->change);
        int64_t after = before + member->change;
        if (after < 0) return fail_inconsistent(t->delta->job, "the count of a value would be negative");
        int change = (after > 0) - (before > 0);
        for (int i = 0; change && i < t->calls.count; i++) {
            if (t->sets[i] != member->set || is_extreme(t->calls.items[i])) continue;
            totals[1 + 2 * i].n += change;
            TRY(!t->sums[i] || add_to_sum(t, i, &totals[2 + 2 * i], change * member->first.n));
        }
        TRY(job_check(t->delta->job));
    }
    return true;
}

static bool count_side(Totals *t, Rel *input, Side side) {
    Delta *d = t->delta;
    Exprs exprs = exprs_of(d->arena, t->node->keys.items, t->node->keys.count);
    FOR_EACH (call, t->calls)
        FOR_EACH (argument, (*call)->args) PUSH(d->arena, exprs, *argument);
    Value *row = NEW_ARRAY(d->arena, Value, exprs.count);
    SCOPED_PLAN_CURSOR(cursor, d->plan, rel_project(d->plan, input, exprs));
    Step step;
    while ((step = cursor_next(cursor, row)) == STEP_ROW)
        TRY(count_in(t, find_group(t, row), side, row + t->node->keys.count));
    return step == STEP_END;
}

static bool totals_are_possible(const Totals *t, const Value *totals) {
    for (int i = 0; i < t->calls.count; i++)
        if (totals[1 + 2 * i].n < 0) return false;
    return totals[0].n >= 0;
}

static bool change_group(Totals *t, const Group *group, Rows *out[2]) {
    Text old = bucket_map_get(&t->kept, group->identity);
    Value *totals = memset(t->totals, 0, sizeof(Value) * (size_t)t->fields.count);
    if (old.size) row_decode(old, t->fields, totals);
    TRY(!old.size || add_result(t, group, totals, out[OLD]));
    for (Side side = OLD; side <= NEW; side++) {
        int sign = side == NEW ? 1 : -1;
        const Value *change = group->sides[side];
        totals[0].n += sign * change[0].n;
        for (int i = 0; i < t->calls.count; i++) {
            totals[1 + 2 * i].n += sign * change[1 + 2 * i].n;
            TRY(add_to_sum(t, i, &totals[2 + 2 * i], sign * change[2 + 2 * i].n));
        }
        if (!totals_are_possible(t, totals)) return fail_inconsistent(t->delta->job, "a count would be negative");
    }
    return change_members(t, group, totals) && keep_group(t, group, totals, out[NEW]);
}

// Pairs of words: the start of each group's identity and its place, in the order of the buckets.
static const uint64_t *in_order(Totals *t) {
    uint64_t *pairs = NEW_ARRAY(&t->arena, uint64_t, 2 * t->groups.count), *pair = pairs;
    for (int i = 0; i < t->groups.count; i++, pair += 2) {
        Text identity = t->groups.items[i]->identity;
        for (size_t at = 0; at < sizeof *pair; at++)
            pair[0] = pair[0] << 8 | (at < identity.size ? (unsigned char)identity.data[at] : 0);
        pair[1] = (uint64_t)i;
    }
    words_sort(pairs, (size_t)t->groups.count, 2);
    return pairs;
}

bool totals_update(Delta *d, DeltaNode *node, Rel *const inputs[2], Rows *out[2]) {
    if (d->dry_run) return true;
    CLEANUP(totals_free) Totals t;
    totals_open(&t, d, node);
    for (Side side = OLD; side <= NEW; side++) TRY(!inputs[side] || count_side(&t, inputs[side], side));
    const uint64_t *pair = in_order(&t);
    for (int i = 0; i < t.groups.count; i++, pair += 2)
        TRY(change_group(&t, t.groups.items[pair[1]], out) && (i % 1024 || job_check(d->job)));
    return true;
}
