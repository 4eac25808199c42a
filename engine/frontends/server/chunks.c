// One pass over the rows finds where the chunks start.
#include "frontends/server/chunks.h"

enum { FIRST_CHUNK = 256 << 10, LATER_CHUNK = 4 << 20, SAFE_DIGITS = 18 };

bool chunks_plan(Arena *arena, Rows *rows, Chunks *out, Error *error) {
    Fields fields = rows->fields;
    *out = (Chunks){rows, .wide = NEW_ARRAY(arena, bool, fields.count)};
    int decoded = 0; // the columns up to the last that may be wide
    for (int i = 0; i < fields.count; i++)
        if (fields.items[i].type.kind == TYPE_NUMBER && fields.items[i].type.precision > SAFE_DIGITS) decoded = i + 1;
    Value *row = NEW_ARRAY(arena, Value, decoded);
    PUSH(arena, out->list, (ResultChunk){0});
    SCOPED_CURSOR(cursor, rows);
    Text bytes;
    Step step;
    while ((step = row_cursor_next_bytes(&cursor, &bytes, error)) == STEP_ROW) {
        ResultChunk last = out->list.items[out->list.count - 1];
        if (last.size >= (out->list.count == 1 ? FIRST_CHUNK : LATER_CHUNK))
            PUSH(arena, out->list, (ResultChunk){last.offset + last.size});
        ResultChunk *chunk = &out->list.items[out->list.count - 1];
        chunk->size = cursor.offset + cursor.used - chunk->offset;
        chunk->count++;
        row_decode(bytes, (Fields){fields.items, decoded}, row);
        for (int i = 0; i < decoded; i++)
            out->wide[i] |= fields.items[i].type.kind == TYPE_NUMBER && !row[i].null && !fits_int64(row[i].n);
    }
    return step == STEP_END;
}
