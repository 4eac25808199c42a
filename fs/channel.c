// The daemon's side of a message from `firnfs sql`.
#include "channel.h"

#include <stdio.h>

void channel_run(FirnWriter *client, ChannelMessage *message, Waiter *waiter, Error *error) {
    Format format = (Format)MIN(message->format, FORMAT_TABLE);
    size_t size = MIN(message->size, sizeof message->text);
    message->failed =
        message->asks_status ? !firn_client_status(client, format == FORMAT_JSONL, &message->troubles, waiter, error)
        : message->checks    ? !firn_client_check(client, message->text, size, message->last, waiter, error)
                             : !firn_client_send(client, message->text, size, message->last, format, waiter, error);
    message->midway = firn_client_is_midway(client);
    if (!message->failed) return;
    snprintf(message->text, sizeof message->text, "%s", error->message);
    message->line = error->at.line;
    message->column = error->at.column;
}
