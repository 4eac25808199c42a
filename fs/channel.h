// How `firnfs sql` talks to the daemon. The session ends with the descriptor.
//
// In a mount it opens MOUNTPOINT/.client, sends SQL with an ioctl, and reads the results; an ioctl works on a read-only
// mount too. Without a mount, the same messages are packets on a socket in the store (local.h).
#pragma once

#include "engine/engine.h"

#include <stdint.h>
#include <sys/ioctl.h>

typedef struct {
    uint32_t size, format, last; // to the daemon
    uint32_t asks_status;        // likewise, in the place of SQL; it is JSON if the format is FORMAT_JSONL
    uint32_t checks;             // likewise: the SQL is for firn_client_check()
    uint32_t failed, midway;     // from it
    int32_t column;
    int64_t line, troubles;
    char text[8000]; // SQL to the daemon, and from it an error's message, without the place
} ChannelMessage;

#define CHANNEL_SEND _IOWR('F', 0x51, ChannelMessage)
// While a message runs, another thread may ask for its rows so far. On a socket, both ways, that is a packet of this
// size.
#define CHANNEL_PROGRESS _IOR('F', 0x52, int64_t)

// Runs the message's SQL, and makes the message its answer.
void channel_run(FirnWriter *client, ChannelMessage *message, Waiter *waiter, Error *error);
