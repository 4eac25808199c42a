// Loads a procedure's definition from the catalog.
#include "pipeline/script/procedure.h"

#include "pipeline/script/confinement.h"
#include "pipeline/task/run.h"
#include "session/access.h"
#include "session/object.h"
#include "session/option.h"
#include "session/owner.h"
#include "session/resolve.h"

const char *parameter_directions(Arena *arena, ColumnSpecs parameters) {
    char *letters = arena_alloc(arena, (size_t)parameters.count + 1);
    for (int i = 0; i < parameters.count; i++) letters[i] = parameters.items[i].output ? 'o' : 't';
    return strchr(letters, 'o') ? letters : NULL;
}

const char *confinement_line(Language language) {
    if (language == LANGUAGE_JAVASCRIPT) return "// firnfs: confined\n";
    return language == LANGUAGE_PYTHON ? "# firnfs: confined\n" : NULL;
}

bool routine_needs_confinement(Job *job, const Routine *routine) {
    return confinement_line(routine_language(routine)) && (routine->confined || !access_reaches_host(job));
}

Procedure procedure_load(Job *job, const Object *object) {
    const Catalog *catalog = &job->catalog;
    int64_t id = object->id;
    Fields parameters = table_fields(job->arena, table_load(catalog, object));
    return (Procedure){object_bare_name(job->arena, object),
                       STATE_GET_ENUM(RoutineState, catalog, id, language),
                       STATE_GET(RoutineState, catalog, id, body),
                       STATE_GET(RoutineState, catalog, id, HANDLER),
                       STATE_GET(RoutineState, catalog, id, table),
                       type_from_stored(STATE_GET(RoutineState, catalog, id, returns)),
                       STATE_GET(RoutineState, catalog, id, strict),
                       STATE_GET(RoutineState, catalog, id, as_caller),
                       authority_of_owner(job, object),
                       parameters,
                       NEW_ARRAY(job->arena, Value, parameters.count),
                       compute_memory(job),
                       STATE_GET(RoutineState, catalog, id, directions),
                       STATE_GET(RoutineState, catalog, id, confined)};
}

Procedure procedure_anonymous(Job *job, const CreateStatement *s, Columns *parameters) {
    FOR_EACH (spec, s->columns)
        PUSH(job->arena, *parameters, (Column){.name = spec->name, .type = spec->type, .fallback = spec->fallback});
    return (Procedure){name_last(s->name),
                       routine_language(&s->routine),
                       s->body,
                       option_text(s->options, "HANDLER"),
                       routine_result_text(job->arena, &s->routine),
                       s->routine.returns,
                       s->routine.strict,
                       true,
                       job->current,
                       table_fields(job->arena, &(Table){.columns = *parameters}),
                       NEW_ARRAY(job->arena, Value, parameters->count),
                       compute_memory(job),
                       parameter_directions(job->arena, s->columns),
                       routine_needs_confinement(job, &s->routine)};
}

static const Block *parse_body(Job *job, const Procedure *procedure) {
    const Statement *body = parse_only_statement(job->arena, source_of(procedure->body), NULL, job->error);
    if (!body || body->kind == STATEMENT_BLOCK) return body ? body->block.block : NULL;
    body = parse_only_statement(
        job->arena, source_of(arena_printf(job->arena, "BEGIN %.*s; END", (int)body->source.size, body->source.data)),
        NULL, job->error);
    return !body                           ? NULL
           : body->kind == STATEMENT_BLOCK ? body->block.block
                                           : JOB_NULL(job, NOWHERE, "its body is empty");
}

bool routine_check_language(Job *job, const CreateStatement *s) {
    Language language = routine_language(&s->routine);
    if (s->object == KIND_FUNCTION && !ONE_OF(language, LANGUAGE_SQL, LANGUAGE_JAVASCRIPT, LANGUAGE_PYTHON))
        return JOB_FAIL(job, NOWHERE, "functions in %s are not supported: only those in SQL, JavaScript and Python are",
                        s->routine.language);
    return language || JOB_FAIL(job, NOWHERE, "the LANGUAGE %s is not supported", s->routine.language);
}

bool procedure_check(Job *job, const Object *object) {
    Procedure procedure = procedure_load(job, object);
    return procedure_check_loaded(job, &procedure);
}

static bool check_process(Job *job, const Procedure *procedure) {
    if (procedure->confined && !confinement_line(procedure->language))
        return JOB_FAIL(job, NOWHERE, "it is confined, as one in %s cannot be; use CREATE OR REPLACE",
                        LANGUAGES[procedure->language]);
    if (access_reaches_host(job) || (procedure->confined && confinement_is_possible())) return true;
    return FAIL(job->error, EACCES,
                "only the user who mounted the store, or ACCOUNTADMIN over the network, can create a routine in %s%s",
                LANGUAGES[procedure->language],
                procedure->confined ? " here, since this kernel lacks Landlock or seccomp to confine it"
                                    : ", since it runs a process that is not confined");
}

bool procedure_check_loaded(Job *job, const Procedure *loaded) {
    Procedure procedure = *loaded;
    TRY(job_check(job));
    if (procedure.language == LANGUAGE_SQL) {
        if (parse_body(job, &procedure)) return true;
        error_nest(job->error, "procedure", procedure.name);
        return false;
    }
    if (ONE_OF(procedure.language, LANGUAGE_PYTHON, LANGUAGE_JAVA, LANGUAGE_SCALA) && !procedure.handler)
        return JOB_FAIL(job, NOWHERE, "a %s procedure needs a HANDLER", LANGUAGES[procedure.language]);
    return check_process(job, &procedure);
}

bool procedure_run(Job *job, const Procedure *procedure, Returned *out) {
    if (procedure->language == LANGUAGE_SHELL) return procedure_run_shell(job, procedure, out);
    if (procedure->language != LANGUAGE_SQL) return procedure_run_guest(job, procedure, out);
    const Block *block = parse_body(job, procedure);
    const Binds *binds = job->binds;
    job->binds = NULL; // the caller's variables are not the procedure's
    bool ok = block && script_run(job, block, procedure->parameters, procedure->args, out);
    job->binds = binds;
    return ok;
}
