// A process that runs a procedure, a function or the helper. It and all that it starts end with
// pipeline/script/supervisor.h. What it sends is not to be trusted: a user's code can write anything to the channel.
#pragma once

#include "pipeline/script/procedure.h"
#include "pipeline/script/supervisor.h"

typedef struct Child {
    int supervisor, lifeline; // a process id, and the socket to it
    int channel, output;      // the channel is a socket, and the output its stderr
    Buffer received, said;
    int64_t patience; // how much longer the daemon will wait for it, in all
    Excess excess;
} Child;

typedef struct {
    TextList argv, environment;
    TextList confinement; // the rules of pipeline/script/confinement.h, or none
    const char *directory;
    const char *package;    // to install if the program is missing
    int64_t memory;         // 0 where the runtime limits itself
    bool stdout_to_channel; // else the channel is its stdin
} Launch;

bool child_start(Job *job, const Launch *launch, Child *child);

// Waits for more to come on the channel. STEP_END once the child has closed it.
Step child_receive(Job *job, Child *child);

// For a child that speaks JSON, an object for each line. One that is gone shows when its next does not come.
void child_send(Job *job, Child *child, Text line);
Step child_receive_json(Job *job, Child *child, Arena *arena, Text *out);

// Ends the child and its descendants; if `patient`, once the child has exited. Gives its wait status.
int child_finish(Job *job, Child *child, bool patient);
void child_free(Child *child);

// Says how the child ended, with the last that it wrote.
bool child_fail(Job *job, Child *child, int status);
