// MATCH_RECOGNIZE. All that DEFINE and MEASURES read of a row is computed beforehand, as a column of the input.
#include "sql/execute/recognize.h"

#include "sql/bind/binder.h"

typedef struct Recognizing {
    Recognizer *recognizer;
    Exprs inputs;
    bool defining, final;
    bool in_argument; // of a navigation, where a name is a column of one row
    int symbol;       // that the names in it have so far
} Recognizing;

enum { NO_NAME_YET = -2, NO_SYMBOL = -1 };

static int symbol_of(const Recognition *clause, const char *name) {
    for (int i = 0; i < clause->symbols.count; i++)
        if (same(clause->symbols.items[i], name)) return i;
    return NO_SYMBOL;
}

static bool note_symbol(Binder *b, Recognizing *g, int symbol, Position at) {
    if (g->symbol != NO_NAME_YET && g->symbol != symbol)
        return BIND_FAIL(b, at, "the columns in one call must all have the same symbol before them, or none");
    g->symbol = symbol;
    return true;
}

static Expr *bind_column(Binder *b, Recognizing *g, const Node *node) {
    Name name = node->name;
    int symbol = name.parts.count == 2 ? symbol_of(g->recognizer->clause, name.parts.items[0]) : NO_SYMBOL;
    if (symbol != NO_SYMBOL) name.parts = (TextList){name.parts.items + 1, 1};
    return note_symbol(b, g, symbol, node->at) ? bind_name(b, &name) : NULL;
}

static Expr *bind_argument(Binder *b, Recognizing *g, const Node *node) {
    g->in_argument = true;
    Expr *argument = bind_scalar(b, node, "an argument here");
    g->in_argument = false;
    return argument;
}

static Expr *navigation_to(Recognizing *g, Navigation navigation, Exprs args, Type type) {
    RowMatcher *matcher = &g->recognizer->matcher;
    navigation.symbol = MAX(g->symbol, NO_SYMBOL);
    navigation.final = g->final;
    navigation.column = g->inputs.count;
    FOR_EACH (argument, args) PUSH(matcher->job->arena, g->inputs, *argument);
    bool remembers = navigation.symbol != NO_SYMBOL || (!navigation.whole_partition && navigation.kind != READ_LAST);
    matcher->forgetful &= !g->defining || !remembers;
    return navigation_call(g->recognizer, navigation, type);
}

static Expr *reading(Binder *b, Recognizing *g, Navigation navigation, Expr *value) {
    return value ? navigation_to(g, navigation, EXPRS(b->arena, value), value->type) : NULL;
}

// A window that does not say otherwise has the partition and the order of the clause.
static Expr *bind_own_window(Binder *b, Recognizing *g, const Node *call) {
    Node whole = *call;
    Modifiers modifiers = *call->modifiers;
    WindowSpec over = *modifiers.over;
    const WindowSpec *own = &g->recognizer->clause->window;
    if (!over.partition.count) over.partition = own->partition;
    if (!over.order.count) over.order = own->order;
    modifiers.over = &over;
    whole.modifiers = &modifiers;
    b->recognizing = NULL;
    Expr *window = bind_call(b, &whole);
    b->recognizing = g;
    return reading(b, g, (Navigation){READ_LAST}, window);
}

static Expr *bind_neighbour(Binder *b, Recognizing *g, const Node *call) {
    Type type = type_number(9, 0);
    Value offset = value_int(1);
    b->recognizing = NULL;
    bool ok = call->args.count < 2 || bind_value(b, call->args.items[1], &type, &offset);
    b->recognizing = g;
    TRY(ok && (!offset.null || BIND_FAIL(b, call->at, "the offset of %s cannot be NULL", call->word)));
    Navigation navigation = {READ_NEIGHBOUR, .whole_partition = g->defining,
                             .offset = (int64_t)(word_in("PREV LAG", call->word) ? -offset.n : offset.n)};
    Expr *value = reading(b, g, navigation, bind_argument(b, g, call->args.items[0]));
    if (!value || call->args.count < 3) return value;
    Expr *exists = reading(b, g, navigation, expr_int(b->arena, 1));
    return CALL_OF(b, "NVL2", call->at, exists, value, bind_expr(b, call->args.items[2]));
}

