// The two stacks of a sliding frame.
#include "sql/plan/frame.h"

#include <stdlib.h>

static bool merge(Call *call, Summary *summary, const Summary *later) {
    if (summary->count && later->count) return call->expr->function->merge(call, summary, later);
    if (later->count) *summary = *later;
    return true;
}

bool frame_push(Frame *frame, Call *call, const Summary *row) {
    if (frame->count == frame->capacity)
        frame->rows = memory_resize(frame->rows, (frame->capacity = 2 * frame->count + 8) * sizeof *row);
    frame->rows[frame->count++] = *row;
    return merge(call, &frame->of_newer, row);
}

bool frame_pop(Frame *frame, Call *call) {
    assert(frame->first < frame->count);
    if (frame->first++ < frame->newer) return true;
    frame->newer = frame->count -= frame->first;
    memmove(frame->rows, frame->rows + frame->first, frame->count * sizeof(Summary));
    frame->first = 0;
    frame->of_newer = (Summary){0};
    for (size_t i = frame->count; i > 1; i--) TRY(merge(call, &frame->rows[i - 2], &frame->rows[i - 1]));
    return true;
}

bool frame_summary(const Frame *frame, Call *call, Summary *out) {
    *out = frame->first < frame->newer ? frame->rows[frame->first] : (Summary){0};
    return merge(call, out, &frame->of_newer);
}

void frame_free(Frame *frame) {
    free(frame->rows);
}
