// Staged files, queried in place.
#include "ingest/stage/reader.h"
#include "ingest/stage/stage.h"

typedef struct {
    Place place;
    FileFormat format;
    const char *pattern;
} Staged;

static bool produce_records(Job *job, const RowSource *source, const Value *args, Rows *out) {
    (void)args;
    const Staged *staged = source->data;
    Value *row = NEW_ARRAY(job->arena, Value, source->fields.count);
    StagedFiles files;
    TRY(place_list(job, &staged->place, NULL, staged->pattern, &files));
    FOR_EACH (file, files) {
        SCOPED_READER(reader);
        if (file->busy) continue;
        reader_open(&reader, job, &staged->format, &staged->place, file);
        for (Reading reading; (reading = reader_next(&reader));) {
            if (reading != READ_RECORD) return reader_fail(&reader, staged->place.label);
            record_values(&reader, source->wanted, source->fields.count, row);
            for (int i = 0; i < source->fields.count; i++) row[i].null |= !source->wanted[i];
            TRY(rows_add(out, row, job->error));
        }
    }
    return true;
}

bool bind_staged(Binder *b, const From *from, Relation *out) {
    Job *job = b->job;
    Staged *staged = NEW(b->arena, Staged);
    staged->pattern = from->pattern;
    TRY(place_find(job, from->location, false, &staged->place));
    if (!file_format_read(job, from->format ? option_naming_format(b->arena, from->format) : staged->place.format,
                          &staged->format))
        return error_locate(job->error, from->at);
    RowSource source = {.fields = record_fields(b->arena, &staged->format, *from->positions),
                        .produce = produce_records,
                        .data = staged};
    plan_obstruct(&b->plan, "staged files", true);
    *out = relation_of(b, rel_source(&b->plan, source), source.fields);
    // How many fields a CSV record has is not known, so * stands for none of them.
    for (int i = 0; i < out->columns.count; i++)
        out->columns.items[i].hidden = i < METADATA_COLUMNS || staged->format.type == FILE_CSV;
    return true;
}
