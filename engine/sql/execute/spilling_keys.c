// Each pass deals its rows out by another mix of their hash, or they would all go to one file again.
#include "sql/execute/spilling_keys.h"

#include "base/bits.h"

static bool spill(SpillingKeys *keys, Operator *op, int part, Chunk rows) {
    Executor *x = op->executor;
    if (!keys->parts[part]) {
        PUSH(&x->arena, keys->waiting, keys->parts[part] = NEW(&x->arena, ChunkSpool));
        *keys->parts[part] = chunk_spool_new(store_scratch(x->job->firn->store), rows.width);
    }
    return chunk_spool_add(keys->parts[part], rows, x->job->error);
}

bool spilling_keys_add(SpillingKeys *keys, Operator *op, Chunk *rows, int **numbers) {
    Arena *scratch = &op->scratch;
    Chunk given = {rows->vectors, keys->table.width, rows->count};
    if (!keys->full) {
        *numbers = key_table_add(&keys->table, scratch, given);
        return true;
    }
    int *found = *numbers = key_table_find(&keys->table, scratch, given), counts[FAN_OUT + 1] = {0};
    int *parts = RAW_ARRAY(scratch, int, (size_t)(FAN_OUT + 1) * given.count); // the last has the rows that stay
    const uint64_t *hashes = key_table_hash(&keys->table, scratch, given);
    for (int row = 0; row < given.count; row++) {
        int part = found[row] == NO_KEY ? (int)(bits_mix(hashes[row] + keys->pass) % FAN_OUT) : FAN_OUT;
        if (part == FAN_OUT) found[counts[part]] = found[row];
        parts[part * given.count + counts[part]++] = row;
    }
    for (int part = 0; part <= FAN_OUT; part++) {
        Chunk taken = chunk_take(scratch, *rows, (Selection){parts + (size_t)part * given.count, counts[part]});
        if (part == FAN_OUT) *rows = taken;
        TRY(part == FAN_OUT || !taken.count || spill(keys, op, part, taken));
    }
    return true;
}

ChunkSpool *spilling_keys_next_pass(SpillingKeys *keys) {
    key_table_clear(&keys->table);
    memset(keys->parts, 0, sizeof keys->parts);
    keys->full = false;
    keys->pass++;
    return keys->waiting.count ? keys->waiting.items[--keys->waiting.count] : NULL;
}

void spilled_pass_end(ChunkCursor *pass) {
    chunk_cursor_close(pass);
    if (pass->spool) chunk_spool_free((ChunkSpool *)pass->spool);
}

void spilling_keys_free(SpillingKeys *keys) {
    key_table_clear(&keys->table);
    FOR_EACH (part, keys->waiting) chunk_spool_free(*part);
}
