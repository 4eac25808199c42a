// Asks the child process that reads and writes Parquet, ORC, Avro and Iceberg, and renders templates.
#include "stage/arrow.h"

#include "script/child.h"
#include "script/embed.h"
#include "stage/folder.h"
#include "value/json.h"

#include <limits.h>
#include <unistd.h>

EMBED(RUNTIME_ARROW, "arrow.py");

// FIRNFS_PYTHON, else the one that ./run installs beside the program, else the system's.
static const char *find_python(Arena *arena) {
    char program[PATH_MAX] = "";
    const char *chosen = getenv("FIRNFS_PYTHON"),
               *slash = readlink("/proc/self/exe", program, sizeof program - 1) > 0 ? strrchr(program, '/') : NULL;
    if (chosen && *chosen) return chosen;
    const char *beside = slash ? arena_printf(arena, "%.*s/tools/bin/python", (int)(slash - program), program) : "";
    return access(beside, X_OK) == 0 ? beside : "python3";
}

static void stop(void *context) {
    Job *job = context;
    child_finish(job, job->helper, false);
    child_free(job->helper);
}

static bool start(Job *job) {
    Launch launch = {.directory = "/", .package = "python3, with pyarrow and pyiceberg"};
    const char *const argv[] = {find_python(job->arena), "-c", RUNTIME_ARROW};
    Child *child = NEW(job->arena, Child);
    for (int i = 0; i < COUNT_OF(argv); i++) PUSH(job->arena, launch.argv, argv[i]);
    if (!child_start(job, &launch, child))
        return child_free(child), error_prefix(job->error, "the helper for Parquet, Iceberg and the like: "), false;
    job->helper = child;
    job_defer(job, stop, job);
    return true;
}

bool arrow_ask(Job *job, const char *request, Text *reply) {
    SCOPED_BUFFER(line);
    Text problem;
    TRY(job->helper || start(job));
    buffer_printf(&line, "{%s}\n", request);
    child_send(job, job->helper, text_in(&line));
    Step step = child_receive_json(job, job->helper, job->arena, reply);
    if (step == STEP_END) {
        Text said = text_trim(text_in(&job->helper->said));
        return FAIL(job->error, ECANCELED, "the helper process ended: %.*s", (int)said.size, said.data);
    }
    TRY(step);
    bool missing = json_member(*reply, text_of("missing"), &problem);
    if (!missing && !json_member(*reply, text_of("error"), &problem)) return true;
    return FAIL(job->error, missing ? ENOENT : EINVAL, "%s",
                text_copy(job->arena, json_string(job->arena, problem)).data);
}

const char *arrow_path(Arena *arena, int descriptor) {
    return arena_printf(arena, "/proc/%d/fd/%d", getpid(), descriptor);
}

const char *arrow_string(Arena *arena, const char *text) {
    SCOPED_BUFFER(out);
    if (text) json_print_string(&out, text_of(text));
    return text ? text_copy(arena, text_in(&out)).data : "null";
}

int arrow_read(Job *job, const char *request) {
    Text reply;
    int output = scratch_open(store_scratch(job->firn->store), job->error);
    if (output >= 0 &&
        arrow_ask(job, arena_printf(job->arena, "%s,\"output\":\"%s\"", request, arrow_path(job->arena, output)),
                  &reply))
        return output;
    close_at(&output);
    return -1;
}

// Numbers, dates and times go as the integers that they are held as.
static void add_value(Buffer *out, Type type, const Value *value) {
    SCOPED_BUFFER(text);
    if (value->null) {
        buffer_text(out, "null");
    } else if (type.kind == TYPE_VARCHAR) {
        json_print_string(out, value->text);
    } else if (type_holds_text(type) || type.kind == TYPE_FLOAT) {
        value_print(&text, type, value, NULL);
        json_print_string(out, text_in(&text));
    } else {
        decimal_print(out, value->n, 0);
    }
}

static bool write_rows(Job *job, const Rows *rows, int descriptor, bool *wide, bool *fine) {
    SCOPED_CURSOR(cursor, rows);
    SCOPED_BUFFER(out);
    Value *row = NEW_ARRAY(job->arena, Value, rows->fields.count);
    Step step;
    do {
        step = row_cursor_next(&cursor, row, job->error);
        for (int i = 0; step == STEP_ROW && i < rows->fields.count; i++) {
            buffer_char(&out, i ? ',' : '[');
            add_value(&out, rows->fields.items[i].type, &row[i]);
            wide[i] |= !row[i].null && !fits_int64(row[i].n);
            fine[i] |= !row[i].null && row[i].n % 1000;
        }
        if (step == STEP_ROW) buffer_text(&out, "]\n");
        if (step == STEP_ROW && out.size < 1 << 16) continue;
        if (!write_all(descriptor, out.data, out.size)) return FAIL_ERRNO(job->error, "write a scratch file");
        out.size = 0;
    } while (step == STEP_ROW);
    return step == STEP_END;
}

bool arrow_write(Job *job, const char *request, const Rows *rows, Text *reply) {
    int count = rows->fields.count;
    bool *wide = NEW_ARRAY(job->arena, bool, 2 * count), *fine = wide + count;
    SCOPED_FILE(input, scratch_open(store_scratch(job->firn->store), job->error));
    SCOPED_BUFFER(text);
    TRY(input >= 0 && write_rows(job, rows, input, wide, fine));
    buffer_printf(&text, "%s,\"rows\":\"%s\",\"columns\":[", request, arrow_path(job->arena, input));
    for (int i = 0; i < count; i++) {
        Type type = rows->fields.items[i].type;
        buffer_printf(&text,
                      "%s{\"name\":%s,\"type\":\"%s\",\"precision\":%d,\"scale\":%d,\"wide\":%d,\"nanoseconds\":%d}",
                      i ? "," : "", arrow_string(job->arena, rows->fields.items[i].name), type_kind_name(type.kind),
                      type.precision, type.scale, wide[i], fine[i]);
    }
    buffer_char(&text, ']');
    return arrow_ask(job, buffer_string(&text), reply);
}
