#include "store/pack.h"

enum { SLOTS = 32, HEAD = 1 + sizeof(uint32_t) };

typedef struct {
    Memo *memo;
    PackChange *change;
    void *context;
    Batch keys, changed;
    Buffer bytes;
} Packs;

static int slot_of(Text key) {
    return key.size ? (unsigned char)key.data[key.size - 1] % SLOTS : 0;
}

static bool share_pack(Text a, Text b) {
    return a.size == b.size && a.size && !memcmp(a.data, b.data, a.size - 1) &&
           (unsigned char)(a.data[a.size - 1] ^ b.data[a.size - 1]) < SLOTS;
}

static int compare_entries(const void *one, const void *other) {
    Text a = ((const PackEntry *)one)->key, b = ((const PackEntry *)other)->key;
    return a.size == b.size ? text_compare(a, b) : ORDER_OF(a.size, b.size);
}

static Value pack_key(Buffer *space, Text key) {
    space->size = 0;
    buffer_add(space, key.data, key.size);
    if (key.size) space->data[key.size - 1] = (char)(key.data[key.size - 1] - slot_of(key));
    return value_text(text_in(space));
}

// Takes a pack's first member, head and all, if its slot is below `limit`.
static Text take_member(Text *pack, int limit) {
    uint32_t size;
    if (pack->size < HEAD || pack->data[0] >= limit) return text_of("");
    memcpy(&size, pack->data + 1, sizeof size);
    Text member = {pack->data, MIN(HEAD + (size_t)size, pack->size)};
    *pack = text_from(*pack, member.size);
    return member;
}

static bool change_member(Packs *p, const PackEntry *entry, Text *pack) {
    int slot = slot_of(entry->key);
    for (Text before; (before = take_member(pack, slot)).size;) buffer_add(&p->bytes, before.data, before.size);
    Text old = take_member(pack, slot + 1);
    size_t start = p->bytes.size;
    buffer_repeat(&p->bytes, (char)slot, HEAD);
    TRY(p->change(p->context, entry->item, old.size ? text_from(old, HEAD) : old, &p->bytes));
    uint32_t size = (uint32_t)(p->bytes.size - start - HEAD);
    memcpy(p->bytes.data + start + 1, &size, sizeof size);
    if (!size) p->bytes.size = start;
    return true;
}

// The entries from `entry` to `end` are those of the packs in `p->keys`.
static bool change_packs(Packs *p, const PackEntry *entry, const PackEntry *end) {
    SCOPED_ARENA(arena);
    const Text *packs = memo_get_all(p->memo, &p->keys, &arena);
    for (int i = 0; entry < end; i++) {
        Text rest = packs[i], key = batch_row(&p->keys, i)->text;
        p->bytes.size = 0;
        do TRY(change_member(p, entry++, &rest));
        while (entry < end && share_pack(entry[-1].key, entry->key));
        buffer_add(&p->bytes, rest.data, rest.size);
        if (!p->bytes.size)
            memo_remove(p->memo, key);
        else if (batch_add(&p->changed, (Value[]){value_text(key), value_text(text_in(&p->bytes))}))
            memo_put_all(p->memo, &p->changed);
    }
    memo_put_all(p->memo, &p->changed);
    batch_clear(&p->keys);
    return true;
}

bool packs_change(Memo *memo, PackEntry *entries, int count, PackChange *change, void *context) {
    Packs p = {memo, change, context, memo_batch(1), memo_batch(2)};
    bool ok = true;
    if (count) qsort(entries, (size_t)count, sizeof *entries, compare_entries);
    for (int first = 0, next = 1; ok && next <= count; next++) {
        if (next < count && share_pack(entries[next - 1].key, entries[next].key)) continue;
        Value key = pack_key(&p.bytes, entries[next - 1].key);
        if (!batch_add(&p.keys, &key) && next < count) continue;
        ok = change_packs(&p, entries + first, entries + next);
        first = next;
    }
    batch_free(&p.keys);
    batch_free(&p.changed);
    buffer_free(&p.bytes);
    return ok;
}
