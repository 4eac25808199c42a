// A ring of bad records.
#include "ingest/load/rejects.h"

// The text is shown as JSON, so a byte that is not UTF-8 becomes the replacement character.
static char *printable_copy(Text record) {
    Buffer out = {0};
    text_take_end(&record, "\n");
    text_take_end(&record, "\r");
    record.size = utf8_floor(record.data, record.size, REJECT_TEXT_LIMIT);
    while (record.size) {
        size_t valid = strnlen(record.data, utf8_valid_prefix(record));
        buffer_add(&out, record.data, valid);
        if (valid < record.size) {
            buffer_text(&out, "\xef\xbf\xbd");
            valid++;
        }
        record = text_from(record, valid);
    }
    buffer_string(&out);
    return out.data;
}

void rejects_add(Rejects *rejects, int64_t line, Text record, const Error *error) {
    if (rejects->kept.count < REJECTS_KEPT) PUSH(&rejects->arena, rejects->kept, (Reject){0});
    Reject *slot = &rejects->kept.items[rejects->count++ % REJECTS_KEPT];
    free(slot->text);
    free(slot->error);
    *slot = (Reject){line, printable_copy(record), printable_copy(text_of(error->message))};
}

void rejects_free(Rejects *rejects) {
    FOR_EACH (reject, rejects->kept) {
        free(reject->text);
        free(reject->error);
    }
    arena_free(&rejects->arena);
    *rejects = (Rejects){0};
}

bool error_is_of_record(const Error *error) {
    return error->code == EINVAL || error->code == EFBIG || error->code == ERANGE;
}
