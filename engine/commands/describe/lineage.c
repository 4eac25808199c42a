// What a dynamic table reads and what reads it, as text and as Graphviz.
#include "commands/describe/show.h"
#include "pipeline/dynamic/dynamic.h"
#include "session/access.h"
#include "store/run_history.h"

static Objects neighbours(Job *job, const Object *object, bool readers) {
    IdList ids = (readers ? link_sources : link_targets)(&job->catalog, object->id, LINK_READS);
    Objects found = {0};
    FOR_EACH (id, ids) {
        Object *other = object_get(&job->catalog, *id);
        if (object_is_alive(&job->catalog, other) && access_can_see(job, other)) PUSH(job->arena, found, other);
    }
    return found;
}

// All above the table and all below it.
static Objects relatives(Job *job, const Object *table, Map *members) {
    Objects all = {0};
    map_add(members, KEY_OF(table->id));
    PUSH(job->arena, all, object_get(&job->catalog, table->id));
    for (int readers = 0; readers < 2; readers++)
        for (int i = 0, above = all.count; i < all.count; i = readers && !i ? above : i + 1) {
            Objects next = neighbours(job, all.items[i], readers);
            FOR_EACH (other, next)
                if (map_add(members, KEY_OF((*other)->id))) PUSH(job->arena, all, *other);
        }
    return all;
}

static const char *summary_of(Job *job, const Object *object) {
    if (object->kind != KIND_DYNAMIC_TABLE) return KINDS[object->kind]->noun;
    const char *lag = STATE_GET(DynamicState, &job->catalog, object->id, TARGET_LAG),
               *last = runs_last_state_name(&job->catalog, REFRESH_RUN, object->id);
    return arena_printf(job->arena, "%s, %s, %s%s", STATE_GET_NAME(DynamicState, &job->catalog, object->id, mode),
                        lag ? lag : "no scheduler", dynamic_suspender(&job->catalog, object) ? "suspended, " : "",
                        last ? last : "never refreshed");
}

static void print_branch(Job *job, const Object *object, const char *indent, Map *members, Map *shown, Buffer *out) {
    bool first = map_add(shown, KEY_OF(object->id));
    text_print_line(out, text_of(object->name));
    buffer_printf(out, first ? " [%s]\n" : " (above)\n", summary_of(job, object));
    Objects readers = first ? neighbours(job, object, true) : (Objects){0}, kept = {0};
    FOR_EACH (reader, readers)
        if (map_get(members, KEY_OF((*reader)->id))) PUSH(job->arena, kept, *reader);
    FOR_EACH (reader, kept)
        print_branch(job, *reader, drawing_branch(job->arena, indent, reader == kept.items + kept.count - 1, out),
                     members, shown, out);
}

void lineage_print_text(Job *job, const Object *table, Buffer *out) {
    SCOPED_MAP(members);
    SCOPED_MAP(shown);
    Objects all = relatives(job, table, &members);
    FOR_EACH (object, all)
        if (!neighbours(job, *object, false).count) print_branch(job, *object, "", &members, &shown, out);
}

void lineage_print_dot(Job *job, const Object *table, Buffer *out) {
    SCOPED_MAP(members);
    Objects all = relatives(job, table, &members);
    buffer_text(out, "digraph dynamic_tables {\n    rankdir=LR;\n");
    FOR_EACH (object, all) {
        drawing_node(*object, summary_of(job, *object), (*object)->kind == KIND_TABLE ? "cylinder" : "box", out);
        Objects sources = neighbours(job, *object, false);
        FOR_EACH (source, sources)
            if (map_get(&members, KEY_OF((*source)->id)))
                buffer_printf(out, "    n%lld -> n%lld;\n", (long long)(*source)->id, (long long)(*object)->id);
    }
    buffer_text(out, "}\n");
}
