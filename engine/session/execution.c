// The one-row results of statements.
#include "session/execution.h"

bool give_row(Execution *execution, Fields fields, const Value *row) {
    rows_release(execution->result);
    execution->result = job_rows(execution->job, fields);
    return rows_add(execution->result, row, execution->job->error);
}

bool give_status(Execution *execution, const char *format, ...) {
    SCOPED_BUFFER(text);
    va_list args;
    va_start(args, format);
    buffer_vprintf(&text, format, args);
    va_end(args);
    return give_row(execution, fields_parse(execution->job->arena, "status"), &(Value){.text = text_in(&text)});
}