static Expr *bind_running_aggregate(Binder *b, Recognizing *g, const Node *call) {
    Exprs args = {0};
    if (call->modifiers->distinct || call->modifiers->within_group.count)
        return BIND_NULL(b, call->at, "DISTINCT and WITHIN GROUP are not supported in MATCH_RECOGNIZE");
    FOR_EACH (node, call->args) {
        if ((*node)->kind == NODE_STAR && same(call->word, "COUNT"))
            TRY((g->symbol = symbol_of(g->recognizer->clause, name_last((*node)->name))) != NO_SYMBOL ||
                !(*node)->name.parts.count ||
                BIND_FAIL(b, call->at, "%s is not a symbol of the PATTERN", name_last((*node)->name)));
        else
            PUSH(b->arena, args, bind_argument(b, g, *node));
    }
    Expr *aggregate = overload_resolve(b, call->word, call->at, args);
    return aggregate ? navigation_to(g, (Navigation){READ_AGGREGATE, .aggregate = aggregate}, aggregate->args,
                                     aggregate->type)
                     : NULL;
}

static Expr *bind_with_semantics(Binder *b, Recognizing *g, const Node *call) {
    bool outer = g->final;
    g->final = same(call->word, "FINAL");
    Expr *expr = g->final && g->defining ? BIND_NULL(b, call->at, "FINAL cannot be used in DEFINE")
                                         : bind_expr(b, call->args.items[0]);
    g->final = outer;
    return expr;
}

Expr *bind_in_recognition(Binder *b, const Node *node) {
    Recognizing *g = b->recognizing;
    if (g->in_argument) return node->kind == NODE_NAME ? bind_column(b, g, node) : bind_call(b, node);
    g->symbol = NO_NAME_YET;
    if (node->kind == NODE_NAME) return reading(b, g, (Navigation){READ_LAST}, bind_column(b, g, node));
    if (!node->name.parts.count && word_in("RUNNING FINAL", node->word)) return bind_with_semantics(b, g, node);
    if (node->modifiers->over) return bind_own_window(b, g, node);
    int count = node->args.count,
        own = word_index("MATCH_NUMBER MATCH_SEQUENCE_NUMBER CLASSIFIER", text_of(node->word));
    if (own >= 0 && !count)
        return navigation_to(g,
                             (Navigation){own == 0   ? READ_MATCH_NUMBER
                                          : own == 1 ? READ_SEQUENCE_NUMBER
                                                     : READ_CLASSIFIER},
                             (Exprs){0}, own < 2 ? type_number(18, 0) : type_of(TYPE_VARCHAR));
    if (node->modifiers->ignore_nulls) return BIND_NULL(b, node->at, "IGNORE NULLS needs an OVER clause here");
    if (word_in("FIRST LAST FIRST_VALUE LAST_VALUE", node->word) && count == 1) {
        Expr *value = bind_argument(b, g, node->args.items[0]);
        bool whole = g->defining && strchr(node->word, '_') && g->symbol < 0;
        return reading(b, g, (Navigation){node->word[0] == 'F' ? READ_FIRST : READ_LAST, .whole_partition = whole},
                       value);
    }
    if (word_in("PREV NEXT LAG LEAD", node->word) && count >= 1 && count <= 3) return bind_neighbour(b, g, node);
    const Overload *overload = functions_find(b->job, node->word);
    return overload && overload->function->step ? bind_running_aggregate(b, g, node) : bind_call(b, node);
}

static Expr *bind_part(Binder *b, Recognizing *g, const Node *node) {
    b->recognizing = g;
    Expr *expr = (g->defining ? bind_condition : bind_scalar)(b, node, "MATCH_RECOGNIZE without OVER");
    b->recognizing = NULL;
    return expr && (expr->has & ~(unsigned)HAS_VOLATILE)
               ? BIND_NULL(b, node->at, "a subquery is not supported in DEFINE or MEASURES")
               : expr;
}

