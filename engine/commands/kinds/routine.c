// Functions and procedures. Their parameters are kept as the columns of a table with no storage.
#include "commands/kinds/common.h"
#include "pipeline/script/procedure.h"
#include "sql/bind/binder.h"

static const OptionSpec OPTIONS[] = {
    {"HANDLER", TAKES_TEXT},
    {"RUNTIME_VERSION", TAKES_TEXT},
    {"PACKAGES", TAKES_LIST},
    {"EXTERNAL_ACCESS_INTEGRATIONS", TAKES_ANYTHING},
    {"ARTIFACT_REPOSITORY", TAKES_ANYTHING},
    {"ARTIFACT_REPOSITORY_PACKAGES", TAKES_ANYTHING},
    {"SECRETS", TAKES_ANYTHING},
};

static bool parse_routine_trait(Parser *p, CreateStatement *s) {
    Routine *routine = &s->routine;
    if (accept_words(p, "LANGUAGE"))
        routine->language = parse_identifier(p);
    else if (accept_words(p, "EXECUTE AS CALLER"))
        routine->as_caller = true;
    else if (accept_words(p, "NOT NULL"))
        routine->not_null = true;
    else if (accept_words(p, "RETURNS NULL ON NULL INPUT") || accept_words(p, "STRICT"))
        routine->strict = true;
    else if (accept_words(p, "IMMUTABLE"))
        routine->immutable = true;
    else
        return accept_words(p, "EXECUTE AS OWNER") || accept_words(p, "CALLED ON NULL INPUT") ||
               accept_any(p, "NULL VOLATILE MEMOIZABLE") || parse_option(p, &s->options);
    return true;
}

// The line still counts if an editor has indented it or changed its end. As it was printed, it is no part of the body.
static void take_confinement_line(CreateStatement *s) {
    const char *line = confinement_line(routine_language(&s->routine));
    if (!line) return;
    Text body = text_trim(text_of(s->body));
    s->routine.confined = body.size && strncmp(body.data, line, strcspn(line, "\n")) == 0;
    if (strncmp(s->body, line, strlen(line)) == 0) s->body += strlen(line);
}

static void parse_routine(Parser *p, CreateStatement *s) {
    s->columns = parse_parameters(p);
    s->routine.language = "SQL";
    parse_options(p, &s->options);
    expect(p, "RETURNS");
    s->routine.returns_table = accept_words(p, "TABLE");
    if (s->routine.returns_table)
        s->routine.result_columns = parse_parameters(p);
    else
        s->routine.returns = parse_type(p);
    while (parse_routine_trait(p, s)) continue;
    const Option *imports = option_find(s->options, "IMPORTS");
    if (imports) parser_fail(p, imports->at, "IMPORTS is not supported: put the code in the body");
    expect(p, "AS");
    FOR_EACH (parameter, s->columns)
        if (parameter->output &&
            (s->object != KIND_PROCEDURE || routine_language(&s->routine) != LANGUAGE_SQL || parameter->fallback))
            parser_fail(p, parameter->at, "only a procedure in SQL can have an OUT parameter, and it has no DEFAULT");
    s->body = looking_at_any(p, "BEGIN DECLARE") ? parse_task_body(p) : parse_string(p);
    if (s->body) take_confinement_line(s);
}

const Table *routine_declare(Job *job, const CreateStatement *s, const Object *object) {
    const Catalog *catalog = &job->catalog;
    const Routine *routine = &s->routine;
    TRY(routine_check_language(job, s));
    Columns parameters = {0};
    FOR_EACH (spec, s->columns) PUSH(job->arena, parameters, column_from_spec(spec));

    const Table *signature = table_declare(catalog, object, parameters);
    for (int i = 0; i < parameters.count; i++) TRY(check_new_column(job, signature, i, s->columns.items[i].at));
    STATE_SET(RoutineState, catalog, object->id, body, s->body);
    STATE_SET_ENUM(RoutineState, catalog, object->id, language, routine_language(routine));
    STATE_SET(RoutineState, catalog, object->id, table, routine_result_text(job->arena, routine));
    STATE_SET(RoutineState, catalog, object->id, returns, type_to_stored(job->arena, routine->returns));
    STATE_SET(RoutineState, catalog, object->id, strict, routine->strict);
    STATE_SET(RoutineState, catalog, object->id, directions, parameter_directions(job->arena, s->columns));
    STATE_SET(RoutineState, catalog, object->id, as_caller, routine->as_caller);
    STATE_SET(RoutineState, catalog, object->id, immutable, routine->immutable);
    if (routine_needs_confinement(job, routine)) STATE_SET(RoutineState, catalog, object->id, confined, true);
    return signature;
}

