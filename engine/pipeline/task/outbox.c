// The table that notifications go to.
#include "pipeline/task/outbox.h"

#include "session/access.h"
#include "store/editor.h"
#include "store/storage.h"

void outbox_create(Job *job) {
    Columns columns = columns_parse(job->arena, "SENT_ON:t KIND INTEGRATION RECIPIENTS SUBJECT BODY");
    Object outbox = {
        .parent = ACCOUNT_ID, .kind = KIND_TABLE, .name = "OUTBOX", .owner = ROLE_ACCOUNTADMIN, .created = job->now};
    table_create(&job->catalog, object_insert(&job->catalog, outbox), columns);
}

void outbox_add(Job *job, Notice notice) {
    const Object *outbox = object_get(&job->catalog, OUTBOX_ID);
    Editor editor;
    if (!outbox) return;
    editor_open(&editor, &job->catalog, table_load(&job->catalog, outbox), job->now, job->waiter);
    editor_insert(&editor,
                  (Value[]){value_int(job->now), value_string(notice.kind), value_string(notice.integration),
                            value_string(notice.recipients), value_string(notice.subject), value_string(notice.body)});
    editor_close(&editor);
}
