// Which privileges each kind of object has.
#include "statement/privilege.h"

#include "sql/plan/function.h"
#include "syntax/parse.h"

static const char *privileges_of(Arena *arena, ObjectKind kind) {
    const char *all = KINDS[kind]->privileges ? KINDS[kind]->privileges : "";
    for (ObjectKind child = 0; child < KIND_COUNT; child++)
        if (KINDS[child]->parent == kind && child != kind)
            all = arena_printf(arena, "%s,CREATE %s", all, KINDS[child]->keyword);
    return all;
}

// One of Snowflake's that allows nothing here. ALL does not stand for these.
static bool is_only_kept(ObjectKind kind, const char *privilege) {
    static const char of_account[] =
        "APPLY ATTACH AUDIT BIND CANCEL EXECUTE IMPORT MANAGE MODIFY MONITOR OVERRIDE PURCHASE READ RESOLVE USE VIEW";
    Text rest = text_of(privilege);
    if (kind_has(kind, IS_CONTAINER) && text_take(&rest, "CREATE ")) {
        for (const char *const *foreign = FOREIGN_KINDS; *foreign; foreign++)
            if (text_is(rest, *foreign)) return true;
        return kind == KIND_ACCOUNT || text_take(&rest, "SNOWFLAKE.") || text_is(rest, "TEMPORARY TABLE");
    }
    return kind == KIND_ACCOUNT
               ? word_index(of_account, text_take_word(&rest)) >= 0
               : word_in("APPLYBUDGET REBUILD REFERENCE_USAGE FAILOVER REPLICATE USE_ANY_ROLE", privilege) ||
                     same(privilege, "ADD SEARCH OPTIMIZATION") || same(privilege, "IMPORTED PRIVILEGES") ||
                     same(privilege, "SELECT ERROR TABLE");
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
        if (!same(*asked, "OWNERSHIP") && !of_table && !is_only_kept(kind, *asked))
            return JOB_FAIL(job, s->at, "the privilege %s on a %s is not supported; there are: %s", *asked,
                            KINDS[kind]->noun, known);
        PUSH(job->arena, *privileges, *asked);
    }
    return true;
}
