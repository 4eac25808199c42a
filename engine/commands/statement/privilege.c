// Which privileges each kind of object has.
#include "commands/statement/privilege.h"

#include "base/syntax/parse.h"
#include "sql/plan/function.h"

static const char *privileges_of(Arena *arena, ObjectKind kind) {
    const char *all = KINDS[kind]->privileges ? KINDS[kind]->privileges : "";
    for (ObjectKind child = 0; child < KIND_COUNT; child++)
        if (KINDS[child]->parent == kind && child != kind)
            all = arena_printf(arena, "%s,CREATE %s", all, KINDS[child]->keyword);
    return all;
}

// Snowflake's privileges that allow nothing here, with commas between. ALL does not stand for these. A container also
// has CREATE for each of FOREIGN_KINDS, and the account APPLY for those that are policies.
static const char OF_ACCOUNT[] =
    "APPLY CONTACT,APPLY FEATURE POLICY,APPLY RESOURCE GROUP,ATTACH POLICY,AUDIT,BIND SERVICE ENDPOINT,CANCEL QUERY,"
    "CREATE ACCOUNT,CREATE API INTEGRATION,CREATE CREDENTIAL,CREATE DATA EXCHANGE LISTING,"
    "CREATE EXTERNAL ACCESS INTEGRATION,CREATE ORGANIZATION LISTING,CREATE ORGANIZATION PROFILE,"
    "CREATE PREVIEW APPLICATION,EXECUTE AUTO CLASSIFICATION,EXECUTE DATA METRIC FUNCTION,IMPORT ORGANIZATION LISTING,"
    "IMPORT SHARE,MANAGE ACCOUNT SUPPORT CASES,MANAGE APPLICATION SPECIFICATIONS,MANAGE CALLER GRANTS,"
    "MANAGE CORTEX EXTENSION SECURITY SCAN,MANAGE EVENT SHARING,MANAGE LISTING AUTO FULFILLMENT,"
    "MANAGE ORGANIZATION SUPPORT CASES,MANAGE SHARE TARGET,MANAGE USER SUPPORT CASES,MANAGE VISIBILITY,"
    "MANAGE WAREHOUSES,MODIFY LOG LEVEL,MODIFY METRIC LEVEL,MODIFY SESSION LOG LEVEL,MODIFY SESSION METRIC LEVEL,"
    "MODIFY SESSION TRACE LEVEL,MODIFY TRACE LEVEL,MONITOR,MONITOR CORTEX EXTENSIONS,MONITOR SECURITY,MONITOR USAGE,"
    "OVERRIDE SHARE RESTRICTIONS,PURCHASE DATA EXCHANGE LISTING,READ SESSION,READ UNREDACTED ERROR TABLE,RESOLVE ALL,"
    "USE AI FUNCTIONS,VIEW LINEAGE";
static const char OF_CONTAINERS[] =
    "CREATE APPLICATION SERVICE,CREATE ARTIFACT REPOSITORY,CREATE EXPERIMENT,CREATE GATEWAY,CREATE ONLINE FEATURE "
    "TABLE,"
    "CREATE SNAPSHOT POLICY,CREATE SNAPSHOT SET,CREATE TEMPORARY TABLE,CREATE TYPE,CREATE SNOWFLAKE.CORE.BUDGET,"
    "CREATE SNOWFLAKE.DATA_PRIVACY.CLASSIFICATION_PROFILE,CREATE SNOWFLAKE.DATA_PRIVACY.CUSTOM_CLASSIFIER,"
    "CREATE SNOWFLAKE.ML.ANOMALY_DETECTION,CREATE SNOWFLAKE.ML.CLASSIFICATION,CREATE "
    "SNOWFLAKE.ML.DOCUMENT_INTELLIGENCE,"
    "CREATE SNOWFLAKE.ML.FORECAST,CREATE SNOWFLAKE.ML.TOP_INSIGHTS";
static const char OF_OBJECTS[] = "ADD SEARCH OPTIMIZATION,APPLYBUDGET,FAILOVER,IMPORTED PRIVILEGES,REBUILD,"
                                 "REFERENCE_USAGE,REPLICATE,SELECT ERROR TABLE,USE_ANY_ROLE";

static bool is_listed(Arena *arena, const char *list, const char *privilege) {
    Texts all = text_split(arena, text_of(list), text_of(","), true);
    FOR_EACH (listed, all)
        if (text_is(*listed, privilege)) return true;
    return false;
}

static bool is_foreign_kind(Text kind) {
    for (const char *const *foreign = FOREIGN_KINDS; *foreign; foreign++)
        if (text_is(kind, *foreign)) return true;
    return false;
}

static bool is_only_kept(Arena *arena, ObjectKind kind, const char *privilege) {
    Text rest = text_of(privilege);
    if (kind_has(kind, IS_CONTAINER) && text_take(&rest, "CREATE ") && is_foreign_kind(rest)) return true;
    if (kind == KIND_ACCOUNT) {
        bool applies = text_take(&rest, "APPLY ") && is_foreign_kind(rest) && text_take_end(&rest, " POLICY");
        return applies || is_listed(arena, OF_ACCOUNT, privilege);
    }
    return is_listed(arena, OF_OBJECTS, privilege) ||
           (kind_has(kind, IS_CONTAINER) && is_listed(arena, OF_CONTAINERS, privilege));
}

bool privileges_expand(Job *job, const GrantStatement *s, ObjectKind kind, TextList *privileges) {
    const char *known = privileges_of(job->arena, kind);
    Texts all = text_split(job->arena, text_of(known), text_of(","), true);
    FOR_EACH (asked, s->grant.privileges) {
        int before = privileges->count;
        FOR_EACH (privilege, all)
            if (same(*asked, "ALL") || text_is(*privilege, *asked))
                PUSH(job->arena, *privileges, text_copy(job->arena, *privilege).data);
        if (privileges->count > before) continue;
        bool of_table = kind_has(kind, HAS_COLUMNS) && word_in("INSERT UPDATE DELETE TRUNCATE REFERENCES",
                                                               *asked); // Snowflake takes them on a view too
        if (!same(*asked, "OWNERSHIP") && !of_table && !is_only_kept(job->arena, kind, *asked))
            return JOB_FAIL(job, s->at, "the privilege %s on a %s is not supported; there are: %s", *asked,
                            KINDS[kind]->noun, known);
        PUSH(job->arena, *privileges, *asked);
    }
    return true;
}