bool routine_check_expression(Job *job, const Table *signature) {
    Binder binder;
    Exprs args = {0};
    Expr *scalar;
    Relation table;

    binder_start(&binder, job);
    binder.describing = true;
    Rel *row = rel_new(&binder.plan, REL_ONE_ROW, NULL);
    FOR_EACH (parameter, signature->columns) PUSH(job->arena, args, rel_add(&binder.plan, row, parameter->type, NULL));
    return bind_function_body(&binder, signature->object, args, &scalar,
                              STATE_HAS(RoutineState, &job->catalog, signature->id, table) ? &table : NULL);
}

// What a body in another language refers to is found only when it runs.
void routine_dependencies(Job *job, const Object *routine, Dependencies *out) {
    (void)out;
    if (STATE_GET_ENUM(RoutineState, &job->catalog, routine->id, language) == LANGUAGE_SQL)
        routine_check_expression(job, table_load(&job->catalog, routine));
}

static bool is_block(Job *job, const char *body) {
    const Statement *statement = parse_only_statement(job->arena, source_of(body), NULL, &(Error){0});
    return statement && statement->kind == STATEMENT_BLOCK;
}

static bool define_function(Execution *execution, const Creation *made) {
    Job *job = execution->job;
    const CreateStatement *s = &execution->statement->create;
    bool in_sql = routine_language(&s->routine) == LANGUAGE_SQL;
    if (in_sql && is_block(job, s->body))
        return JOB_FAIL(job, s->at, "a function in Snowflake Scripting is not supported");
    const Table *signature = routine_declare(job, s, made->object);
    TRY(signature && (in_sql ? routine_check_expression(job, signature) : procedure_check(job, made->object)));
    const char *name = name_last(s->name);
    const Overload *built_in = functions_find(job, name);
    if (!built_in || (built_in->function->flags & INTERNAL)) return true;
    return give_status(execution,
                       "Function %s successfully created. Warning: a built-in function has that name, so call this one "
                       "with its schema.",
                       name);
}

static bool define_procedure(Execution *execution, const Creation *made) {
    return routine_declare(execution->job, &execution->statement->create, made->object) &&
           procedure_check(execution->job, made->object);
}

// Owning a routine that is not confined, after a clone or a grant, is no right to choose what it runs.
static bool alter_routine(Execution *execution, Object *routine) {
    Job *job = execution->job;
    bool has_host = STATE_GET_ENUM(RoutineState, &job->catalog, routine->id, language) != LANGUAGE_SQL &&
                    !STATE_GET(RoutineState, &job->catalog, routine->id, confined);
    TRY(alter_common(execution, routine));
    if (!has_host || access_reaches_host(job)) return true;
    for (int i = 0; i < COUNT_OF(OPTIONS); i++)
        if (option_find(execution->statement->alter.options, OPTIONS[i].name))
            return FAIL(job->error, EACCES,
                        "only the user who mounted the store, or ACCOUNTADMIN over the network, can change the %s of a "
                        "%s that is not confined",
                        OPTIONS[i].name, KINDS[routine->kind]->noun);
    return true;
}

static Value routine_attribute(Job *job, const Object *routine, const char *column) {
    const Catalog *catalog = &job->catalog;
    Columns parameters = table_load(catalog, routine)->columns;
    const char *table = STATE_GET(RoutineState, catalog, routine->id, table),
               *types = strstr(routine->name, SIGNATURE_MARK) + 1;
    const char *returns =
        table ? arena_printf(job->arena, "TABLE %s", table)
              : type_kind_name(type_from_stored(STATE_GET(RoutineState, catalog, routine->id, returns)).kind);
    int required = 0;
    FOR_EACH (parameter, parameters) required += !parameter->fallback;
    if (same(column, "min_num_arguments")) return value_int(required);
    if (same(column, "max_num_arguments")) return value_int(parameters.count);
    if (same(column, "is_table_function")) return value_string(table ? "Y" : "N");
    if (same(column, "signature")) return value_string(types);
    if (same(column, "returns")) return value_string(returns);
    return same(column, "arguments") ? value_string(arena_printf(job->arena, "%s%s RETURN %s",
                                                                 object_bare_name(job->arena, routine), types, returns))
                                     : NULL_VALUE;
}

