// Calls that take named arguments: table functions, system views, and users' functions and procedures.
#include "base/syntax/lexer.h"
#include "session/owner.h"
#include "session/resolve.h"
#include "session/variables.h"
#include "sql/bind/binder.h"
#include "sql/bind/fence.h"

bool arguments_arrange(Binder *b, const Node *call, Exprs given, Fields parameters, Exprs *out) {
    *out = (Exprs){NEW_ARRAY(b->arena, Expr *, parameters.count), parameters.count, parameters.count};
    TextList labels = call->modifiers->labels;
    for (int i = 0; i < given.count; i++) {
        const char *label = i < labels.count ? labels.items[i] : NULL;
        int index = label ? 0 : i;
        while (label && index < parameters.count && !same(parameters.items[index].name, label)) index++;
        if (index >= parameters.count)
            return label ? BIND_FAIL(b, call->at, "%s has no argument %s", call->word, label)
                         : BIND_FAIL(b, call->at, "%s takes at most %d argument(s)", call->word, parameters.count);
        if (out->items[index])
            return BIND_FAIL(b, call->at, "the argument %s is given twice", parameters.items[index].name);
        out->items[index] = given.items[i];
    }
    return true;
}

static bool bind_given(Binder *b, const Node *call, Exprs *given) {
    if (call->modifiers->over || call->modifiers->distinct)
        return BIND_FAIL(b, call->at, "OVER and DISTINCT on %s are not supported", call->word);
    FOR_EACH (node, call->args) {
        // VALIDATE's first argument is the name of a table.
        if (same(call->word, "VALIDATE") && node == call->args.items && (*node)->kind == NODE_NAME &&
            call->name.parts.count == 1) {
            const Object *table = resolve(b->job, KIND_TABLE, (*node)->name);
            TRY(table);
            PUSH(b->arena, *given,
                 expr_constant(b->arena, type_of(TYPE_VARCHAR),
                               value_string(object_full_name(&b->job->catalog, table))));
            continue;
        }
        // FILES => ('a', 'b') is an array.
        bool is_list = (*node)->kind == NODE_TUPLE && same(call->word, "INFER_SCHEMA");
        if (!is_list) {
            TRY(bind_spread(b, *node, given));
            continue;
        }
        Exprs items = {0};
        for (int i = 0; i < (*node)->args.count; i++) PUSH(b->arena, items, bind_expr(b, (*node)->args.items[i]));
        PUSH(b->arena, *given, expr_call(b, "ARRAY_CONSTRUCT", call->at, items));
        TRY(given->items[given->count - 1]);
    }
    return true;
}

// The database that qualifies INFORMATION_SCHEMA, or the current one.
static bool system_scope(Binder *b, const Name *name, const Function *function, const Object **scope) {
    Job *job = b->job;
    *scope = NULL;
    if (!(function->flags & IS_VIEW)) return true;
    if (strncmp(function->names, "SNOWFLAKE.", 10) == 0)
        return access_require_on_account(job, "MONITOR EXECUTION", name->at);
    Name schema = *name;
    schema.parts.count--;
    return (*scope = resolve_parent(job, KIND_SCHEMA, schema)) != NULL;
}

static bool bind_source(Binder *b, const Overload *overload, const Name *name, Exprs args, Relation *out) {
    const Function *function = overload->function;
    if (overload->impure) plan_obstruct(&b->plan, overload->name, true);
    const Object *scope;
    TRY(system_scope(b, name, function, &scope));
    RowSource source = {.fields = fields_parse(b->arena, function->columns),
                        .args = args,
                        .produce = function->produce,
                        .portable = function->flags & PORTABLE,
                        .data = scope,
                        .counter = function_counter(b->job, overload->name)};
    *out = relation_of(b, rel_source(&b->plan, source), source.fields);
    FOR_EACH (column, out->columns) column->table = name_last(*name);
    return true;
}

bool bind_system_view(Binder *b, const Name *name, Relation *out, bool *found) {
    int count = name->parts.count;
    const char *schema = count > 1 ? name->parts.items[count - 2] : "";
    bool usage = count == 3 && same(name->parts.items[0], "SNOWFLAKE") && same(schema, "ACCOUNT_USAGE");
    *found = usage || same(schema, "INFORMATION_SCHEMA");
    if (!*found) return true;
    const char *full = arena_printf(b->arena, "%s%s.%s", usage ? "SNOWFLAKE." : "", schema, name_last(*name));
    const Overload *view = functions_find(b->job, full);
    return view ? bind_source(b, view, name, (Exprs){0}, out)
                : BIND_FAIL(b, name->at, "the view %s is not supported", full);
}

