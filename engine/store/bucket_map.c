// Finds, changes and writes back the members of a map's buckets.
#include "store/bucket_map.h"

#include "store/db.h"

enum { SLOTS = 32, HEAD = 3 };

BucketMap bucket_map_open(Db *db, int64_t object, int part) {
    return (BucketMap){.memo = memo_open(db, object, part)};
}

static void put_back(BucketMap *map) {
    if (map->changed && map->members.size) memo_put(&map->memo, text_in(&map->key), text_in(&map->members));
    if (map->changed && !map->members.size) memo_remove(&map->memo, text_in(&map->key));
    map->held = map->changed = false;
}

void bucket_map_close(BucketMap *map) {
    put_back(map);
    memo_close(&map->memo);
    buffer_free(&map->key);
    buffer_free(&map->members);
}

// Makes the key's bucket the one held, and gives the key's slot in it.
static int hold(BucketMap *map, Text key) {
    size_t last = key.size - 1;
    int slot = key.size ? (unsigned char)key.data[last] % SLOTS : 0;
    if (map->held && map->key.size == key.size &&
        (!key.size || (map->key.data[last] + slot == key.data[last] && !memcmp(map->key.data, key.data, last))))
        return slot;
    put_back(map);
    map->key.size = map->members.size = 0;
    buffer_add(&map->key, key.data, key.size);
    if (key.size) map->key.data[last] = (char)(key.data[last] - slot);
    memo_read(&map->memo, text_in(&map->key), &map->members);
    map->held = true;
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

static void cut(BucketMap *map, size_t at) {
    Buffer *members = &map->members;
    size_t size = HEAD + value_at(members, at).size;
    memmove(members->data + at, members->data + at + size, members->size - at - size);
    members->size -= size;
    map->changed = true;
}

Text bucket_map_get(BucketMap *map, Text key) {
    size_t at = find(&map->members, hold(map, key));
    return at < map->members.size ? value_at(&map->members, at) : text_of("");
}

void bucket_map_put(BucketMap *map, Text key, Text value) {
    assert(value.size <= UINT16_MAX);
    int slot = hold(map, key);
    size_t at = find(&map->members, slot);
    if (at < map->members.size) cut(map, at);
    if (!value.size) return;
    buffer_add(&map->members, (char[HEAD]){(char)slot, (char)value.size, (char)(value.size >> 8)}, HEAD);
    buffer_add(&map->members, value.data, value.size);
    map->changed = true;
}

static int64_t number_in(Text bytes) {
    uint64_t n = 0;
    for (size_t i = bytes.size; i--;) n = n << 8 | (unsigned char)bytes.data[i];
    return (int64_t)n;
}

int64_t bucket_map_get_int(BucketMap *map, Text key) {
    return number_in(bucket_map_get(map, key));
}

void bucket_map_put_int(BucketMap *map, Text key, int64_t value) {
    char bytes[sizeof value];
    size_t size = 0;
    for (uint64_t rest = (uint64_t)value; rest; rest >>= 8) bytes[size++] = (char)rest;
    bucket_map_put(map, key, size ? (Text){bytes, size} : text_of(""));
}

// SQLite allows a scan to change or delete the row that it stands on.
void bucket_map_prune(BucketMap *map, bool (*is_unwanted)(int64_t, void *), void *context) {
    put_back(map);
    CLEANUP(db_query_close) DbQuery scan = memo_scan(&map->memo);
    while (db_next(&scan)) {
        Text key = db_bytes(&scan, 0), members = db_bytes(&scan, 1);
        map->key.size = map->members.size = 0;
        buffer_add(&map->key, key.data, key.size);
        buffer_add(&map->members, members.data, members.size);
        for (size_t at = 0; at + HEAD <= map->members.size;) {
            Text value = value_at(&map->members, at);
            if (is_unwanted(number_in(value), context))
                cut(map, at);
            else
                at += HEAD + value.size;
        }
        put_back(map);
    }
}

void bucket_map_adopt(BucketMap *map, int part) {
    CLEANUP(memo_close) Memo plain = memo_open(map->memo.db, map->memo.object, part);
    CLEANUP(db_query_close) DbQuery scan = memo_scan(&plain);
    SCOPED_BUFFER(key);
    for (bool first = true; db_next(&scan); first = false) {
        int64_t value = db_int(&scan, 1);
        Text found = db_bytes(&scan, 0);
        key.size = 0;
        buffer_add(&key, found.data, found.size);
        if (first) memo_clear(&map->memo);
        bucket_map_put_int(map, text_in(&key), value);
        memo_remove(&plain, text_in(&key));
    }
}
