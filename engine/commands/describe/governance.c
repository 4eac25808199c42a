// Where policies and tags are set: their functions, and their DDL.
#include "base/syntax/lexer.h"
#include "base/syntax/parse.h"
#include "commands/describe/show.h"
#include "session/access.h"
#include "session/object.h"
#include "session/resolve.h"
#include "sql/bind/policy.h"
#include "store/computed.h"

const Object *object_in_domain(Job *job, Text domain, Text name, const char **column) {
    char *kind = text_upper_ascii(job->arena, domain);
    for (char *at = kind; (at = strchr(at, '_'));) *at = ' ';
    bool of_column = column && same(kind, "COLUMN"), ok;
    const char *text = arena_printf(job->arena, "DESCRIBE %s %s",
                                    of_column              ? "TABLE"
                                    : same(kind, "POLICY") ? "MASKING POLICY"
                                                           : kind,
                                    same(kind, "ACCOUNT") ? "" : text_copy(job->arena, name).data);
    Statement *s = parse_only_statement(job->arena, source_of(text), NULL, job->error);
    ObjectName *target = s ? &s->object.target : NULL;
    if (column) *column = s && of_column ? name_last(target->name) : "";
    if (s && of_column && --target->name.parts.count < 1)
        return JOB_NULL(job, NOWHERE, "name the column as table.column");
    const Object *object = !s ? NULL
                           : ONE_OF(target->kind, KIND_TABLE, KIND_VIEW) || same(kind, "POLICY")
                               ? resolve_any(job, target->kind, target->name)
                               : object_named(job, target, &ok);
    if (!object) {
        job->error->at = NOWHERE;
        return NULL;
    }
    if (of_column && columns_find(object_columns(job, object)->columns, *column) < 0)
        return JOB_NULL(job, NOWHERE, "%s has no column %s", name_text(job->arena, object->name),
                        name_text(job->arena, *column));
    return object->kind == KIND_ACCOUNT || access_require(job, object, ANY_PRIVILEGE, NOWHERE) ? object : NULL;
}

static bool give_tag(Call *c, const Object *tag, const Object *object, const char *column) {
    Attachment found;
    return tag && object &&
           give(c, value_string(tag_find(&c->job->catalog, tag->id, object, column, &found) ? found.value : NULL));
}

static bool run_get_tag(Call *c) {
    const char *column = "";
    const Object *tag = resolve_text(c->job, KIND_TAG, c->args[0].text),
                 *object = tag ? object_in_domain(c->job, c->args[2].text, c->args[1].text, &column) : NULL;
    return give_tag(c, tag, object, column);
}

enum { OF_TABLE, OF_COLUMN };

// The value is found now, while the names are those of the policy, and becomes the call's only argument.
static bool resolve_current_tag(Binder *b, Expr *call) {
    Expr **argument = call->args.items;
    Attachment found = {0};
    TRY(require_constant(b, *argument, "the name of a tag"));
    const Object *tag = (*argument)->value.null ? NULL : resolve_text(b->job, KIND_TAG, (*argument)->value.text);
    TRY(tag || (*argument)->value.null);
    if (!b->guarding.object && !b->describing)
        return BIND_FAIL(b, call->at, "%s can only be used in a policy", call->function->names);
    if (tag && b->guarding.object)
        tag_find(&b->job->catalog, tag->id, b->guarding.object,
                 call->function->tag == OF_COLUMN ? b->guarding.column : "", &found);
    b->plan.policies =
        arena_printf(b->arena, "%s %s", b->plan.policies ? b->plan.policies : "", found.value ? found.value : "");
    *argument = expr_constant(b->arena, type_of(TYPE_VARCHAR), value_string(found.value));
    return true;
}

static bool run_current_tag(Call *c) {
    return give(c, c->args[0]);
}

static bool run_allowed_values(Call *c) {
    const Object *tag = resolve_text(c->job, KIND_TAG, c->args[0].text);
    return tag && give(c, value_string(property_get(&c->job->catalog, tag->id, "ALLOWED_VALUES")));
}

static Value place_of(Job *job, const Object *object, ObjectKind kind) {
    return value_string(object && object->kind != kind ? object_ancestor_name(&job->catalog, object, kind) : NULL);
}

static bool add_tags(Job *job, const Object *object, const char *column, Rows *out) {
    Attachments tags = tags_in_force(&job->catalog, object, column);
    FOR_EACH (use, tags) {
        const Object *tag = object_get(&job->catalog, use->target), *holder = object_get(&job->catalog, use->object);
        const char *level = *use->column                          ? "COLUMN"
                            : kind_has(holder->kind, HAS_COLUMNS) ? "TABLE"
                                                                  : KINDS[holder->kind]->keyword;
        const NamedValue row[] = {
            {"TAG_DATABASE", place_of(job, tag, KIND_DATABASE)},
            {"TAG_SCHEMA", place_of(job, tag, KIND_SCHEMA)},
            {"TAG_NAME", value_string(tag->name)},
            {"TAG_VALUE", value_string(use->value)},
            {"LEVEL", value_string(level)},
            {"OBJECT_DATABASE", place_of(job, object, KIND_DATABASE)},
            {"OBJECT_SCHEMA", place_of(job, object, KIND_SCHEMA)},
            {"OBJECT_NAME", value_string(object_bare_name(job->arena, object))},
            {"DOMAIN", value_string(*column                               ? "COLUMN"
                                    : kind_has(object->kind, HAS_COLUMNS) ? "TABLE"
                                                                          : KINDS[object->kind]->keyword)},
            {"COLUMN_NAME", value_string(*column ? column : NULL)},
            {"APPLY_METHOD",
             value_string(holder->id == object->id && same(use->column, column) ? "MANUAL" : "INHERITED")}};
        TRY(add_named(job, out, row, COUNT_OF(row)));
    }
    return true;
}