static bool bind_result_scan(Binder *b, const Node *call, Relation *out) {
    const Session *session = b->job->session;
    Type type = type_of(TYPE_NULL);
    Value which = value_int(-1);
    if (!job_shares_session(b->job))
        return FAIL_AT(b->job->error, EACCES, call->at,
                       "RESULT_SCAN cannot read the results of a reader in another role");
    if (call->args.count > 1) return BIND_FAIL(b, call->at, "RESULT_SCAN takes one query id");
    if (call->args.count) TRY(bind_value(b, call->args.items[0], &type, &which));
    const PastResult *found = which.null                  ? NULL
                              : type.kind == TYPE_VARCHAR ? session_result_of(session, which.text)
                                                          : session_result(session, (int64_t)which.n);
    Rows *rows = found ? rows_hold(found->rows) : NULL;
    if (!rows && session->find_result && !b->job->reader.borrowed && !which.null && type.kind == TYPE_VARCHAR)
        rows = session->find_result(session, which.text);
    if (!rows)
        return FAIL_AT(b->job->error, ENOENT, call->at, "RESULT_SCAN finds no such result: a session keeps its last %d",
                       RESULTS_KEPT);
    plan_obstruct(&b->plan, "RESULT_SCAN", true);
    job_keep_rows(b->job, rows);
    *out = relation_of(b, rel_source(&b->plan, (RowSource){.fields = rows->fields, .rows = rows}), rows->fields);
    return true;
}

// The named arguments of TO_QUERY, which are the binds of its text.
typedef struct {
    Binds binds; // first, so that it leads back here
    TextList labels;
    Exprs values;
} NamedBinds;

static bool find_named_bind(const Binds *binds, const Name *name, Type *type, Value *value) {
    const NamedBinds *named = (const NamedBinds *)binds;
    for (int i = 1; i < named->labels.count; i++)
        if (same(named->labels.items[i], name_last(*name))) {
            *type = named->values.items[i]->type;
            *value = named->values.items[i]->value;
            return true;
        }
    return false;
}

static bool bind_to_query(Binder *b, const Node *call, Relation *out) {
    Job *job = b->job;
    NamedBinds named = {{find_named_bind}, call->modifiers->labels};
    TRY(bind_given(b, call, &named.values));
    FOR_EACH (value, named.values) TRY(require_constant(b, *value, "an argument of TO_QUERY"));
    const Expr *text = named.values.count ? named.values.items[0] : NULL;
    if (!text || text->type.kind != TYPE_VARCHAR || text->value.null || (named.values.count > 1 && !named.labels.count))
        return BIND_FAIL(b, call->at,
                         "TO_QUERY takes the text of a query, and then name => value for each of its binds");
    const Binds *binds = job->binds;
    Variables variables = job_variables(job);
    job->binds = &named.binds;
    const Statement *s = parse_only_statement(b->arena, (Source){text->value.text, {1, 1}}, &variables, job->error);
    bool ok = s && (s->kind == STATEMENT_QUERY ? bind_query(b, s->select.query, out)
                                               : BIND_FAIL(b, s->at, "it is not a query"));
    job->binds = binds;
    if (ok) return true;
    error_nest(job->error, "the text of", "TO_QUERY");
    return error_locate(job->error, call->at);
}

static bool bind_user_table_function(Binder *b, const Node *call, Relation *out);

bool bind_table_function(Binder *b, const Node *call, Relation *out) {
    int parts = call->name.parts.count;
    bool system = parts == 1 || (parts > 1 && same(call->name.parts.items[parts - 2], "INFORMATION_SCHEMA"));
    const Overload *overload = system ? functions_find(b->job, call->word) : NULL;
    if (overload && word_in("RESULT_SCAN TO_QUERY", call->word)) {
        count_call(function_counter(b->job, call->word));
        return same(call->word, "TO_QUERY") ? bind_to_query(b, call, out) : bind_result_scan(b, call, out);
    }
    if (!overload || !overload->function->produce) {
        if (!overload && user_function_exists(b, KIND_FUNCTION, call)) return bind_user_table_function(b, call, out);
        return BIND_FAIL(b, call->at, "the table function %s is unknown or not supported", call->word);
    }
    Fields parameters = fields_parse(b->arena, overload->function->signature);
    Exprs given = {0}, args;
    TRY(bind_given(b, call, &given) && arguments_arrange(b, call, given, parameters, &args));
    for (int i = 0; i < args.count; i++) {
        Type type = parameters.items[i].type;
        TRY(args.items[i] =
                args.items[i] ? expr_cast(b, args.items[i], type) : expr_constant(b->arena, type, NULL_VALUE));
        if (args.items[i]->has & (HAS_AGGREGATE | HAS_WINDOW))
            return BIND_FAIL(b, call->at, "an aggregate cannot be an argument of %s", call->word);
    }
    return bind_source(b, overload, &call->name, args, out);
}

