// PUT and GET. The driver is told that the stage is in Google's cloud, and is given signed URLs that lead back here. So
// the files travel over the same connection, and the daemon never touches a path that a client names.
// Only the request's thread may call.
#pragma once

#include "frontends/server/exchange.h"
#include "frontends/server/query.h"

void transfer_describe(Exchange *x, const RemoteQuery *query); // adds members to the reply's data

bool upload_start(Exchange *x);
bool upload_add(Exchange *x, Text bytes);
bool upload_finish(Exchange *x);
void upload_free(Exchange *x); // discards one that was not finished
bool download(Exchange *x);