static bool bind_parts(Binder *b, Recognizing *g, Position at, Fields *fields) {
    Recognizer *r = g->recognizer;
    const Recognition *clause = r->clause;
    r->definitions = (Exprs){NEW_ARRAY(b->arena, Expr *, clause->symbols.count), clause->symbols.count};
    g->defining = true;
    FOR_EACH (definition, clause->definitions) {
        int symbol = symbol_of(clause, definition->alias);
        if (symbol == NO_SYMBOL) continue; // Snowflake lets one go unused
        if (r->definitions.items[symbol])
            return BIND_FAIL(b, definition->node->at, "the symbol %s is defined twice", definition->alias);
        TRY(r->definitions.items[symbol] = bind_part(b, g, definition->node));
    }
    g->defining = false;
    g->final = clause->output == ONE_ROW;
    FOR_EACH (measure, clause->measures) {
        Expr *expr = bind_part(b, g, measure->node);
        TRY(expr);
        PUSH(b->arena, r->measures, expr);
        PUSH(b->arena, *fields, (Field){measure->alias, expr->type});
    }
    if (clause->skip_symbol && (r->skip_symbol = symbol_of(clause, clause->skip_symbol)) == NO_SYMBOL)
        return BIND_FAIL(b, at, "%s is not a symbol of the PATTERN", clause->skip_symbol);
    return fields->count ||
           BIND_FAIL(b, at, "MATCH_RECOGNIZE gives no column: it needs PARTITION BY, MEASURES or ALL ROWS PER MATCH");
}

static bool add_key(Binder *b, Recognizing *g, const Node *node) {
    PUSH(b->arena, g->inputs, bind_scalar(b, node, "a key of MATCH_RECOGNIZE"));
    return g->inputs.items[g->inputs.count - 1] != NULL;
}

bool bind_recognition(Binder *b, const From *from, Relation input, Relation *out) {
    const Recognition *clause = from->recognition;
    Recognizer *r = NEW(b->arena, Recognizer);
    *r = (Recognizer){{b->job, .forgetful = true}, clause, &b->plan, .key_count = clause->window.partition.count};
    Recognizing g = {r};
    Fields fields = {0};
    b->scope->outer = NULL; // it runs once, so it cannot read an outer query's row
    plan_obstruct(&b->plan, "MATCH_RECOGNIZE", false);
    if (clause->output == ONE_ROW)
        FOR_EACH (key, clause->window.partition) {
            TRY(add_key(b, &g, *key));
            PUSH(b->arena, fields, (Field){column_name_of(b, *key), g.inputs.items[fields.count]->type});
        }
    else
        FOR_EACH (column, input.columns) {
            if (column->hidden || column->qualified_only) continue;
            PUSH(b->arena, g.inputs, column->expr);
            PUSH(b->arena, fields, (Field){column->name, column->expr->type});
        }
    r->passed_count = fields.count;
    FOR_EACH (key, clause->window.partition) TRY(add_key(b, &g, *key));
    FOR_EACH (key, clause->window.order) TRY(add_key(b, &g, key->node));
    TRY(bind_parts(b, &g, from->at, &fields) &&
        (row_matcher_compile(&r->matcher, clause->pattern) || error_locate(b->job->error, from->at)));

    bind_windows(b, &input.rel, g.inputs);
    Rel *rows = rel_project(&b->plan, input.rel, g.inputs);
    int key_count = r->key_count + clause->window.order.count;
    r->input = key_count ? rel_passing(&b->plan, REL_SORT, rows) : rows;
    for (int i = 0; i < key_count; i++)
        PUSH(b->arena, r->input->order,
             (SortKey){rel_column(&b->plan, rows, r->passed_count + i),
                       i < r->key_count ? (Direction){0} : direction_of(clause->window.order.items[i - r->key_count])});
    *out = relation_of(b, rel_source(&b->plan, (RowSource){.fields = fields, .produce = recognizer_produce, .data = r}),
                       fields);
    return true;
}
