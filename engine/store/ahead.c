#include "store/ahead.h"

#include "store/editor.h"

enum { ROWS_BETWEEN_LOOKS = 512 };
#define LOOK_AGAIN (2 * MILLISECOND)
#define PATIENCE (250 * MILLISECOND)

struct Ahead {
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
    Value *row;
};

Ahead *ahead_new(Store *store, const Table *table, const Rows *rows) {
    Ahead *ahead = memory_alloc(sizeof *ahead);
    ahead->store = store;
    ahead->table = table;
    ahead->rows = rows;
    waiter_init(&ahead->waiter);
    return ahead;
}

static void roll_back(Ahead *ahead) {
    if (!ahead->catalog.write) return;
    editor_close(&ahead->editor);
    write_rollback(ahead->catalog.write);
    ahead->catalog.write = NULL;
}

static bool begin(Ahead *ahead) {
    TRY(!store_is_in_doubt(ahead->store)); // the load itself is one of the readers
    Write *write = store_write(ahead->store, &ahead->waiter, time_steady() + PATIENCE, true, &(Error){0});
    TRY(write);
    write_set_yielding(write, true);
    ahead->catalog = (Catalog){write->db, &ahead->arena, write};
    const Object *object = object_get(&ahead->catalog, ahead->table->id);
    Table *table = object_is_alive(&ahead->catalog, object) ? table_load(&ahead->catalog, object) : NULL;
    TRY(table && columns_agree(table->columns, ahead->table->columns));
    ahead->row = NEW_ARRAY(&ahead->arena, Value, ahead->view.fields.count);
    editor_open(&ahead->editor, &ahead->catalog, table, 0); // the commit gives the time
    return true;
}

static Step insert_some(Ahead *ahead) {
    Step step = STEP_ROW;
    for (int i = 0;
         i < ROWS_BETWEEN_LOOKS && (step = row_cursor_next(&ahead->cursor, ahead->row, &(Error){0})) == STEP_ROW; i++)
        editor_insert(&ahead->editor, ahead->row);
    return ahead->catalog.db->failure.code ? STEP_FAILED : step;
}

static void *work(void *context) {
    Ahead *ahead = context;
    bool going = begin(ahead);
    for (int64_t fed = time_steady(); going && !ahead->waiter.cancelled;) {
        ahead->view.spool.in_file = ahead->settled;
        Step step = insert_some(ahead);
        if (step == STEP_ROW) fed = time_steady();
        going = step && !store_is_wanted(ahead->store) && time_steady() < fed + PATIENCE;
        if (step == STEP_END) waiter_sleep(&ahead->waiter, time_steady() + LOOK_AGAIN, &(Error){0});
    }
    if (!going) roll_back(ahead);
    return NULL;
}

void ahead_feed(Ahead *ahead) {
    if (!ahead || ahead->state == OVER || ahead->settled == ahead->rows->spool.in_file) return;
    ahead->settled = ahead->rows->spool.in_file;
    waiter_wake(&ahead->waiter);
    if (ahead->state == RUNNING) return;
    ahead->view.fields = ahead->rows->fields;
    ahead->view.spool.descriptor = ahead->rows->spool.descriptor;
    ahead->cursor.rows = &ahead->view;
    ahead->state = thread_start(&ahead->thread, work, ahead) ? RUNNING : OVER;
}

static void stop(Ahead *ahead) {
    waiter_cancel(&ahead->waiter, "stopped");
    if (ahead->state == RUNNING) pthread_join(ahead->thread, NULL);
    ahead->state = OVER;
}

void ahead_give_up(Ahead *ahead) {
    if (ahead) stop(ahead), roll_back(ahead);
}

Write *ahead_finish(Ahead *ahead, int64_t serial, Waiter *waiter) {
    TRY(ahead);
    stop(ahead);
    Write *write = ahead->catalog.write;
    Step step = write && (serial < 0 || write->serial == serial + 1) ? STEP_ROW : STEP_FAILED;
    ahead->cursor.rows = ahead->rows;
    if (write) write_set_yielding(write, false);
    while (step == STEP_ROW && !waiter_stopped(waiter)) step = insert_some(ahead);
    if (step != STEP_END) return roll_back(ahead), NULL;
    editor_close(&ahead->editor);
    ahead->catalog.write = NULL;
    return write;
}

void ahead_free(Ahead *ahead) {
    if (!ahead) return;
    ahead_give_up(ahead);
    row_cursor_close(&ahead->cursor);
    waiter_destroy(&ahead->waiter);
    arena_free(&ahead->arena);
    free(ahead);
}
