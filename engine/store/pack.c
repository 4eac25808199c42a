// Gathers rows, so that one statement inserts many.
#include "store/pack.h"

#include "store/db.h"

enum { SLOTS = 32, HEAD = 3 };

Packs packs_open(Db *db, int64_t object, int part) {
    return (Packs){.memo = memo_open(db, object, part)};
}

static void put_back(Packs *packs) {
    if (packs->changed && packs->members.size) memo_put(&packs->memo, text_in(&packs->key), text_in(&packs->members));
    if (packs->changed && !packs->members.size) memo_remove(&packs->memo, text_in(&packs->key));
    packs->held = packs->changed = false;
}

void packs_close(Packs *packs) {
    put_back(packs);
    memo_close(&packs->memo);
    buffer_free(&packs->key);
    buffer_free(&packs->members);
}

// Makes the key's pack the one held, and gives the key's slot in it.
static int hold(Packs *packs, Text key) {
    size_t last = key.size - 1;
    int slot = key.size ? (unsigned char)key.data[last] % SLOTS : 0;
    if (packs->held && packs->key.size == key.size &&
        (!key.size || (packs->key.data[last] + slot == key.data[last] && !memcmp(packs->key.data, key.data, last))))
        return slot;
    put_back(packs);
    packs->key.size = packs->members.size = 0;
    buffer_add(&packs->key, key.data, key.size);
    if (key.size) packs->key.data[last] = (char)(key.data[last] - slot);
    memo_read(&packs->memo, text_in(&packs->key), &packs->members);
    packs->held = true;
    return slot;
}

// The value of the member that starts at `at`.
static Text value_at(const Buffer *members, size_t at) {
    const unsigned char *head = (const unsigned char *)members->data + at;
    return (Text){members->data + at + HEAD, MIN((size_t)(head[1] | head[2] << 8), members->size - at - HEAD)};
}

// Where the slot's member starts, or the end.
static size_t find(const Buffer *members, int slot) {
    for (size_t at = 0; at + HEAD <= members->size; at += HEAD + value_at(members, at).size)
        if (members->data[at] == slot) return at;
    return members->size;
}

static void cut(Packs *packs, size_t at) {
    Buffer *members = &packs->members;
    size_t size = HEAD + value_at(members, at).size;
    memmove(members->data + at, members->data + at + size, members->size - at - size);
    members->size -= size;
    packs->changed = true;
}

Text packs_get(Packs *packs, Text key) {
    size_t at = find(&packs->members, hold(packs, key));
    return at < packs->members.size ? value_at(&packs->members, at) : text_of("");
}

void packs_put(Packs *packs, Text key, Text value) {
    assert(value.size <= UINT16_MAX);
    int slot = hold(packs, key);
    size_t at = find(&packs->members, slot);
    if (at < packs->members.size) cut(packs, at);
    if (!value.size) return;
    buffer_add(&packs->members, (char[HEAD]){(char)slot, (char)value.size, (char)(value.size >> 8)}, HEAD);
    buffer_add(&packs->members, value.data, value.size);
    packs->changed = true;
}

static int64_t number_in(Text bytes) {
    uint64_t n = 0;
    for (size_t i = bytes.size; i--;) n = n << 8 | (unsigned char)bytes.data[i];
    return (int64_t)n;
}

int64_t packs_get_int(Packs *packs, Text key) {
    return number_in(packs_get(packs, key));
}

void packs_put_int(Packs *packs, Text key, int64_t value) {
    char bytes[sizeof value];
    size_t size = 0;
    for (uint64_t rest = (uint64_t)value; rest; rest >>= 8) bytes[size++] = (char)rest;
    packs_put(packs, key, size ? (Text){bytes, size} : text_of(""));
}

// SQLite allows a scan to change or delete the row that it stands on.
void packs_prune(Packs *packs, bool (*is_unwanted)(int64_t, void *), void *context) {
    put_back(packs);
    CLEANUP(db_query_close) DbQuery scan = memo_scan(&packs->memo);
    while (db_next(&scan)) {
        Text key = db_bytes(&scan, 0), members = db_bytes(&scan, 1);
        packs->key.size = packs->members.size = 0;
        buffer_add(&packs->key, key.data, key.size);
        buffer_add(&packs->members, members.data, members.size);
        for (size_t at = 0; at + HEAD <= packs->members.size;) {
            Text value = value_at(&packs->members, at);
            if (is_unwanted(number_in(value), context))
                cut(packs, at);
            else
                at += HEAD + value.size;
        }
        put_back(packs);
    }
}

void packs_adopt(Packs *packs, int part) {
    CLEANUP(memo_close) Memo plain = memo_open(packs->memo.db, packs->memo.object, part);
    CLEANUP(db_query_close) DbQuery scan = memo_scan(&plain);
    SCOPED_BUFFER(key);
    for (bool first = true; db_next(&scan); first = false) {
        int64_t value = db_int(&scan, 1);
        Text found = db_bytes(&scan, 0);
        key.size = 0;
        buffer_add(&key, found.data, found.size);
        if (first) memo_clear(&packs->memo);
        packs_put_int(packs, text_in(&key), value);
        memo_remove(&plain, text_in(&key));
    }
}
