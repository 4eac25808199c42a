// How objects are named in the mount.
#include "base/value/moment.h"
#include "commands/describe/show.h"
#include "frontends/file/session_dir.h"
#include "session/access.h"
#include "session/stream/retention.h"
#include "session/stream/stream.h"

#include <assert.h>

#define SAME_NUMBER(name) static_assert((int)FIRN_##name == (int)KIND_##name, "engine.h has a wrong number")
SAME_NUMBER(TABLE);
SAME_NUMBER(STREAM);
SAME_NUMBER(TASK);
SAME_NUMBER(VIEW);
SAME_NUMBER(DYNAMIC_TABLE);
SAME_NUMBER(STAGE);
SAME_NUMBER(PIPE);
SAME_NUMBER(ALERT);
static_assert((int)KIND_COUNT <= (int)FIRN_KIND_LIMIT, "FIRN_KIND_LIMIT is too low");

ObjectKind path_kind(FirnKind kind) {
    return (ObjectKind)kind;
}

FirnFolder firn_folder_of(FirnKind kind) {
    if (path_kind(kind) >= KIND_COUNT) return (FirnFolder){0};
    const Kind *descriptor = KINDS[kind];
    return (FirnFolder){descriptor->folder, descriptor->keyword, descriptor->files ? descriptor->files : ""};
}

static const char *take_part(Arena *arena, const char **text) {
    bool quoted = **text == '"';
    const char *start = *text + quoted, *end = strchrnul(start, quoted ? '"' : '.');
    if (end <= start || (quoted && !*end)) return NULL;
    *text = end + quoted;
    if (!quoted) return text_upper_ascii(arena, (Text){start, (size_t)(end - start)});
    char *part = arena_alloc(arena, (size_t)(end - start) + 1), *out = part;
    for (const char *at = start; at < end; at++) {
        bool escape = *at == '%' && hex_digit(at[1]) >= 0 && hex_digit(at[2]) >= 0;
        char c = (char)(escape ? hex_digit(at[1]) * 16 + hex_digit(at[2]) : *at);
        if (!c) return NULL;
        *out++ = c;
        at += escape ? 2 : 0;
    }
    return part;
}

bool path_name_parse(Arena *arena, const char *text, Name *out, Error *error) {
    const char *parts[5] = {DEFAULT_DATABASE, DEFAULT_SCHEMA}, *rest = text;
    int count = 0;
    while (count < 3 && (parts[2 + count++] = take_part(arena, &rest)) && *rest == '.' && rest[1]) rest++;
    if (*rest || !parts[1 + count]) return FAIL(error, ENOENT, "'%s' is not a valid name", EXCERPT(text_of(text)));
    *out = (Name){0};
    for (int i = 0; i < 3; i++) PUSH(arena, out->parts, i < 3 - count ? parts[i] : parts[i + count - 1]);
    return true;
}

Object *path_find(Job *job, FirnKind kind, const char *text) {
    const ObjectKind levels[] = {KIND_DATABASE, KIND_SCHEMA, path_kind(kind)};
    Name name;
    TRY(path_name_parse(job->arena, text, &name, job->error));
    Object *object = &(Object){.id = ACCOUNT_ID};
    for (int i = 0; object && i < COUNT_OF(levels); i++)
        object = object_find(&job->catalog, object->id, levels[i], name.parts.items[i], job->current.temporaries);
    if (object && object->kind == path_kind(kind) && access_can_see(job, object)) return object;
    return FAIL_NULL(job->error, ENOENT, NOWHERE, "%s %s does not exist", KINDS[path_kind(kind)]->noun, text);
}

static void print_part(Buffer *out, const char *name) {
    bool plain = true;
    for (const char *at = name; *at; at++)
        plain &= *at >= ' ' && *at < 0x7f && *at == ascii_upper(*at) && !strchr("./%\"", *at);
    if (!plain) buffer_char(out, '"');
    for (const char *at = name; *at; at++) {
        if ((unsigned char)*at < ' ' || strchr("/%\"\x7f", *at))
            buffer_printf(out, "%%%02X", *at);
        else
            buffer_char(out, (char)(plain ? ascii_lower(*at) : *at));
    }
    if (!plain) buffer_char(out, '"');
}

const char *path_name_of(Job *job, const Object *object) {
    const char *parts[] = {object_ancestor_name(&job->catalog, object, KIND_DATABASE),
                           object_ancestor_name(&job->catalog, object, KIND_SCHEMA), object->name};
    SCOPED_BUFFER(out);
    for (int i = parts[0] && !same(parts[0], DEFAULT_DATABASE) ? 0
                 : parts[1] && !same(parts[1], DEFAULT_SCHEMA) ? 1
                                                               : 2;
         i < 3; i++) {
        if (out.size) buffer_char(&out, '.');
        print_part(&out, parts[i] ? parts[i] : "");
    }
    return text_copy(job->arena, text_in(&out)).data;
}

bool path_version(Job *job, const Object *table, const char *text, int64_t *version) {
    Moment moment;
    Value time;
    if (text_to_int(text_of(text), version)) return retention_require_version(job, table, *version, NOWHERE);
    if (moment_parse(text_of(text), DATES_UNKNOWN, &moment) != MOMENT_OK ||
        !moment_to_value(&moment, type_of(TYPE_TIMESTAMP_LTZ), job->zone, &time))
        return FAIL(job->error, ENOENT, "'%s' is neither a version nor an ISO 8601 time", EXCERPT(text_of(text)));
    return retention_version_at(job, table, time.n, NOWHERE, version);
}
