// Finds, changes and writes back the members of a map's buckets.
#include "store/bucket_map.h"

#include "base/varint.h"

enum {
    BUCKET_SIZE = 1600,          // a search goes through a bucket from its start
    MOST_HELD = 8 * BUCKET_SIZE, // before what is held is split
};

// Every bucket's key starts with the first, and is less than the second.
#define PREFIX ((Text){"\xff\0", 2})
#define BEYOND ((Text){"\xff\1", 2})

BucketMap bucket_map_open(Db *db, int64_t object, int part) {
    return (BucketMap){.memo = memo_open(db, object, part)};
}

// Reads the member that starts at `at`, and gives where it ends.
static inline size_t member_at(const BucketMap *map, size_t at, Member *member) {
    Text rest = text_from(text_in(&map->members), at);
    uint64_t key_size;
    uint64_t value_size;
    if (!varint_take(&rest, &key_size) || !varint_take(&rest, &value_size)) {
        *member = (Member){text_of(""), text_of("")};
        return map->members.size;
    }
    member->key = (Text){rest.data, MIN(key_size, rest.size)};
    rest = text_from(rest, member->key.size);
    member->value = (Text){rest.data, MIN(value_size, rest.size)};
    return map->members.size - rest.size + member->value.size;
}

// The key of a memo that ends with that member.
static Text name_of(Buffer *out, Text key) {
    buffer_set(out, PREFIX);
    buffer_add(out, key.data, key.size);
    return text_in(out);
}

static Text last_key(const BucketMap *map) {
    return text_from(text_in(&map->name), PREFIX.size);
}

// Writes what is held as buckets of even size.
static void put_back(BucketMap *map) {
    size_t size = map->members.size;
    size_t share = size / (size / BUCKET_SIZE + 1);
    bool replaced = !map->name.size;
    for (size_t start = 0, end = 0; map->changed && start < size; start = end) {
        Member last;
        do end = member_at(map, end, &last);
        while (end < size && end - start <= share);
        Text name = name_of(&map->scratch, last.key);
        memo_put(&map->memo, name, (Text){map->members.data + start, end - start});
        replaced |= text_equal(name, text_in(&map->name));
    }
    if (map->changed && !replaced) memo_remove(&map->memo, text_in(&map->name));
    map->held = false;
    map->changed = false;
}

void bucket_map_close(BucketMap *map) {
    put_back(map);
    Buffer *buffers[] = {&map->members, &map->name, &map->low, &map->scratch};
    for (int i = 0; i < COUNT_OF(buffers); i++) buffer_free(buffers[i]);
}

// Holds the first bucket that ends at or after the key, or the last that ends before it. The place is at its start.
static bool load(BucketMap *map, Text key, bool before) {
    Text name = name_of(&map->scratch, key);
    CLEANUP(memo_cursor_close)
    MemoCursor cursor = memo_range(&map->memo, before ? PREFIX : name, before ? name : BEYOND, before);
    Text members;
    if (!memo_cursor_next(&cursor, &members)) return false;
    buffer_set(&map->members, members);
    buffer_set(&map->name, cursor.key);
    Member first;
    member_at(map, 0, &first);
    buffer_set(&map->low, first.key);
    map->at = 0;
    map->held = true;
    map->open_ended = false;
    return true;
}

// A key beyond all others belongs to the last bucket.
static void hold(BucketMap *map, Text key) {
    put_back(map);
    if (!load(map, key, false)) {
        if (!load(map, key, true)) {
            map->members.size = map->name.size = map->low.size = map->at = 0;
            map->held = true;
        }
        map->open_ended = true;
    }
    if (text_compare(key, text_in(&map->low)) < 0) buffer_set(&map->low, key);
}

// Moves the place on to the key, and gives whether what is held could have it.
static bool advance(BucketMap *map, Text key) {
    while (map->at < map->members.size) {
        Member member;
        size_t end = member_at(map, map->at, &member);
        if (text_compare(member.key, key) >= 0) return true;
        map->prior = map->at;
        map->at = end;
    }
    return map->open_ended || text_compare(key, last_key(map)) <= 0;
}

void bucket_map_seek(BucketMap *map, Text key) {
    if (map->held && map->at) {
        Member prior;
        member_at(map, map->prior, &prior);
        if (text_compare(prior.key, key) >= 0) map->at = 0;
    }
    if (map->held && (map->at || text_compare(key, text_in(&map->low)) >= 0) && advance(map, key)) return;
    hold(map, key);
    advance(map, key);
}

