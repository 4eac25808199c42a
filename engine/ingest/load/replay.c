// Keeps the positions of Debezium's events in the feed's memo.
#include "ingest/load/replay.h"

#include "store/feed.h"

#include <endian.h>

#define TRUNCATION_KEY text_of("") // no row has it

static EventPosition read_position(ReplayFilter *filter, Text key) {
    SCOPED_BUFFER(bytes);
    uint64_t parts[3];
    if (!memo_read(&filter->positions, key, &bytes) || bytes.size != sizeof parts) return (EventPosition){0};
    memcpy(parts, bytes.data, sizeof parts);
    return (EventPosition){(int64_t)be64toh(parts[0]), (int64_t)be64toh(parts[1]), (int64_t)be64toh(parts[2])};
}

static void write_position(ReplayFilter *filter, Text key, EventPosition event) {
    uint64_t parts[] = {htobe64(event.lsn), htobe64(event.previous_commit), htobe64(event.time)};
    if (event.lsn)
        memo_put(&filter->positions, key, KEY_OF(parts));
    else
        memo_remove(&filter->positions, key);
}

// Transactions interleave in the log, and a server that replaces another may start lower. So each part must agree.
static bool is_older(EventPosition event, EventPosition last) {
    return event.lsn && event.lsn < last.lsn && event.previous_commit <= last.previous_commit &&
           event.time <= last.time;
}

static void note_truncation(ReplayFilter *filter, EventPosition event) {
    filter->truncation = event;
    write_position(filter, TRUNCATION_KEY, event);
}

ReplayFilter replay_filter_open(Db *db, int64_t table, int64_t feed) {
    ReplayFilter filter = {feed_memo(db, table, feed)};
    filter.truncation = read_position(&filter, TRUNCATION_KEY);
    return filter;
}

// An event with no position may be an old one. All that followed it must then apply again, a truncation too.
bool replay_filter_admit(ReplayFilter *filter, Text key, EventPosition event) {
    if (event.lsn && (is_older(event, filter->truncation) || is_older(event, read_position(filter, key)))) return false;
    if (!event.lsn && filter->truncation.lsn) note_truncation(filter, event);
    write_position(filter, key, event);
    return true;
}

bool replay_filter_admit_truncation(ReplayFilter *filter, EventPosition event) {
    bool is_last = event.lsn && !memcmp(&event, &filter->truncation, sizeof event);
    if (is_last || is_older(event, filter->truncation)) return false;
    memo_clear(&filter->positions);
    note_truncation(filter, event);
    return true;
}
