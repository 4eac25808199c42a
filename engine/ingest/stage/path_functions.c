// The functions that spell where a staged file is. They touch no file.
#include "ingest/stage/place.h"
#include "ingest/stage/stage.h"
#include "session/resolve.h"

enum { ABSOLUTE, RELATIVE };

static bool run_path(Call *c) {
    Text name = c->args[0].text, path = call_text(c, 1, "");
    text_take(&name, "@");
    const Object *stage = resolve_text(c->job, KIND_STAGE, name);
    TRY(stage);
    const char *url = STATE_GET(StageState, &c->job->catalog, stage->id, URL);
    TRY(access_require(c->job, stage, url ? "USAGE" : "READ", NOWHERE));
    const char *location = !url ? arena_printf(c->arena, "@%s/", object_full_name(&c->job->catalog, stage))
                           : text_take_end(&(Text){url, strlen(url)}, "/") ? url
                                                                           : arena_printf(c->arena, "%s/", url);
    if (c->tag == ABSOLUTE)
        return give(c, value_string(arena_printf(c->arena, "%s%.*s", location, (int)path.size, path.data)));
    return text_take(&path, location) ? give_text(c, path) : CALL_FAIL(c, "'%s' is not in %s", EXCERPT(path), location);
}

static const Function FUNCTIONS[] = {
    {"GET_STAGE_LOCATION", "s>s", run_path},
    {"GET_ABSOLUTE_PATH,BUILD_STAGE_FILE_URL,BUILD_SCOPED_FILE_URL", "ss>s", run_path},
    {"GET_RELATIVE_PATH", "ss>s", run_path, 0, RELATIVE},
};
IMPURE_FAMILY(PATH_FUNCTIONS, "Staged files", FUNCTIONS);
