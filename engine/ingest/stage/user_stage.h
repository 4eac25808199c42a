// Which folder @~ is.
#pragma once

#include "session/job.h"

const char *user_stage_folder(Job *job); // its name among the stages'; NULL after an error
