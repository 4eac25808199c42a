// Who may reach a bucket that the mount maps, and which parts of it.
//
// An administrator may name any URL. Anyone else needs USAGE on an enabled storage integration that allows it, and an
// integration that is named binds an administrator too. A stage or an external volume lends its URL to those who are
// granted USAGE on it. Unless an administrator gave it that URL, its owner must have such an integration each time that
// it is used.
#pragma once

#include "session/job.h"

// A property of a stage or a volume that has a URL: 1 if an administrator gave it that, and else 0.
#define STAGE_VOUCHED "vouched"

// What an integration permits around a folder. NULL stands for no bounds.
typedef struct Bounds Bounds;

bool bucket_check_locations(Job *job, const Object *integration); // that they are URLs

// That the job may name the URL, which is a folder or a file. `integration` is a name as SQL, or NULL for any.
bool bucket_require(Job *job, const char *url, const char *integration, Bounds **out);

bool bucket_require_for_stage(Job *job, const Object *stage, Bounds **out); // of one that has a URL
bool bucket_settle_stage(Job *job, const Object *stage);                    // once its URL or integration is new
bool bucket_integration_is_missing(Job *job, const Object *stage);          // it names one that does not exist
void bucket_stage_cloned(Job *job, const Object *copy);                     // with its schema

// Nothing beneath a volume's URL may be blocked.
bool bucket_require_for_volume(Job *job, const Object *volume, const char *url);
bool bucket_settle_volume(Job *job, const Object *volume, const char *url); // once its URL is new

// Paths start from the URL that the bounds were found for, or from another after this.
bool bounds_start_at(Job *job, Bounds *bounds, const char *url);
bool bounds_admit(const Bounds *bounds, const char *path);
bool bounds_require(Job *job, const Bounds *bounds, const char *path);
bool bounds_require_whole(Job *job, const Bounds *bounds, const char *path); // and all that is beneath it
