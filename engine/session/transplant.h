// Code that was cloned by a role which does not own it.
//
// What is in a cloned schema or database keeps its owner, while the container is the cloner's. A name that is not
// written in full is sought in the clone, where the cloner could put an object of their own in the place of one that
// was left behind, and so have it run, or believed, with the owner's rights. So such a name in transplanted code may
// mean only what it means in the source, the copy of that, or what the code made itself.
//
//   ADMIN's procedure job() calls note(). DEV may use job(), and clones its schema, which leaves note() behind.
//   DEV makes a note() in the clone. The clone's job() does not find it.
#pragma once

#include "session/job.h"

// For each object of a clone that has transplanted code, once the object has its owner.
void transplant_mark(Job *job, const Object *original, const Object *copy);
// For each object of any other clone, which keeps the marks that its original has.
void transplant_inherit(Job *job, const Object *original, const Object *copy);

bool transplant_may_mean(Job *job, Name name, const Object *object);  // true in any other code
void transplant_note_name(Job *job, Name name, const Object *object); // which it has just been given