static Objects overloads_of(Binder *b, ObjectKind kind, const Node *call) {
    const Object *schema = call->name.parts.count ? resolve_parent(b->job, kind, call->name) : NULL;
    return schema ? resolve_overloads(b->job, schema, kind, call->name) : (Objects){0};
}

bool user_function_exists(Binder *b, ObjectKind kind, const Node *call) {
    return overloads_of(b, kind, call).count > 0;
}

static int routine_cost(Columns parameters, Exprs args) {
    int cost = 0;
    for (int i = 0; i < args.count; i++) {
        const Column *parameter = &parameters.items[i];
        if (args.items[i] ? !type_can_cast(args.items[i]->type, parameter->type) : !parameter->fallback)
            return INT32_MAX;
        if (args.items[i] && args.items[i]->type.kind != parameter->type.kind)
            cost += type_is_numeric(args.items[i]->type) && type_is_numeric(parameter->type) ? 1 : 2;
    }
    return cost;
}

static int call_cost(Binder *b, const Node *call, Exprs given, const Table *signature, Exprs *arranged) {
    if (!arguments_arrange(b, call, given, table_fields(b->arena, signature), arranged)) return INT32_MAX;
    return routine_cost(signature->columns, *arranged);
}

// Anyone who may create a routine in a schema can add an overload that fits a call better, which stored code would then
// run, or believe, with its owner's rights. So where those that fit have several owners, stored code chooses among
// those of a role that could change the code itself: its owner, or one that holds that.
static bool keep_trusted_overloads(Binder *b, const Node *call, Exprs given, Objects *overloads) {
    Job *job = b->job;
    if (!job->current.borrowed || overloads->count == 1) return true;
    const Object *first = NULL;
    bool several_owners = false;
    Objects trusted = {0};
    FOR_EACH (item, *overloads) {
        const Object *routine = *item;
        if (call_cost(b, call, given, table_load(&job->catalog, routine), &(Exprs){0}) == INT32_MAX) continue;
        if (!first) first = routine;
        several_owners |= routine->owner != first->owner;
        IdList held = roles_held(&job->catalog, routine->owner);
        if (ids_contain(held, job->current.role) || ids_contain(held, ROLE_ACCOUNTADMIN))
            PUSH(b->arena, trusted, *item);
    }
    if (!several_owners) return true;
    if (!trusted.count)
        return BIND_FAIL(b, call->at, "the overloads of %s that fit belong to several other roles: give them one owner",
                         name_text(b->arena, call->word));
    *overloads = trusted;
    return true;
}

const Object *bind_routine(Binder *b, ObjectKind kind, const Node *call, Exprs *args) {
    Objects overloads = overloads_of(b, kind, call);
    if (!overloads.count)
        return FAIL_NULL(b->job->error, ENOENT, call->at, "%s %s does not exist", KINDS[kind]->noun,
                         name_text(b->arena, call->word));
    const Table *best = NULL;
    Exprs given = {0}, arranged;
    int least = INT32_MAX;
    TRY(bind_given(b, call, &given) && keep_trusted_overloads(b, call, given, &overloads));
    FOR_EACH (overload, overloads) {
        const Table *signature = table_load(&b->job->catalog, *overload);
        int cost = call_cost(b, call, given, signature, &arranged);
        if (cost < least) {
            best = signature;
            least = cost;
            *args = arranged;
        }
    }
    if (!best)
        return BIND_NULL(b, call->at, "invalid arguments: no %s %s takes these %d", KINDS[kind]->noun,
                         name_text(b->arena, call->word), given.count);
    trace_name(b->job, best->object);
    TRY(access_require(b->job, best->object, "USAGE", call->at));
    for (int i = 0; i < args->count; i++) {
        const Column *parameter = &best->columns.items[i];
        // As in Snowflake, a parameter of plain NUMBER does not round its argument.
        bool keeps_scale = kind == KIND_FUNCTION && args->items[i] && args->items[i]->type.kind == TYPE_NUMBER &&
                           type_equal(parameter->type, type_of(TYPE_NUMBER));
        if (!keeps_scale)
            TRY(args->items[i] =
                    args->items[i] ? expr_cast(b, args->items[i], parameter->type) : bind_default(b, best, parameter));
    }
    return best->object;
}