static void print_routine(Job *job, const Object *routine, unsigned style, Buffer *out) {
    (void)style;
    const Catalog *catalog = &job->catalog;
    const char *table = STATE_GET(RoutineState, catalog, routine->id, table),
               *body = STATE_GET(RoutineState, catalog, routine->id, body);
    const char *line = confinement_line(STATE_GET_ENUM(RoutineState, catalog, routine->id, language));
    if (line && STATE_GET(RoutineState, catalog, routine->id, confined))
        body = arena_printf(job->arena, "%s%s", line, body ? body : "");
    print_column_list(job, routine, STATE_GET(RoutineState, catalog, routine->id, directions), out);
    buffer_printf(out, "\n    RETURNS %s%s\n    LANGUAGE %s%s", table ? "TABLE " : "",
                  table ? table : TYPE_NAME(type_from_stored(STATE_GET(RoutineState, catalog, routine->id, returns))),
                  STATE_GET_NAME(RoutineState, catalog, routine->id, language),
                  STATE_GET(RoutineState, catalog, routine->id, strict) ? " STRICT" : "");
    if (STATE_GET(RoutineState, catalog, routine->id, immutable)) buffer_text(out, " IMMUTABLE");
    options_print(catalog, routine, "\n    ", "", out);
    buffer_printf(out, "%s\nAS ",
                  STATE_GET(RoutineState, catalog, routine->id, as_caller) ? "\n    EXECUTE AS CALLER" : "");
    if (!body || strstr(body, "$$") || text_take_end(&(Text){body, strlen(body)}, "$"))
        string_print(out, text_of(body ? body : ""));
    else
        buffer_printf(out, "$$%s$$", body);
}

const Kind FUNCTION_KIND = {
    .keyword = "FUNCTION",
    .plural = "USER FUNCTIONS",
    .noun = "function",
    .parent = KIND_SCHEMA,
    .names = KIND_FUNCTION,
    KIND_OPTIONS(OPTIONS),
    .privileges = "USAGE",
    .show_columns =
        "created_on:t name schema_name is_builtin is_aggregate is_ansi min_num_arguments:i max_num_arguments:i "
        "arguments description catalog_name is_table_function valid_for_clustering is_secure secrets "
        "external_access_integrations is_external_function language is_memoizable is_data_metric",
    .description = "property value",
    .described_by = BY_PROPERTIES,
    .traits = MAY_BE_TEMPORARY | IS_OVERLOADED | RUNS_AS_OWNER | NAMED_IN_QUERIES,
    .parse_create = parse_routine,
    .define = define_function,
    .alter = alter_routine,
    .attribute = routine_attribute,
    .print = print_routine,
    .ddl_rank = DDL_FUNCTIONS,
    .dependencies = routine_dependencies,
};

const Kind PROCEDURE_KIND = {
    .keyword = "PROCEDURE",
    .plural = "PROCEDURES",
    .noun = "procedure",
    .parent = KIND_SCHEMA,
    .names = KIND_PROCEDURE,
    KIND_OPTIONS(OPTIONS),
    .privileges = "USAGE",
    .show_columns = "created_on:t name schema_name is_builtin is_aggregate is_ansi min_num_arguments:i "
                    "max_num_arguments:i arguments description catalog_name is_table_function valid_for_clustering "
                    "is_secure secrets external_access_integrations",
    .description = "property value",
    .described_by = BY_PROPERTIES,
    .traits = MAY_BE_TEMPORARY | IS_OVERLOADED | RUNS_AS_OWNER | NAMED_IN_QUERIES,
    .parse_create = parse_routine,
    .define = define_procedure,
    .alter = alter_routine,
    .attribute = routine_attribute,
    .print = print_routine,
    .ddl_rank = DDL_PROCEDURES,
};
