// Asks the child process that reads and writes Parquet, ORC, Avro and Iceberg.
#include "ingest/stage/arrow.h"

#include "base/value/cast.h"
#include "base/value/json.h"
#include "base/value/type_detail.h"
#include "ingest/stage/folder.h"
#include "pipeline/script/child.h"
#include "pipeline/script/embed.h"

#include <limits.h>
#include <unistd.h>

EMBED(RUNTIME_ARROW, "arrow.py");
EMBED(RUNTIME_READING, "reading.py");

// Makes a module of its first argument, and runs its second.
static const char LAUNCHER[] = "import sys, types\n"
                               "sys.modules['reading'] = module = types.ModuleType('reading')\n"
                               "exec(sys.argv[1], vars(module))\n"
                               "exec(sys.argv[2])";

const char *arrow_python(Arena *arena) {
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
    const char *const argv[] = {arrow_python(job->arena), "-c", LAUNCHER, RUNTIME_READING, RUNTIME_ARROW};
    Child *child = NEW(job->arena, Child);
    for (int i = 0; i < COUNT_OF(argv); i++) PUSH(job->arena, launch.argv, argv[i]);
    if (!child_start(job, &launch, child)) {
        child_free(child);
        error_prefix(job->error, "the helper for Parquet, Iceberg and the like: ");
        return false;
    }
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

// What the values of a column need of its type in a file.
typedef struct {
    bool wide;        // more than 64 bits: of a number, or of a time in nanoseconds
    bool nanoseconds; // and not only microseconds
} Needs;

typedef struct {
    Buffer text;
    Arena scratch;
    bool nests; // a structured type goes as its parts, and not as JSON text
    Needs *needs;
} Sender;

static void sender_free(Sender *sender) {
    buffer_free(&sender->text);
    arena_free(&sender->scratch);
}

static void add_value(Sender *sender, Type type, const Value *value, Needs *needs);

static void add_part(Sender *sender, Type type, Type from, Text text, Needs *needs) {
    Value part = from.kind == TYPE_VARIANT && json_kind(text) == JSON_UNDEFINED ? NULL_VALUE : value_text(text);
    bool fits = value_cast(&(Conversion){&sender->scratch, NULL, &(Error){0}}, from, type, &part);
    assert(fits); // it was given its type when it was stored
    (void)fits;
    add_value(sender, type, &part, needs);
}

// An ARRAY or VECTOR goes as an array, an OBJECT as an array in the order of its fields, and a MAP as one of pairs.
static void add_parts(Sender *sender, Type type, Text json, Needs *needs) {
    const TypeMembers members = type.detail->members;
    Buffer *out = &sender->text;
    Type variant = type_of(TYPE_VARIANT);
    buffer_char(out, '[');
    size_t start = out->size;
    for (int i = 0; type.detail->kind == DETAIL_OBJECT && i < members.count; i++) {
        Text field = text_of("undefined");
        json_member(json, text_of(members.items[i].name), &field);
        if (i) buffer_char(out, ',');
        add_part(sender, members.items[i].type, variant, field, needs);
    }
    for (JsonCursor at = json_open(json); type.detail->kind != DETAIL_OBJECT && json_next(&at);) {
        if (out->size > start) buffer_char(out, ',');
        if (at.object) {
            buffer_char(out, '[');
            add_part(sender, members.items[0].type, type_of(TYPE_VARCHAR), json_string(&sender->scratch, at.key),
                     needs);
            buffer_char(out, ',');
        }
        add_part(sender, type_element(type).type, variant, at.value, needs);
        if (at.object) buffer_char(out, ']');
    }
    buffer_char(out, ']');
}

// Numbers, dates and times go as the integers that they are held as.
static void add_value(Sender *sender, Type type, const Value *value, Needs *needs) {
    Buffer *out = &sender->text;
    if (value->null) {
        buffer_text(out, "null");
    } else if (type.kind == TYPE_VARCHAR) {
        json_print_string(out, value->text);
    } else if (sender->nests && type_is_structured(type)) {
        add_parts(sender, type, value->text, needs);
    } else if (type_holds_text(type) || type.kind == TYPE_FLOAT) {
        json_print_string(out, value_to_text(&sender->scratch, type, value, NULL));
    } else {
        decimal_print(out, value->n, 0);
        needs->wide |= !fits_int64(value->n);
        needs->nanoseconds |= value->n % 1000 != 0;
    }
}

static bool write_rows(Job *job, Sender *sender, const Rows *rows, int descriptor) {
    SCOPED_CURSOR(cursor, rows);
    Buffer *out = &sender->text;
    Value *row = NEW_ARRAY(job->arena, Value, rows->fields.count);
    Step step;
    do {
        step = row_cursor_next(&cursor, row, job->error);
        for (int i = 0; step == STEP_ROW && i < rows->fields.count; i++) {
            buffer_char(out, i ? ',' : '[');
            add_value(sender, rows->fields.items[i].type, &row[i], &sender->needs[i]);
        }
        if (step == STEP_ROW) buffer_text(out, "]\n");
        if (step == STEP_ROW && out->size < 1 << 16) continue;
        if (!write_all(descriptor, out->data, out->size)) return FAIL_ERRNO(job->error, "write a scratch file");
        out->size = 0;
        arena_reset(&sender->scratch);
    } while (step == STEP_ROW);
    return step == STEP_END;
}

// As the members of a JSON object.
static void describe_type(Job *job, const Sender *sender, const char *name, Type type, Buffer *out) {
    bool nested = sender->nests && type_is_structured(type);
    buffer_printf(
        out, "\"name\":%s,\"type\":\"%s\",\"precision\":%d,\"scale\":%d,\"parts\":[", arrow_string(job->arena, name),
        nested && type.detail->kind == DETAIL_MAP ? "MAP" : type_kind_name(type.kind), type.precision, type.scale);
    for (int i = 0; nested && i < type.detail->members.count; i++) {
        const TypeMember *member = &type.detail->members.items[i];
        buffer_text(out, i ? ",{" : "{");
        describe_type(job, sender, member->name, member->type, out);
        buffer_char(out, '}');
    }
    buffer_char(out, ']');
}

bool arrow_write(Job *job, const char *request, const Rows *rows, bool nests, Text *reply) {
    CLEANUP(sender_free) Sender sender = {.nests = nests, .needs = NEW_ARRAY(job->arena, Needs, rows->fields.count)};
    SCOPED_FILE(input, scratch_open(store_scratch(job->firn->store), job->error));
    SCOPED_BUFFER(text);
    TRY(input >= 0 && write_rows(job, &sender, rows, input));
    buffer_printf(&text, "%s,\"rows\":\"%s\",\"columns\":[", request, arrow_path(job->arena, input));
    for (int i = 0; i < rows->fields.count; i++) {
        buffer_text(&text, i ? ",{" : "{");
        describe_type(job, &sender, rows->fields.items[i].name, rows->fields.items[i].type, &text);
        buffer_printf(&text, ",\"wide\":%d,\"nanoseconds\":%d}", sender.needs[i].wide, sender.needs[i].nanoseconds);
    }
    buffer_char(&text, ']');
    return arrow_ask(job, buffer_string(&text), reply);
}