bool bind_anonymous(Binder *b, const Node *call, Columns parameters, Exprs *args) {
    const Table signature = {&(Object){.parent = b->job->current.schema, .owner = b->job->current.role}, 0, parameters};
    Exprs given = {0};
    TRY(bind_given(b, call, &given) && arguments_arrange(b, call, given, table_fields(b->arena, &signature), args));
    if (routine_cost(parameters, *args) == INT32_MAX)
        return BIND_FAIL(b, call->at, "invalid arguments: procedure %s does not take these %d", call->word,
                         given.count);
    for (int i = 0; i < args->count; i++)
        TRY(args->items[i] = args->items[i] ? expr_cast(b, args->items[i], parameters.items[i].type)
                                            : bind_default(b, &signature, &parameters.items[i]));
    return true;
}

// `secure` is the function, if its rows need a fence.
static bool bind_table_body(Binder *b, const Object *secure, Exprs args, const Node *body, const char *declared,
                            Relation *out) {
    Exprs *captured = NEW(b->arena, Exprs);
    ColumnSpecs result;
    if (body->kind != NODE_SUBQUERY) return BIND_FAIL(b, NOWHERE, "the body of a table function must be a query");
    TRY(parse_only_columns(b->arena, declared, &result, b->job->error) && bind_subquery(b, body->query, captured, out));
    if (out->columns.count != result.count)
        return BIND_FAIL(b, NOWHERE, "it returns %d column(s), and its query has %d", result.count, out->columns.count);
    for (int i = 0; i < out->columns.count; i++) {
        out->columns.items[i].name = result.items[i].name;
        TRY(out->columns.items[i].expr = expr_cast(b, out->columns.items[i].expr, result.items[i].type));
    }
    *out = relation_project(b, out->rel, out->columns);
    if (secure && b->plan.concealing) secret_rows_after_arguments(b, args, out, captured);
    if (secure) fence_rows(b, secure, secure, out);
    *out = relation_lateral(b, *out, *captured);
    return true;
}

static Expr *bind_scalar_body(Binder *b, const Object *function, const Node *body, Exprs args) {
    Type returns = type_from_stored(STATE_GET(RoutineState, &b->job->catalog, function->id, returns));
    Expr *result = bind_expr(b, body);
    TRY(result);
    if (result->type.kind != TYPE_NUMBER || !type_equal(returns, type_of(TYPE_NUMBER)))
        result = expr_cast(b, result, returns);
    if (STATE_GET(RoutineState, &b->job->catalog, function->id, strict))
        FOR_EACH (argument, args)
            result = CALL_OF(b, "IFF", NOWHERE, CALL_OF(b, "IS NULL", NOWHERE, *argument),
                             expr_constant(b->arena, type_of(TYPE_NULL), NULL_VALUE), result);
    return result;
}

static bool check_use(Binder *b, const Object *function, bool as_table) {
    bool is_table = STATE_HAS(RoutineState, &b->job->catalog, function->id, table);
    return is_table == as_table ||
           BIND_FAIL(b, NOWHERE,
                     is_table ? "%s is a table function: use it in FROM TABLE(...)" : "%s is not a table function",
                     object_bare_name(b->arena, function));
}

static bool is_guest(Binder *b, const Object *function) {
    return function && STATE_GET_ENUM(RoutineState, &b->job->catalog, function->id, language) != LANGUAGE_SQL;
}

