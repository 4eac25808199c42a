// A thread for the system jobs that follow real time: idle transactions, stalled readers and the tables of ended
// sessions. It sleeps while there are none. Any thread may call.
#pragma once

#include "session/firn.h"

typedef struct Housekeeper Housekeeper;

// Something that holds a snapshot for as long as a user likes. `release` must give it up, and is called on the
// housekeeper's thread when snapshots keep the store's log from shrinking.
typedef struct Holder {
    void (*release)(struct Holder *holder, Waiter *waiter);
    int64_t since;
    struct Holder *next;
} Holder;

// `expire` ends the transactions that have been idle too long, and gives the time at which to call it again.
Housekeeper *housekeeper_start(Firn *firn, int64_t (*expire)(Firn *firn));
void housekeeper_stop(Housekeeper *housekeeper);
void housekeeper_call_at(Housekeeper *housekeeper, int64_t steady_time);

// The holder may be freed once removing has returned. Remove it with no lock held that `release` takes.
void housekeeper_add_holder(Housekeeper *housekeeper, Holder *holder);
void housekeeper_remove_holder(Housekeeper *housekeeper, Holder *holder);
void housekeeper_note_crowding(Housekeeper *housekeeper);

// At once if nobody is writing, else later. Session 0 stands for all sessions.
void housekeeper_drop_temporaries(Housekeeper *housekeeper, int64_t session);
