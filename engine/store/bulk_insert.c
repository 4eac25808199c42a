// The thread that inserts a load's rows as they are parsed.
#include "store/bulk_insert.h"

#include "store/db.h"
#include "store/editor.h"

enum { ROWS_BETWEEN_LOOKS = 512, BYTES_BETWEEN_FLUSHES = 8 << 20 };
#define LOOK_AGAIN (2 * MILLISECOND)
#define PATIENCE (250 * MILLISECOND)

struct BulkInsert {
    Store *store;
    const Table *table;
    const Rows *rows;
    enum { IDLE, RUNNING, OVER } state;
    pthread_t thread;
    Waiter waiter;         // cancelled to stop the thread
    atomic_size_t settled; // how much of the rows is in their spool's file, which never changes

    // The thread's own while it runs.
    Arena arena;
    Catalog catalog;
    Editor editor;
    Rows view;
    RowCursor cursor;
    size_t flushed; // where that was at the last flush
    Value *row;
};

BulkInsert *bulk_insert_new(Store *store, const Table *table, const Rows *rows) {
    BulkInsert *bulk = memory_alloc(sizeof *bulk);
    bulk->store = store;
    bulk->table = table;
    bulk->rows = rows;
    waiter_init(&bulk->waiter);
    return bulk;
}

static void roll_back(BulkInsert *bulk) {
    if (!bulk->catalog.write) return;
    editor_close(&bulk->editor);
    write_rollback(bulk->catalog.write);
    bulk->catalog.write = NULL;
}

static bool begin(BulkInsert *bulk) {
    if (store_is_in_doubt(bulk->store)) return false; // the load itself is one of the readers
    bulk->waiter.chore = true;                        // until the load ends, it rolls back once the store is wanted
    Write *write = store_write(bulk->store, &bulk->waiter, time_steady() + PATIENCE, true, &(Error){0});
    if (!write) return false;

    bulk->catalog = (Catalog){write->db, &bulk->arena, write};
    const Object *object = object_get(&bulk->catalog, bulk->table->id);
    Table *table = object_is_alive(&bulk->catalog, object) ? table_load(&bulk->catalog, object) : NULL;
    if (!table || !columns_agree(table->columns, bulk->table->columns)) return false;
    bulk->row = NEW_ARRAY(&bulk->arena, Value, bulk->view.fields.count);
    editor_open(&bulk->editor, &bulk->catalog, table, 0); // the commit gives the time
    return true;
}

static Step insert_some(BulkInsert *bulk) {
    Error unused;
    Step step = STEP_ROW;
    for (int i = 0; i < ROWS_BETWEEN_LOOKS && (step = row_cursor_next(&bulk->cursor, bulk->row, &unused)) == STEP_ROW;
         i++)
        editor_insert(&bulk->editor, bulk->row);
    if (bulk->cursor.offset > bulk->flushed + BYTES_BETWEEN_FLUSHES) {
        write_flush_early(bulk->catalog.write);
        bulk->flushed = bulk->cursor.offset;
    }
    return bulk->catalog.db->failure.code ? STEP_FAILED : step;
}

static void *work(void *context) {
    BulkInsert *bulk = context;
    bool going = begin(bulk);
    for (int64_t fed = time_steady(); going && !bulk->waiter.cancelled;) {
        bulk->view.spool.in_file = bulk->settled;
        Step step = insert_some(bulk);
        if (step == STEP_ROW) fed = time_steady();
        going = step && !store_is_wanted(bulk->store) && time_steady() < fed + PATIENCE;
        if (step == STEP_END) waiter_sleep(&bulk->waiter, time_steady() + LOOK_AGAIN, &(Error){0});
    }
    if (!going) roll_back(bulk);
    return NULL;
}

void bulk_insert_feed(BulkInsert *bulk) {
    if (!bulk || bulk->state == OVER || bulk->settled == bulk->rows->spool.in_file) return;
    bulk->settled = bulk->rows->spool.in_file;
    waiter_wake(&bulk->waiter);
    if (bulk->state == RUNNING) return;
    bulk->view.fields = bulk->rows->fields;
    bulk->view.spool.descriptor = bulk->rows->spool.descriptor;
    bulk->cursor.rows = &bulk->view;
    bulk->state = thread_start(&bulk->thread, work, bulk) ? RUNNING : OVER;
}

static void stop(BulkInsert *bulk) {
    waiter_cancel(&bulk->waiter, "stopped");
    if (bulk->state == RUNNING) pthread_join(bulk->thread, NULL);
    bulk->state = OVER;
}

void bulk_insert_give_up(BulkInsert *bulk) {
    if (bulk) {
        stop(bulk);
        roll_back(bulk);
    }
}

Write *bulk_insert_finish(BulkInsert *bulk, int64_t serial, Waiter *waiter) {
    if (!bulk) return NULL;
    stop(bulk);
    Write *write = bulk->catalog.write;
    Step step = write && (serial < 0 || write->serial == serial + 1) ? STEP_ROW : STEP_FAILED;
    bulk->cursor.rows = bulk->rows;
    if (write) write_stop_yielding(write);
    while (step == STEP_ROW && !waiter_stopped(waiter)) step = insert_some(bulk);
    if (step != STEP_END) {
        roll_back(bulk);
        return NULL;
    }
    editor_close(&bulk->editor);
    bulk->catalog.write = NULL;
    return write;
}

void bulk_insert_free(BulkInsert *bulk) {
    if (!bulk) return;
    bulk_insert_give_up(bulk);
    row_cursor_close(&bulk->cursor);
    waiter_destroy(&bulk->waiter);
    arena_free(&bulk->arena);
    free(bulk);
}
