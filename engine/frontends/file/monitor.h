// How the whole store is doing. monitor.c surveys it, and status.c and metrics.c print the survey.
// The job must be reading.
#pragma once

#include "session/client/client.h"

// Something that is known of each object of a subject.
typedef struct {
    const char *key; // in JSON
    enum { FACT_TEXT, FACT_NUMBER, FACT_SECONDS, FACT_TIME } type;
    const char *heading; // in the table, or NULL
    int width;
    const char *metric, *help; // or NULL. A name that ends in _total is a counter's.
} Fact;

enum { MOST_FACTS = 8 };

typedef struct {
    const char *name, *table; // as in the mount; the table is a feed's
    Value facts[MOST_FACTS];
    const char *trouble, *reason; // NULL if it is well
} Finding;
typedef LIST(Finding) Findings;

typedef struct {
    const char *noun, *heading; // the noun is also its label in metrics
    Findings (*survey)(Job *job);
    Fact facts[MOST_FACTS + 1]; // the last has no key
} Subject;

enum { SUBJECT_COUNT = 7 };
extern const Subject SUBJECTS[SUBJECT_COUNT];

int64_t status_print(Job *job, bool json, Buffer *out); // gives the number of troubles
// Any thread may call this one. With no login, it leaves out all that names an object.
bool metrics_for(Firn *firn, const Login *login, Buffer *out, Error *error);