static const Object *named_by(Job *job, const Value *name, const Value *domain, const char **column) {
    return name->null || domain->null
               ? JOB_NULL(job, NOWHERE, "give the name of an object and its domain, such as 'TABLE'")
               : object_in_domain(job, domain->text, name->text, column);
}

static bool produce_tags(Job *job, const RowSource *source, const Value *args, Rows *out) {
    (void)source;
    const char *column = "";
    const Object *object = named_by(job, &args[0], &args[1], &column);
    return object && add_tags(job, object, column, out);
}

static bool produce_column_tags(Job *job, const RowSource *source, const Value *args, Rows *out) {
    (void)source;
    const Object *object = named_by(job, &args[0], &args[1], NULL);
    TRY(object);
    Columns columns = object_columns(job, object)->columns;
    FOR_EACH (column, columns) TRY(add_tags(job, object, column->name, out));
    return true;
}

// For a policy that comes through a tag, `use` names the tag as its object.
static bool add_policy(Job *job, const Object *object, const Attachment *use, Rows *out) {
    const Object *policy = object_get(&job->catalog, use->target),
                 *tag = object->id == use->object ? NULL : object_get(&job->catalog, use->object);
    if (!policy || !object_is_alive(&job->catalog, object) || !access_can_see(job, object)) return true;
    const NamedValue row[] = {
        {"POLICY_DB", place_of(job, policy, KIND_DATABASE)},
        {"POLICY_SCHEMA", place_of(job, policy, KIND_SCHEMA)},
        {"POLICY_NAME", value_string(policy->name)},
        {"POLICY_KIND", object_attribute(job, policy, "kind")},
        {"REF_DATABASE_NAME", place_of(job, object, KIND_DATABASE)},
        {"REF_SCHEMA_NAME", place_of(job, object, KIND_SCHEMA)},
        {"REF_ENTITY_NAME", value_string(object->name)},
        {"REF_ENTITY_DOMAIN", value_string(KINDS[object->kind]->keyword)},
        {"REF_COLUMN_NAME", value_string(*use->column ? use->column : NULL)},
        {"REF_ARG_COLUMN_NAMES",
         value_string(use->kind == KIND_ROW_ACCESS_POLICY || json_count(text_of(use->value)) > 1 ? use->value : NULL)},
        {"TAG_DATABASE", place_of(job, tag, KIND_DATABASE)},
        {"TAG_SCHEMA", place_of(job, tag, KIND_SCHEMA)},
        {"TAG_NAME", value_string(tag ? tag->name : NULL)},
        {"POLICY_STATUS", value_string("ACTIVE")}};
    return add_named(job, out, row, COUNT_OF(row));
}

static bool produce_policies(Job *job, const RowSource *source, const Value *args, Rows *out) {
    (void)source;
    bool by_policy = !args[0].null;
    const Object *object = by_policy ? object_in_domain(job, text_of("POLICY"), args[0].text, NULL)
                                     : named_by(job, &args[1], &args[2], NULL);
    Attachments uses = object && by_policy ? attachments_to(&job->catalog, object->id) : (Attachments){0};
    TRY(object && (by_policy || policies_of(job, object, &uses)));
    FOR_EACH (use, uses) TRY(add_policy(job, by_policy ? object_get(&job->catalog, use->object) : object, use, out));
    return true;
}

#define TAG_COLUMNS                                                                                                    \
    "TAG_DATABASE TAG_SCHEMA TAG_NAME TAG_VALUE LEVEL OBJECT_DATABASE OBJECT_SCHEMA OBJECT_NAME DOMAIN COLUMN_NAME "   \
    "APPLY_METHOD"

static const Function FUNCTIONS[] = {
    {"SYSTEM$GET_TAG", "sss>s", run_get_tag},
    {"SYSTEM$GET_TAG_ALLOWED_VALUES", "s>s", run_allowed_values},
    {"SYSTEM$GET_TAG_ON_CURRENT_TABLE", "s>s", run_current_tag, OF_READER, OF_TABLE, resolve_current_tag},
    {"SYSTEM$GET_TAG_ON_CURRENT_COLUMN", "s>s", run_current_tag, OF_READER, OF_COLUMN, resolve_current_tag},
    {"TAG_REFERENCES", "OBJECT_NAME OBJECT_DOMAIN", .columns = TAG_COLUMNS, .produce = produce_tags},
    {"TAG_REFERENCES_ALL_COLUMNS", "OBJECT_NAME OBJECT_DOMAIN", .columns = TAG_COLUMNS, .produce = produce_column_tags},
    {"POLICY_REFERENCES", "POLICY_NAME REF_ENTITY_NAME REF_ENTITY_DOMAIN",
     .columns = "POLICY_DB POLICY_SCHEMA POLICY_NAME POLICY_KIND REF_DATABASE_NAME REF_SCHEMA_NAME REF_ENTITY_NAME "
                "REF_ENTITY_DOMAIN "
                "REF_COLUMN_NAME REF_ARG_COLUMN_NAMES TAG_DATABASE TAG_SCHEMA TAG_NAME POLICY_STATUS",
     .produce = produce_policies},
};
IMPURE_FAMILY(GOVERNANCE_FUNCTIONS, "Catalog", FUNCTIONS);