bool bucket_map_step(BucketMap *map, Member *member) {
    assert(map->held);
    if (map->at == map->members.size && !map->open_ended) {
        SCOPED_BUFFER(next);
        buffer_set(&next, last_key(map));
        buffer_char(&next, 0);
        bucket_map_seek(map, text_in(&next));
    }
    if (map->at == map->members.size) return false;
    map->prior = map->at;
    map->at = member_at(map, map->at, member);
    return true;
}

bool bucket_map_step_back(BucketMap *map, Member *member) {
    assert(map->held);
    size_t end = map->at;
    if (!end) {
        put_back(map);
        if (!load(map, text_in(&map->low), true)) return false;
        end = map->members.size;
    }
    map->at = 0;
    for (size_t next; (next = member_at(map, map->at, member)) < end; map->at = next) map->prior = map->at;
    return true;
}

// Gives the key's value, and the size of its member, which starts at the place.
static size_t find(BucketMap *map, Text key, Text *value) {
    bucket_map_seek(map, key);
    Member member;
    size_t size = member_at(map, map->at, &member) - map->at;
    bool found = size && text_equal(member.key, key);
    *value = found ? member.value : text_of("");
    return found ? size : 0;
}

Text bucket_map_get(BucketMap *map, Text key) {
    Text value;
    find(map, key, &value);
    return value;
}

// Puts room for `size` bytes in the place of the `old_size` at `at`.
static char *make_room(Buffer *buffer, size_t at, size_t old_size, size_t size) {
    buffer_reserve(buffer, size);
    char *room = buffer->data + at;
    if (size != old_size) memmove(room + size, room + old_size, buffer->size - at - old_size);
    buffer->size += size - old_size;
    return room;
}

bool bucket_map_put(BucketMap *map, Text key, Text value) {
    Text old;
    size_t old_size = find(map, key, &old);
    if (text_equal(old, value)) return old_size;
    char head[2 * LONGEST_VARINT];
    size_t head_size = varint_write(head, key.size);
    head_size += varint_write(head + head_size, value.size);
    char *room = make_room(&map->members, map->at, old_size, value.size ? head_size + key.size + value.size : 0);
    if (value.size) {
        room = mempcpy(room, head, head_size);
        if (key.size) room = mempcpy(room, key.data, key.size);
        memcpy(room, value.data, value.size);
    }
    map->changed = true;
    if (map->members.size > MOST_HELD) put_back(map);
    return old_size;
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

void bucket_map_prune(BucketMap *map, bool (*is_unwanted)(int64_t, void *), void *context) {
    SCOPED_BUFFER(key);
    bucket_map_seek(map, text_of(""));
    for (Member member; bucket_map_step(map, &member);) {
        if (!is_unwanted(number_in(member.value), context)) continue;
        buffer_set(&key, member.key);
        bucket_map_put_int(map, text_in(&key), 0);
        bucket_map_seek(map, text_in(&key));
    }
}

// Revisions 2 to 5 had a memo for the keys that differ only in their last five bits, under a key with those clear. Its
// value has, for each: the bits in a byte, a size in two, and the number.
static void adopt_slots(BucketMap *map, Text shared, Text slots) {
    enum { HEAD = 3 };
    SCOPED_BUFFER(key);
    buffer_set(&key, shared);
    while (slots.size > HEAD) {
        Text number = {slots.data + HEAD, MIN((size_t)slots.data[1], slots.size - HEAD)};
        if (key.size) key.data[key.size - 1] = (char)(shared.data[key.size - 1] + slots.data[0]);
        bucket_map_put(map, text_in(&key), number);
        slots = text_from(slots, HEAD + number.size);
    }
}

static void adopt_part(BucketMap *map, int part) {
    Memo old = memo_open(map->memo.db, map->memo.object, part);
    CLEANUP(memo_cursor_close) MemoCursor scan = memo_scan(&old);
    SCOPED_BUFFER(key);
    SCOPED_BUFFER(slots);
    Text value;
    for (bool first = true; memo_cursor_next(&scan, &value); first = false) {
        buffer_set(&key, scan.key);
        if (text_compare(text_in(&key), PREFIX) >= 0) return; // no earlier revision had such a key
        if (part == map->memo.part) {
            buffer_set(&slots, value);
            adopt_slots(map, text_in(&key), text_in(&slots));
        } else {
            int64_t number = 0;
            text_to_int(value, &number);
            if (first) memo_clear(&map->memo);
            bucket_map_put_int(map, text_in(&key), number);
        }
        memo_remove(&old, text_in(&key));
    }
}

void bucket_map_adopt(BucketMap *map, int part) {
    adopt_part(map, part);
    adopt_part(map, map->memo.part);
}
