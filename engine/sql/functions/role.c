// Who is asking.
#include "base/syntax/parse.h"
#include "session/access.h"
#include "session/resolve.h"
#include "sql/bind/binder.h"

static bool give_name(Call *c, int64_t id) {
    return give(c, value_string(object_name_of(&c->job->catalog, id)));
}

// A database role, which may own a procedure or a task, has its full name. Whoever owns a database names its roles, so
// the bare name could pass in a policy for that of an account's role.
static bool run_role(Call *c) {
    const Object *role = object_get(&c->job->catalog, c->job->reader.role);
    if (role && role->kind == KIND_DATABASE_ROLE)
        return give(c, value_string(object_full_name(&c->job->catalog, role)));
    return give_name(c, c->job->reader.role);
}

static bool run_role_type(Call *c) {
    const Object *role = object_get(&c->job->catalog, c->job->reader.role);
    return give(c, value_string(role && role->kind == KIND_DATABASE_ROLE ? "DATABASE_ROLE" : "ROLE"));
}

enum { IN_SESSION, OF_INVOKER };

// The call keeps the roles, the first of which is the one that the others are granted to. Inside a view or a function,
// the invoker is its owner.
static bool resolve_roles(Binder *b, Expr *call) {
    Job *job = b->job;
    IdList *roles = call->cache = NEW(b->arena, IdList);
    *roles = call->function->tag == IN_SESSION
                 ? access_active_roles(job, &job->reader)
                 : roles_held(&job->catalog, b->guarding.object ? b->guarding.invoker : job->current.role);
    return true;
}

// As in Snowflake, it is NULL for a database role.
static bool run_invoker(Call *c) {
    const IdList *roles = c->expr->cache;
    const Object *role = roles->count ? object_get(&c->job->catalog, roles->items[0]) : NULL;
    return role && role->kind == KIND_ROLE ? give_name(c, role->id) : give_null(c);
}

static bool run_has_role(Call *c) {
    const Object *role =
        object_find(&c->job->catalog, ACCOUNT_ID, KIND_ROLE, text_copy(c->arena, c->args[0].text).data, 0);
    return give_int(c, role && ids_contain(*(const IdList *)c->expr->cache, role->id));
}

// A bare name is of a role in the database of the table that a policy guards, or else in the current one.
static bool resolve_database_role(Binder *b, Expr *call) {
    const Catalog *catalog = &b->job->catalog;
    const Object *database = object_ancestor(catalog, b->guarding.object, KIND_DATABASE);
    int64_t asker = b->guarding.object ? b->guarding.object->id : b->job->current.transplant;
    PUSH(b->arena, call->args, expr_int(b->arena, database ? database->id : b->job->current.database));
    PUSH(b->arena, call->args, expr_int(b->arena, STATE_GET(CloneState, catalog, asker, home_database)));
    return resolve_roles(b, call);
}

// What another role has cloned from the database `home` may lie in a database whose roles the cloner names. So it means
// the role in `home`, or the copy of that which came with a clone of the database.
static const Object *find_database_role(const Catalog *catalog, int64_t database, int64_t home, const char *name) {
    const Object *role = object_find(catalog, database, KIND_DATABASE_ROLE, name, 0);
    if (!home || (role && STATE_GET(CloneState, catalog, role->id, origin) == home)) return role;
    return object_find(catalog, home, KIND_DATABASE_ROLE, name, 0);
}

static bool run_has_database_role(Call *c) {
    const Catalog *catalog = &c->job->catalog;
    Name name;
    const Object *role = find_database_role(catalog, (int64_t)c->args[1].n, (int64_t)c->args[2].n,
                                            text_copy(c->arena, c->args[0].text).data);
    if (!role && parse_only_name(c->arena, c->args[0].text, &name, &(Error){0}) && name.parts.count == 2) {
        const Object *database = object_find(catalog, ACCOUNT_ID, KIND_DATABASE, name.parts.items[0], 0);
        role = database ? object_find(catalog, database->id, KIND_DATABASE_ROLE, name_last(name), 0) : NULL;
    }
    return give_int(c, role && ids_contain(*(const IdList *)c->expr->cache, role->id));
}

