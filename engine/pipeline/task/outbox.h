// Notifications go to a table, not to the network. It belongs to the account and is named OUTBOX from any schema.
#pragma once

#include "session/job.h"

typedef struct {
    const char *kind, *integration, *recipients, *subject, *body;
} Notice;

// The job must be writing.
void outbox_create(Job *job);
void outbox_add(Job *job, Notice notice);
