// What the catalog says of a dynamic table: its lag, its sources, and whether it is suspended.
#include "base/syntax/lexer.h"
#include "pipeline/dynamic/refresh.h"

int64_t dynamic_lag(const Catalog *catalog, int64_t table) {
    const char *text = STATE_GET(DynamicState, catalog, table, TARGET_LAG);
    int64_t lag;
    return text && duration_parse(text_of(text), &lag) ? lag : 0;
}

// The values of two options, each with its default first.
enum { SCHEDULER_ON, SCHEDULER_OFF };
enum { INITIALIZE_ON_CREATE, INITIALIZE_ON_SCHEDULE };
static const char *const SCHEDULERS[] = {"ENABLE", "DISABLE", NULL};
static const char *const INITIALIZATIONS[] = {"ON_CREATE", "ON_SCHEDULE", NULL};

bool scheduler_is_off(const Catalog *catalog, int64_t table) {
    return name_number(SCHEDULERS, STATE_GET(DynamicState, catalog, table, SCHEDULER)) == SCHEDULER_OFF;
}

void scheduler_switch(const Catalog *catalog, int64_t table, bool on) {
    STATE_SET(DynamicState, catalog, table, SCHEDULER, SCHEDULERS[on ? SCHEDULER_ON : SCHEDULER_OFF]);
}

bool initializes_on_create(const Catalog *catalog, int64_t table) {
    return name_number(INITIALIZATIONS, STATE_GET(DynamicState, catalog, table, INITIALIZE)) == INITIALIZE_ON_CREATE;
}

IdList dynamic_sources(const Catalog *catalog, int64_t table) {
    IdList all = link_targets(catalog, table, LINK_READS), dynamic = {0};
    FOR_EACH (id, all) {
        const Object *source = object_get(catalog, *id);
        if (object_is_alive(catalog, source) && source->kind == KIND_DYNAMIC_TABLE) PUSH(catalog->arena, dynamic, *id);
    }
    return dynamic;
}

const Object *find_suspender(const Catalog *catalog, const Object *table, Map *clear) {
    SCOPED_MAP(seen);
    IdList reached = {0};
    PUSH(catalog->arena, reached, table->id);
    for (int i = 0; i < reached.count; i++) {
        if (map_get(clear, KEY_OF(reached.items[i])) || (i && scheduler_is_off(catalog, reached.items[i]))) continue;
        if (STATE_HAS(DynamicState, catalog, reached.items[i], suspended)) return object_get(catalog, reached.items[i]);
        IdList sources = dynamic_sources(catalog, reached.items[i]);
        FOR_EACH (source, sources)
            if (map_add(&seen, KEY_OF(*source))) PUSH(catalog->arena, reached, *source);
    }
    FOR_EACH (id, reached) map_add(clear, KEY_OF(*id));
    return NULL;
}

const Object *dynamic_suspender(const Catalog *catalog, const Object *table) {
    SCOPED_MAP(clear);
    return find_suspender(catalog, table, &clear);
}
