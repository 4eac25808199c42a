// A block's key is the index's name, '=' and the block's last entry. The last block has the name and '>', which sorts
// after all those. In a block, an entry is how many bytes it shares with the one before, how many follow, and those.
#include "store/index_blocks.h"

#include "store/image.h"

// A search goes through a block from its start. Blocks are cut short of the largest, so that they have room to grow.
enum { LARGEST_BLOCK = 1700, CUT_BLOCK = 1300 };

IndexBlocks index_blocks_open(Db *db, int64_t table, const char *name) {
    return (IndexBlocks){memo_open(db, table, MEMO_INDEXES), name};
}

void index_blocks_close(IndexBlocks *blocks) {
    buffer_free(&blocks->key);
    buffer_free(&blocks->block);
}

int64_t index_blocks_covered(IndexBlocks *blocks) {
    SCOPED_BUFFER(value);
    uint64_t covered = 0;
    if (memo_read(&blocks->memo, text_of(blocks->name), &value)) varint_take(&(Text){value.data, value.size}, &covered);
    return (int64_t)covered;
}

void index_blocks_cover(IndexBlocks *blocks, int64_t last_row) {
    SCOPED_BUFFER(value);
    varint_add(&value, (uint64_t)last_row);
    memo_put(&blocks->memo, text_of(blocks->name), text_in(&value));
}

static Text key_for(const IndexBlocks *blocks, Buffer *key, char separator, Text entry) {
    key->size = 0;
    buffer_text(key, blocks->name);
    buffer_char(key, separator);
    buffer_add(key, entry.data, entry.size);
    return text_in(key);
}

// Takes in hand the first block whose key is not less. An index that has none starts with an empty last one.
static void load_from(IndexBlocks *blocks, Text from) {
    SCOPED_BUFFER(end);
    CLEANUP(memo_cursor_close)
    MemoCursor memos = memo_range(&blocks->memo, from, key_for(blocks, &end, '?', text_of("")), false);
    Text value = text_of("");
    bool found = memo_cursor_next(&memos, &value);
    key_for(blocks, &blocks->key, '>', text_of(""));
    if (found) {
        buffer_set(&blocks->key, memos.key);
    }
    buffer_set(&blocks->block, value);
    blocks->rest = text_in(&blocks->block);
    blocks->entry_size = 0;
    blocks->at_entry = false;
}

static bool is_last_block(const IndexBlocks *blocks) {
    return blocks->key.data[strlen(blocks->name)] == '>';
}

static bool block_reaches(const IndexBlocks *blocks, Text entry) {
    if (!blocks->key.size) return false;
    return is_last_block(blocks) ||
           text_compare(entry, text_from(text_in(&blocks->key), strlen(blocks->name) + 1)) <= 0;
}

static void load_for(IndexBlocks *blocks, Text entry) {
    SCOPED_BUFFER(key);
    load_from(blocks, key_for(blocks, &key, '=', entry));
}

static Text entry_at_hand(const IndexBlocks *blocks) {
    return (Text){blocks->entry, blocks->at_entry ? blocks->entry_size : 0};
}

// False at the end of the block.
static bool step_in_block(IndexBlocks *blocks) {
    const unsigned char *at = (const unsigned char *)blocks->rest.data;
    blocks->at_entry = blocks->rest.size >= 2 && at[0] <= blocks->entry_size && at[0] + at[1] <= LONGEST_ENTRY &&
                       at[1] <= blocks->rest.size - 2;
    if (!blocks->at_entry) return false;
    memcpy(blocks->entry + at[0], at + 2, at[1]);
    blocks->entry_size = (size_t)at[0] + at[1];
    blocks->rest = text_from(blocks->rest, 2 + (size_t)at[1]);
    return true;
}

Text index_blocks_next(IndexBlocks *blocks) {
    while (!step_in_block(blocks) && !is_last_block(blocks)) {
        SCOPED_BUFFER(after);
        buffer_add(&after, blocks->key.data, blocks->key.size);
        buffer_char(&after, 0);
        load_from(blocks, text_in(&after));
    }
    return entry_at_hand(blocks);
}

Text index_blocks_seek(IndexBlocks *blocks, Text from) {
    if (!block_reaches(blocks, from)) load_for(blocks, from);
    Text entry = blocks->at_entry ? entry_at_hand(blocks) : index_blocks_next(blocks);
    while (entry.size && text_compare(entry, from) < 0) entry = index_blocks_next(blocks);
    return entry;
}

typedef struct {
    IndexBlocks *blocks;
    size_t limit; // the size at which a block is cut
    Buffer block, last, key;
} BlockWriter;

static void save_block(BlockWriter *writer, bool is_last) {
    Text key =
        key_for(writer->blocks, &writer->key, is_last ? '>' : '=', is_last ? text_of("") : text_in(&writer->last));
    if (writer->block.size) memo_put(&writer->blocks->memo, key, text_in(&writer->block));
    writer->block.size = 0;
    writer->last.size = 0;
}

static void write_entry(BlockWriter *writer, Text entry) {
    assert(entry.size <= LONGEST_ENTRY);
    if (writer->block.size >= writer->limit) save_block(writer, false);
    size_t shared = 0;
    while (shared < MIN(entry.size, writer->last.size) && entry.data[shared] == writer->last.data[shared]) shared++;
    buffer_char(&writer->block, (char)shared);
    buffer_char(&writer->block, (char)(entry.size - shared));
    buffer_add(&writer->block, entry.data + shared, entry.size - shared);
    writer->last.size = shared;
    buffer_add(&writer->last, entry.data + shared, entry.size - shared);
}

// The block is saved under its new last entry, so that no key is left with a value that has been deleted.
static void rewrite_block(BlockWriter *writer, const EntryChange *changes, int count) {
    IndexBlocks *blocks = writer->blocks;
    size_t size = blocks->block.size;
    for (int i = 0; i < count; i++) size += changes[i].removed ? 0 : 2 + changes[i].entry.size;
    writer->limit = size <= LARGEST_BLOCK ? LARGEST_BLOCK : size < 2 * (size_t)CUT_BLOCK ? size / 2 : CUT_BLOCK;
    memo_remove(&blocks->memo, text_in(&blocks->key));
    bool more = step_in_block(blocks);
    for (const EntryChange *change = changes; change < changes + count; change++) {
        for (int order; more && (order = text_compare(entry_at_hand(blocks), change->entry)) <= 0;) {
            if (order < 0) write_entry(writer, entry_at_hand(blocks));
            more = step_in_block(blocks);
        }
        if (!change->removed) write_entry(writer, change->entry);
    }
    for (; more; more = step_in_block(blocks)) write_entry(writer, entry_at_hand(blocks));
    save_block(writer, is_last_block(blocks));
}

void index_blocks_change(IndexBlocks *blocks, const EntryChange *changes, int count) {
    BlockWriter writer = {blocks};
    for (int start = 0, end; start < count; start = end) {
        load_for(blocks, changes[start].entry);
        for (end = start + 1; end < count && block_reaches(blocks, changes[end].entry);) end++;
        rewrite_block(&writer, changes + start, end - start);
    }
    blocks->key.size = 0;
    buffer_free(&writer.block);
    buffer_free(&writer.last);
    buffer_free(&writer.key);
}
