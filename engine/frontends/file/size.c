// Remembers the sizes of tables as text, and brings them up to date.
#include "frontends/file/size.h"

#include <inttypes.h>
#include <xxhash.h>

enum { SIZES_KEPT = 100000 };

typedef struct {
    uint64_t layout;
    Mark mark;
    int64_t size;
} KnownSize;

struct Sizes {
    Mutex mutex; // guards the map
    Map known;   // by table and format
};

Sizes *sizes_new(void) {
    Sizes *sizes = memory_alloc(sizeof *sizes);
    mutex_init(&sizes->mutex, LOCK_SIZES);
    return sizes;
}

void sizes_free(Sizes *sizes) {
    map_free_with(&sizes->known, free);
    free(sizes);
}

// A hash of all that the text depends on besides the rows.
static uint64_t layout_of(Job *job, const TableText *text) {
    const Table *table = text->table;
    SCOPED_BUFFER(facts);
    buffer_printf(&facts, "%p %d %d %" PRId64, (const void *)job->zone, text->style.signs, text->style.signs_nulls,
                  STATE_GET(TableState, &job->catalog, table->id, altered));
    FOR_EACH (column, table->columns)
        buffer_printf(&facts, " %d %s %s", column->id, TYPE_NAME(column->type), column->name);
    return XXH3_64bits(facts.data, facts.size);
}

static KnownSize look_up(Sizes *sizes, const TableText *text) {
    int64_t key[] = {text->table->id, text->style.format};
    LOCKED(&sizes->mutex);
    const KnownSize *known = map_get(&sizes->known, KEY_OF(key));
    return known ? *known : (KnownSize){0};
}

void size_remember(Job *job, const TableText *text, int64_t size) {
    if (job->session->transaction.write) return; // it may yet roll back
    Sizes *sizes = job->firn->sizes;
    KnownSize fresh = {layout_of(job, text), text->mark, size};
    int64_t key[] = {text->table->id, text->style.format};
    LOCKED(&sizes->mutex);
    if (sizes->known.count == SIZES_KEPT) map_free_with(&sizes->known, free);
    KnownSize **known = (KnownSize **)map_slot(&sizes->known, KEY_OF(key));
    if (!*known) *known = memory_alloc(sizeof **known);
    if ((*known)->layout != fresh.layout || (*known)->mark.version < fresh.mark.version) **known = fresh;
}

// The rows have a row id after the fields that are printed.
static bool printed_size(Job *job, const Rows *rows, RowStyle style, int64_t *size) {
    SCOPED_CURSOR(cursor, rows);
    SCOPED_BUFFER(line);
    Fields printed = {rows->fields.items, rows->fields.count - 1, 0};
    Value *row = NEW_ARRAY(job->arena, Value, rows->fields.count);
    Step step;
    for (*size = 0; (step = row_cursor_next(&cursor, row, job->error)) == STEP_ROW; line.size = 0) {
        format_row(&line, style, printed, row, job->zone);
        *size += (int64_t)line.size;
    }
    return step == STEP_END;
}

static bool add_changes(Job *job, const TableText *text, const ChangeRange *range, int64_t *size) {
    Indexes shown = {0};
    Fields fields = {0};
    FOR_EACH (column, text->table->columns) {
        if (column->hidden) continue;
        PUSH(job->arena, shown, (int)(column - text->table->columns.items));
        PUSH(job->arena, fields, (Field){column->name, column->type});
    }
    PUSH(job->arena, fields, (Field){"", type_of(TYPE_NUMBER)});
    SCOPED_ROWS(went, job_rows(job, fields));
    SCOPED_ROWS(came, job_rows(job, fields));
    int64_t less, more;
    TRY(history_differ(&job->catalog, text->table, range, shown, (Rows *[]){went, came}, job->error) &&
        printed_size(job, went, text->style, &less) && printed_size(job, came, text->style, &more));
    *size += more - less;
    return true;
}

int64_t size_recall(Job *job, const TableText *text) {
    const Catalog *catalog = &job->catalog;
    KnownSize known = look_up(job->firn->sizes, text);
    if (!known.mark.version || known.layout != layout_of(job, text)) return -1;
    if (marks_agree(known.mark, text->mark)) return known.size;

    ChangeRange range = {mark_at(catalog, text->table->id, known.mark.version), text->mark,
                         mark_at(catalog, text->table->id, LATEST), false};
    int64_t changes = range.to.last_row - range.from.last_row + range.to.last_undo - range.from.last_undo;
    bool has_history = range.from.version == known.mark.version && range.to.version == range.latest.version;
    if (!has_history || changes > text->mark.row_count / 2 || !add_changes(job, text, &range, &known.size)) return -1;
    size_remember(job, text, known.size);
    return known.size;
}