// A function's body takes the place of its call, with the arguments in the place of its parameters.
bool bind_function_body(Binder *b, const Object *function, Exprs args, Expr **scalar, Relation *table) {
    enum { CALL_DEPTH = 20 }; // what one call counts for against the limit on nesting
    Job *job = b->job;
    const char *name = object_bare_name(b->arena, function),
               *declared = STATE_GET(RoutineState, &job->catalog, function->id, table);
    TRY(check_use(b, function, table != NULL));
    if (b->depth > QUERY_DEPTH_LIMIT)
        return BIND_FAIL(b, NOWHERE, "functions are nested too deep: does %s call itself?", name);
    TRY(plan_check(&b->plan));
    Columns parameters = table_load(&job->catalog, function)->columns;
    Secrecy secrecy = secrecy_enter(b, function);
    Context saved = binder_enter(b, function);
    b->scope = NEW(b->arena, Scope);
    for (int i = 0; i < args.count; i++)
        PUSH(b->arena, b->scope->columns,
             (Visible){.name = parameters.items[i].name, .expr = expr_share(args.items[i])});
    const Node *body = parse_only_expression(
        b->arena, arena_printf(b->arena, "(%s\n)", STATE_GET(RoutineState, &job->catalog, function->id, body)),
        job->error);
    b->depth += CALL_DEPTH;
    bool ok = body && (table ? bind_table_body(b, secrecy.guarded ? function : NULL, args, body, declared, table)
                             : (*scalar = bind_scalar_body(b, function, body, args)) != NULL);
    b->depth -= CALL_DEPTH;
    if (ok && !table && secrecy.guarded && b->plan.concealing) *scalar = secret_after_arguments(b, args, *scalar);
    binder_leave(b, saved);
    if (!secrecy_leave(b, secrecy, ok)) error_nest_once(job->error, KINDS[function->kind]->noun, name);
    return ok;
}

// A query may use a parameter in many places and for many rows, so an argument such as RANDOM() is computed beforehand:
// as a column of the calling query, or at once where there is none.
static bool fix_arguments(Binder *b, const Node *call, Exprs args, bool scalar, bool *changed) {
    FOR_EACH (argument, args) {
        Value value = NULL_VALUE;
        if (!((*argument)->has & HAS_VOLATILE)) continue;
        *changed = true;
        if (scalar && settle_volatile(b, b->scope, *argument)) continue;
        if ((scalar && b->scope) || ((*argument)->has & ~(unsigned)(HAS_VOLATILE | HAS_QUERY)))
            return BIND_FAIL(b, call->at,
                             "a function that runs a query cannot take an argument here that differs from call to "
                             "call; compute it in a subquery first");
        plan_obstruct(&b->plan, "a function's argument that is not deterministic", true);
        TRY(b->describing || expr_value(b, *argument, &value));
        *argument = expr_constant(b->arena, (*argument)->type, value);
    }
    return true;
}

static bool bind_guest_call(Binder *b, const Object *function, const Node *call, Exprs args, Expr **scalar,
                            Relation *table) {
    Secrecy secrecy = secrecy_enter(b, function);
    bool ok = b->job->firn->upcalls->bind_guest(b, function, call, args, scalar, table);
    if (ok && scalar) (*scalar)->concealed = b->plan.concealing;
    return secrecy_leave(b, secrecy, ok);
}

Expr *bind_user_function(Binder *b, const Node *call) {
    Exprs args;
    Expr *result;
    const Object *function = bind_routine(b, KIND_FUNCTION, call, &args);
    if (is_guest(b, function)) {
        if (check_use(b, function, false) && bind_guest_call(b, function, call, args, &result, NULL)) return result;
        error_locate(b->job->error, call->at);
        return NULL;
    }
    bool changed = false;
    if (!function || !bind_function_body(b, function, args, &result, NULL) ||
        ((result->has & HAS_QUERY) && !fix_arguments(b, call, args, true, &changed)) ||
        (changed && !bind_function_body(b, function, args, &result, NULL))) {
        error_locate(b->job->error, call->at);
        return NULL;
    }
    FOR_EACH (argument, args)
        if ((result->has & HAS_QUERY) && ((*argument)->has & (HAS_AGGREGATE | HAS_WINDOW)))
            return BIND_NULL(b, call->at,
                             "an aggregate as the argument of a function that runs a query is not supported");
    return result;
}

static bool bind_user_table_function(Binder *b, const Node *call, Relation *out) {
    Exprs args;
    Modifiers modifiers = *call->modifiers;
    Node bare = *call;
    modifiers.over = NULL; // which means nothing to a function in SQL
    bare.modifiers = &modifiers;
    const Object *function = bind_routine(b, KIND_FUNCTION, &bare, &args);
    if (is_guest(b, function))
        return (check_use(b, function, true) && bind_guest_call(b, function, call, args, NULL, out)) ||
               error_locate(b->job->error, call->at);
    return (function && fix_arguments(b, call, args, false, &(bool){0}) &&
            bind_function_body(b, function, args, NULL, out)) ||
           error_locate(b->job->error, call->at);
}