static bool run_secondary_roles(Call *c) {
    Job *job = c->job;
    IdList roles = access_secondary_roles(job, &job->reader);
    const char *names = "", *chosen = job->reader.secondary;
    FOR_EACH (id, roles) {
        const Object *role = object_get(&job->catalog, *id);
        if (role && role->kind == KIND_ROLE && *id != job->reader.role)
            names = arena_printf(c->arena, "%s%s%s", names, *names ? "," : "", role->name);
    }
    bool all = roles.count && (!chosen || same(chosen, ALL_ROLES));
    return give(c, value_string(arena_printf(c->arena, "{\"roles\":%s,\"value\":%s}",
                                             json_of_text(c->arena, text_of(names)).data,
                                             json_of_text(c->arena, text_of(all ? "ALL" : names)).data)));
}

// The tag is a kind of object.
static bool run_names(Call *c) {
    Objects all = object_list(&c->job->catalog, ACCOUNT_ID, (ObjectKind)c->tag, 0);
    Texts names = {0};
    FOR_EACH (object, all)
        if (c->tag == KIND_USER || access_user_has_role(c->job, (*object)->id))
            PUSH(c->arena, names, json_of_text(c->arena, text_of((*object)->name)));
    return give_array(c, names);
}

// Each property that firnfs has is the value of another function, which becomes the call's one argument.
static bool resolve_context(Binder *b, Expr *call) {
    static const char properties[] =
        "ROLE PRINCIPAL_NAME ID DATABASE SCHEMA WAREHOUSE IS_ROLE_ACTIVATED IS_DATABASE_ROLE_ACTIVATED";
    static const char *const functions[] = {
        "CURRENT_ROLE",   "CURRENT_USER",      "CURRENT_SESSION",    "CURRENT_DATABASE",
        "CURRENT_SCHEMA", "CURRENT_WAREHOUSE", "IS_ROLE_IN_SESSION", "IS_DATABASE_ROLE_IN_SESSION"};
    Expr *const *args = call->args.items;
    TRY(require_constant(b, args[0], "the namespace") && require_constant(b, args[1], "the property"));
    int index = word_index(properties, args[1]->value.text);
    if (!text_is(args[0]->value.text, "SNOWFLAKE$SESSION") || index < 0)
        return BIND_FAIL(b, call->at, "SYS_CONTEXT is supported only for these of SNOWFLAKE$SESSION: %s", properties);
    Expr *value = expr_call(b, functions[index], call->at, (Exprs){call->args.items + 2, call->args.count - 2});
    if (value && value->type.kind == TYPE_BOOLEAN)
        value = CALL_OF(b, "UPPER", call->at, expr_cast(b, value, call->type));
    TRY(value = expr_cast(b, value, call->type));
    call->args = EXPRS(b->arena, value);
    return true;
}

static bool run_context(Call *c) {
    return give(c, c->args[0]);
}

static const Function FUNCTIONS[] = {
    {"SYS_CONTEXT", "ss[s>s", run_context, OF_READER, 0, resolve_context},
    {"CURRENT_ROLE", ">s", run_role, OF_READER},
    {"CURRENT_ROLE_TYPE", ">s", run_role_type, OF_READER},
    {"CURRENT_SECONDARY_ROLES", ">s", run_secondary_roles, OF_READER},
    {"CURRENT_AVAILABLE_ROLES", ">s", run_names, 0, KIND_ROLE},
    {"ALL_USER_NAMES", ">a", run_names, 0, KIND_USER},
    {"INVOKER_ROLE", ">s", run_invoker, OF_READER, OF_INVOKER, resolve_roles},
    {"IS_ROLE_IN_SESSION", "s>b", run_has_role, OF_READER, IN_SESSION, resolve_roles},
    {"IS_GRANTED_TO_INVOKER_ROLE", "s>b", run_has_role, OF_READER, OF_INVOKER, resolve_roles},
    {"IS_DATABASE_ROLE_IN_SESSION", "s>b", run_has_database_role, OF_READER, IN_SESSION, resolve_database_role},
};
IMPURE_FAMILY(ROLE_FUNCTIONS, "Context and system", FUNCTIONS);
