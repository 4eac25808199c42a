// Reads and writes the memos of a multiset.
#include "sql/delta/multiset.h"

#include "base/value/equality.h"
#include "base/value/key.h"

enum { COUNT, FIRST, COLUMNS };

Multiset multiset_open(Db *db, int64_t owner, int part, Exprs args) {
    return (Multiset){args, {{"", type_of(TYPE_NUMBER)}, {"", args.items[0]->type}}, memo_open(db, owner, part)};
}

void multiset_close(Multiset *set) {
    memo_close(&set->memo);
    buffer_free(&set->key);
    buffer_free(&set->bytes);
}

Text multiset_key(Multiset *set, Text group, const Value *values) {
    set->key.size = 0;
    buffer_add(&set->key, group.data, group.size);
    for (int i = 0; values && i < set->args.count; i++) key_encode(&set->key, set->args.items[i]->type, &values[i]);
    return text_in(&set->key);
}

void multiset_put(Multiset *set, Text key, Value first, int64_t count) {
    set->bytes.size = 0;
    row_encode(&set->bytes, (Fields){set->fields, COLUMNS}, (Value[]){value_int(count), first});
    if (count)
        memo_put(&set->memo, key, text_in(&set->bytes));
    else
        memo_remove(&set->memo, key);
}

int64_t multiset_change(Multiset *set, Text key, Value first, int64_t by) {
    Value row[COLUMNS] = {0};
    set->bytes.size = 0;
    if (memo_read(&set->memo, key, &set->bytes)) row_decode(text_in(&set->bytes), (Fields){set->fields, COLUMNS}, row);
    int64_t before = (int64_t)row[COUNT].n;
    multiset_put(set, key, first, before + by);
    return before;
}

// The value of the first or last memo whose key starts with `set->key`, which it changes.
static Value value_at_end(Multiset *set, bool last, Arena *arena) {
    size_t size = set->key.size;
    buffer_char(&set->key, (char)0xff); // no value starts with it
    Text from = {set->key.data, size};
    CLEANUP(memo_cursor_close) MemoCursor scan = memo_range(&set->memo, from, text_in(&set->key), last);
    Value row[COLUMNS] = {NULL_VALUE, NULL_VALUE};
    Text bytes;
    if (memo_cursor_next(&scan, &bytes)) row_decode(bytes, (Fields){set->fields, COLUMNS}, row);
    return value_copy(arena, set->fields[FIRST].type, row[FIRST]);
}

Value multiset_extreme(Multiset *set, Text group, bool largest, Arena *arena) {
    Type type = set->fields[FIRST].type;
    multiset_key(set, group, NULL);
    Value extreme = value_at_end(set, largest, arena);
    if (!largest || !value_has_spellings(type, &extreme)) return extreme;
    // That was the last of the largest value's spellings.
    multiset_key(set, group, NULL);
    key_encode(&set->key, type, &extreme);
    return value_at_end(set, false, arena);
}
