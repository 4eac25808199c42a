// The values of parameters in a session.
#include "session/option_table.h"
#include "session/session.h"

const char *session_parameter(Session *session, Arena *arena, const char *name) {
    const char *value = map_get(&session->parameters, text_of(name));
    if (value || (value = map_get(&session->user_parameters, text_of(name)))) return arena_text(arena, value);
    LOCKED(&session->firn->mutex);
    value = map_get(&session->firn->parameters, text_of(name));
    return value ? arena_text(arena, value) : option_default(name);
}

int64_t session_parameter_int(Session *session, const char *name) {
    SCOPED_ARENA(arena);
    return strtoll(session_parameter(session, &arena, name), NULL, 10);
}

bool session_parameter_on(Session *session, const char *name) {
    SCOPED_ARENA(arena);
    return same(session_parameter(session, &arena, name), "TRUE");
}

static const char *format_if_set(Session *session, Arena *arena, const char *kind) {
    const char *name = arena_printf(arena, "%s_OUTPUT_FORMAT", kind), *value = session_parameter(session, arena, name);
    return value != option_default(name) && !word_in("AUTO", value) ? value : NULL; // one that is set is a copy
}

// TIMESTAMP_OUTPUT_FORMAT serves for a kind of timestamp whose own is empty, which TIMESTAMP_NTZ's is not by default.
const char *session_output_format(Session *session, Arena *arena, Type type) {
    if (!type_is_temporal(type) && type.kind != TYPE_BINARY) return NULL;
    const char *own = format_if_set(session, arena, type_kind_name(type.kind));
    if (own ? !*own && type_is_timestamp(type) : type_is_instant(type))
        own = format_if_set(session, arena, "TIMESTAMP");
    return own && *own ? own : NULL;
}

void parameters_set(Map *parameters, const char *name, const char *value) {
    free(map_remove(parameters, text_of(name)));
    if (value) *map_slot(parameters, text_of(name)) = memory_text(value);
}
